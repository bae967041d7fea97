"""Bounds, lifetimes, streams and unwritten elements of PyTorch's tensors. Each fault stands beside its mended form."""

import gc
import inspect

import pytest
import torch
from kernels import double, finds


def ones(count=128):
    return torch.ones(count, device="cuda")


def next_line():
    return f"test_tensors.py:{inspect.stack()[1].lineno + 1}"


def test_an_overrun_never_lands_in_a_neighbour():
    allocated = next_line()
    source, target, neighbour = ones(256), torch.empty(128, device="cuda"), ones()
    with finds(
        r"(?s)out-of-bounds.*512 bytes \(4-byte element 128 of 128\), "
        f"allocated at [^ ]*{allocated}.*launch: double_kernel at [^ ]*kernels.py"
    ):
        double(source, target)
    assert neighbour.sum() == 128


def use_on_a_side_stream(mend):
    source, target, side = ones(), ones(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        double(source, target)
    if mend == "record":
        source.record_stream(side)
    del source
    if mend == "wait before any allocation":
        torch.cuda.current_stream().wait_stream(side)
    ones()
    torch.cuda.synchronize()
    return target


def test_a_lost_record_stream():
    with finds("(?s)use-after-free.*del source.*record_stream"):
        use_on_a_side_stream(mend=None)


@pytest.mark.parametrize("mend", ["record", "wait before any allocation"])
def test_a_tensor_that_is_handed_over(mend):
    assert use_on_a_side_stream(mend).sum() == 256


def fill_reused_memory(waits):
    source, side = ones(), torch.cuda.Stream()
    torch.cuda.synchronize()
    double(source)
    target = torch.empty(128, device="cuda")
    if waits:
        side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        double(source, target)
    torch.cuda.synchronize()


def test_fresh_memory_may_still_be_in_use_on_its_own_stream():
    fill_reused_memory(waits=True)
    with finds("may not be allocated yet"):
        fill_reused_memory(waits=False)


def test_operators_touch_exactly_their_views():
    matrix, side = torch.zeros(4, 8, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    matrix[:, ::2].add_(1)
    with torch.cuda.stream(side):
        matrix[:, 1::2].add_(2)
    torch.cuda.synchronize()
    assert matrix.sum() == 48
    with finds("(?s)race.*PyTorch's add_.*PyTorch's mul_"):
        matrix[:, ::2].add_(1)
        with torch.cuda.stream(side):
            matrix[3, 6:].mul_(2)


@pytest.mark.parametrize("between", [torch.sum, torch.sort, lambda x: x[torch.arange(2, device="cuda")]])
def test_an_operator_orders_no_streams(between):
    with finds("race"):
        data, side = ones(), torch.cuda.Stream()
        between(data)
        with torch.cuda.stream(side):
            double(data)


@pytest.mark.parametrize("between", [lambda x: x[0].item(), torch.nonzero, lambda x: x[x > 0], lambda x: x.equal(x)])
def test_what_waits_on_a_gpu_waits_here(between):
    data, side = ones(), torch.cuda.Stream()
    between(data)
    with torch.cuda.stream(side):
        assert double(data).sum() == 256


def half_written():
    return double(ones(), count=64)


def test_unwritten_elements_pass_through_operators():
    moved = half_written().flip(0)
    assert double(moved[64:].clone()).cpu().sum() == 256
    assert (moved * 3)[64:].sum() == 384
    assert torch.where(torch.arange(128, device="cuda") < 64, 0, moved).sum() == 128
    assert moved.cpu()[64:].sum() == 128
    with finds("uninitialized"):
        double(moved).cpu()


@pytest.mark.parametrize(
    "use",
    [
        lambda x: x.sum().item(),
        lambda x: (x * 2).cpu(),
        lambda x: x.nonzero(),
        lambda x: ones()[x.long()],
        lambda x: torch.allclose(x, ones() * 2),
    ],
)
def test_unwritten_elements_that_matter(use):
    with finds("(?s)uninitialized.*allocated at [^ ]*kernels.py"):
        use(half_written())


def test_a_kernels_garbage_is_remembered_through_an_operator():
    with finds("(?s)uninitialized.*tl.load"):
        double(half_written()).flip(0).cpu()


def test_a_fault_in_a_graph():
    source, graph = ones(), torch.cuda.CUDAGraph()
    double(source)
    with torch.cuda.graph(graph):
        result = double(source + 1) + torch.rand(128, device="cuda")
    graph.replay()
    first = result.clone()
    graph.replay()
    assert first.floor().sum() == 512 and not first.equal(result)
    with finds("use-after-free"):
        del source
        ones()
        graph.replay()


def test_memory_statistics():
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    double(ones(1000))
    torch.cuda.empty_cache()
    assert (torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated()) == (before, before + 8192)


def test_a_second_device():
    matrix = torch.arange(6.0, device="cuda:0").reshape(2, 3)
    moved = matrix.t().to("cuda:1", torch.float64, memory_format=torch.contiguous_format) + 1
    assert moved.device.index == 1 and moved.tolist() == [[1, 4], [2, 5], [3, 6]]
    with torch.cuda.device(1):
        assert double(moved).sum() == 42
    with pytest.raises(RuntimeError, match="same device"):
        moved + matrix.t()
