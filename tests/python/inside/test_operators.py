"""PyTorch's own operators give the CPU's results, and fail where a GPU's would."""

import copy

import pytest
import torch
from kernels import double
from simtcheck import Schedule, Unsupported
from torch import nn


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.LSTM(6, 5),
        lambda: nn.GRU(6, 5),
        lambda: nn.BatchNorm1d(4),
        lambda: nn.RMSNorm(6),
        lambda: nn.Conv1d(4, 2, 3),
        lambda: nn.TransformerEncoderLayer(6, 2, 8, dropout=0),
    ],
)
def test_layers_train_as_on_the_cpu(make):
    torch.manual_seed(0)
    layer, batch = make(), torch.randn(3, 4, 6)

    def train(device):
        own = copy.deepcopy(layer).to(device)
        output = own(batch.to(device))
        (output[0] if isinstance(output, tuple) else output).sin().sum().backward()
        return [output, own.state_dict(), [parameter.grad for parameter in own.parameters()]]

    torch.testing.assert_close(train("cuda"), train("cpu"), check_device=False, atol=1e-4, rtol=1e-4)


def test_forms_that_only_cuda_has():
    x = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.half, device="cuda", requires_grad=True)
    assert torch.mm(x.detach(), x.detach(), out_dtype=torch.float32).tolist() == [[7, 10], [15, 22]]
    x.softmax(1, dtype=torch.float32)[0, 0].backward()
    assert x.grad.dtype == torch.half and x.grad[0, 0].item() == pytest.approx(0.1966, abs=1e-3)
    assert torch.fft.fft(x.detach()[0]).to(torch.cfloat).tolist() == [3, -1]


def test_outputs_are_resized_and_aliases_kept():
    x, out = torch.arange(6.0, device="cuda").reshape(2, 3), torch.empty(0, device="cuda")
    assert torch.add(x.t(), 1, out=out) is out and out.tolist() == [[1, 4], [2, 5], [3, 6]]
    with pytest.raises(RuntimeError, match="single memory location"):
        x.view(-1)[1:].add_(x.view(-1)[:-1])


def test_a_host_tensor_is_an_error_as_on_a_gpu():
    x = torch.ones(3, device="cuda")
    assert (x + torch.tensor(2)).sum() == 9
    with pytest.raises(RuntimeError, match="same device"):
        x + torch.ones(3)


def test_random_numbers_follow_the_cuda_generator():
    host_state, state = torch.get_rng_state(), torch.cuda.get_rng_state()
    first, second = torch.rand(8, device="cuda"), torch.rand(8, device="cuda")
    torch.cuda.set_rng_state(state)
    assert torch.rand(8, device="cuda").equal(first) and not second.equal(first)
    assert torch.get_rng_state().equal(host_state)


def test_the_programs_modes_leave_operators_alone():
    with torch.device("cuda"), torch.autocast("cpu"), torch.inference_mode():
        product = torch.ones(2, 2) @ torch.ones(2, 2)
        assert (product.dtype, double(product).sum().item()) == (torch.float32, 16)


def test_an_operator_with_no_cpu_kernel_is_refused_even_if_the_error_is_caught():
    x = torch.ones(1, 1, 8, 8, dtype=torch.half, device="cuda")
    refused = pytest.raises(Unsupported, match="aten::_scaled_dot_product_flash_attention cannot run")
    with refused, Schedule(1), pytest.raises(RuntimeError):
        torch.ops.aten._scaled_dot_product_flash_attention(x, x, x)
    assert x.sum() == 64
