"""Serves PyTorch's own CUDA operators, which have no PTX: the inputs are read in stream order, the CPU computes, and
the results are written in stream order. The simulator checks those reads and writes."""

import contextlib
import ctypes
import dataclasses
import functools
import os
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from simtcheck import _simulator
from simtcheck._adapters import hook, torch_kernels
from simtcheck._adapters.torch_kernels import leaves, map_leaves
from simtcheck._adapters.torch_mirror import COMPUTED, UNWRITTEN, Layout, Mirror, bytes_of
from simtcheck._schedule import refuse

# Beside the views, these launch no kernel.
_LEFT_ALONE = {
    "empty",
    "empty_strided",
    "resize_",
    "set_",
    "record_stream",
    "is_set_to",
    "is_pinned",
    "_pin_memory",
    "_efficientzerotensor",
    "_fused_sdp_choice",
    "_use_cudnn_ctc_loss",
    "_use_miopen_ctc_loss",
}
# These pick a CUDA library or kernel with no further dispatch.
_ALSO_SERVED = ["aten::convolution", "aten::_convolution"]
_OVERWRITE_SELF = {
    "copy_",
    "_foreach_copy_",
    "fill_",
    "zero_",
    "_foreach_zero_",
    "normal_",
    "uniform_",
    "random_",
    "bernoulli_",
    "exponential_",
    "cauchy_",
    "geometric_",
    "log_normal_",
}
_TAKE_HOST_TENSORS = ("index", "_index_put_impl_", "_foreach_", "_fused_", "_ctc_loss")
_TENSOR_TYPES = ("Tensor", "Optional[Tensor]")
_INDEX_BY_MASK = {"index", "_index_put_impl_"}
# An operator with undefined inputs also runs with each of these in their place, to see which outputs they reach.
_TRIAL_BYTES = (0x00, 0xFF, 0x3C)

_seeds = torch_kernels.RandomSeeds()
_kept: list[Any] = []  # Registrations and callbacks, which must last.


@dataclasses.dataclass(frozen=True)
class _Slot:
    """Stands for one of the device's tensors among a call's arguments."""

    number: int


class _Outcome(NamedTuple):
    result: Any
    outputs: list[torch.Tensor]  # The arguments that were written, and then the new tensors.

    def seen_by_host(self) -> str:
        layouts = [(output.shape, output.stride()) for output in self.outputs]
        return repr([layouts, [leaf for leaf in leaves(self.result) if not isinstance(leaf, torch.Tensor)]])


@contextlib.contextmanager
def _plain_pytorch() -> Iterator[None]:
    """The program's default device, autocast and tracing are not for our copies."""
    autocast = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU)
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch(), torch._C._ExcludeDispatchKeyGuard(autocast):
        yield


class _Call:
    """One call of an operator. It holds no tensor of the device's, so a graph can keep it."""

    def __init__(self, operator: Any, arguments: Any, keywords: Any, tensors: list[torch.Tensor]) -> None:
        self.operator = operator
        self.name = operator._schema.name.removeprefix("aten::")
        self.reads: list[int] = []
        self.writes: list[int] = []
        self.device: torch.device | None = None
        self.generator: torch.Generator | None = None
        self.seed: int | None = None
        parameters = operator._schema.arguments
        given = {parameter.name: value for parameter, value in zip(parameters, arguments)} | keywords
        for parameter in parameters:
            if parameter.name in given:
                first = len(tensors)
                given[parameter.name] = map_leaves(lambda leaf: self._lift(leaf, tensors), given[parameter.name])
                self._note_effects(parameter, range(first, len(tensors)), given)
        self.layouts = [Layout.of(tensor) for tensor in tensors]
        self._wrap_numbers(parameters, given)
        self.arguments = [given.pop(parameter.name) for parameter in parameters[: len(arguments)]]
        self.keywords = given

    def _lift(self, leaf: Any, tensors: list[torch.Tensor]) -> Any:
        if isinstance(leaf, torch.Generator):
            if leaf.device.type != "cuda":
                raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{leaf.device.type}'")
            self.generator = leaf
            return None
        if isinstance(leaf, torch.device) and leaf.type == "cuda":
            self.device = self.device or leaf
            return torch.device("cpu")
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if not leaf.is_cuda and (leaf.dim() == 0 or self.name.startswith(_TAKE_HOST_TENSORS)):
            return leaf.clone()
        if not leaf.is_cuda or tensors and leaf.device != self.device:
            raise RuntimeError(
                f"Expected all tensors to be on the same device, but {self.name} got one on {leaf.device}"
            )
        self.device = leaf.device
        tensors.append(leaf)
        return _Slot(len(tensors) - 1)

    def _note_effects(self, parameter: Any, slots: range, given: dict[str, Any]) -> None:
        # Batch normalisation does not declare that it updates these.
        keeps_statistics = parameter.name.startswith("running_") and given.get("training", "stats" in self.name)
        if parameter.is_write or keeps_statistics:
            self.writes += slots
        if not parameter.is_out and not (parameter.name == "self" and self.name in _OVERWRITE_SELF):
            self.reads += slots

    def _wrap_numbers(self, parameters: Any, given: dict[str, Any]) -> None:
        """A number that PyTorch had wrapped in a tensor reaches us bare, and few operators take it so."""
        for parameter in parameters:
            number: Any = given.get(parameter.name)
            is_bare = isinstance(number, (int, float, complex)) and str(parameter.type) in _TENSOR_TYPES
            if is_bare and not torch._C._should_allow_numbers_as_tensors(self.name):
                dtype = torch.result_type(torch.empty(1, dtype=self.layouts[0].dtype, device="cpu"), number)
                given[parameter.name] = torch.tensor(number, dtype=dtype, device="cpu")

    def waits_for_device(self) -> bool:
        """On a GPU, the host waits for an operator whose result or shape depends on the data."""
        if self.name in _INDEX_BY_MASK:
            masks = (torch.bool, torch.uint8)
            return any(
                isinstance(index, _Slot) and self.layouts[index.number].dtype in masks for index in self.arguments[1]
            )
        return bool({torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output} & set(self.operator.tags))

    def run(self, copies: list[torch.Tensor]) -> _Outcome:
        arguments, keywords = map_leaves(
            lambda leaf: copies[leaf.number] if isinstance(leaf, _Slot) else leaf, (self.arguments, self.keywords)
        )
        with contextlib.nullcontext() if self.seed is None else torch_kernels.seeded(self.seed):
            result = torch_kernels.compute(self.operator, arguments, keywords)
        outputs = [copies[slot] for slot in self.writes]
        known = {id(output): number for number, output in enumerate(outputs)}

        def place(leaf: Any) -> Any:
            if not isinstance(leaf, torch.Tensor):
                return leaf
            if leaf.layout != torch.strided or leaf.is_quantized or leaf.is_nested:
                refuse(f"PyTorch's operator {self.operator.name()} cannot run: only dense tensors are supported")
            if id(leaf) not in known:
                outputs.append(leaf.resolve_conj().resolve_neg())
            return _Slot(known.get(id(leaf), len(outputs) - 1))

        return _Outcome(map_leaves(place, result), outputs)

    def run_on_device_data(self, mirror: Mirror) -> tuple[_Outcome, list[Any]]:
        """Also gives, for each output, which of its bytes are undefined."""
        mirror.read(self.reads)
        if not mirror.has_undefined:
            outcome = self.run(mirror.copies())
            return outcome, [None] * len(outcome.outputs)
        trials = [self.run(mirror.copies(_TRIAL_BYTES[0]))]
        try:
            trials += [self.run(mirror.copies(byte)) for byte in _TRIAL_BYTES[1:]]
            outcome = self.run(mirror.copies())
            if all(trial.seen_by_host() == outcome.seen_by_host() for trial in trials):
                return outcome, [self._states(outcome, trials, number) for number in range(len(outcome.outputs))]
        except (RuntimeError, IndexError):  # Garbage was an index or a divisor.
            pass
        mirror.report_misled()
        return trials[0], [None] * len(trials[0].outputs)

    def _states(self, outcome: _Outcome, trials: list[_Outcome], number: int) -> torch.Tensor:
        actual, *tried = (bytes_of(each.outputs[number]) for each in (outcome, *trials))
        varies = functools.reduce(torch.logical_or, (each != actual for each in tried))
        is_copied = functools.reduce(torch.logical_and, (each == byte for each, byte in zip(tried, _TRIAL_BYTES)))
        return varies.to(torch.uint8).mul_(COMPUTED).masked_fill_(is_copied, UNWRITTEN)


def _tensors_for(call: _Call, outputs: list[torch.Tensor], tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    targets = [tensors[slot] for slot in call.writes]
    for target, output in zip(targets, outputs):
        if (target.shape, target.stride()) != (output.shape, output.stride()):  # The operator has resized it.
            target.resize_(Layout.of(output).span // output.element_size()).as_strided_(output.shape, output.stride())
    return targets + [
        torch.empty_strided(output.shape, output.stride(), dtype=output.dtype, device=call.device)
        for output in outputs[len(targets) :]
    ]


def _run_in_graph(call: _Call, label: str, addresses: list[int]) -> None:
    try:
        with _plain_pytorch():
            call.seed = None if call.seed is None else _seeds.next_in_graph()
            mirror = Mirror(label, 0, call.layouts)
            outcome, states = call.run_on_device_data(mirror)
            mirror.write(addresses, outcome.outputs, states)
    except BaseException as error:  # noqa: BLE001, for nothing can be raised through the simulator.
        _simulator.function("refuse")(os.fsencode(f"{label} failed in a graph: {error!r}"))


def _rehearse(call: _Call, mirror: Mirror) -> _Outcome:
    """While a graph is captured there is no data, and only the outputs' shapes are wanted."""
    if call.waits_for_device():
        torch.cuda.current_stream().synchronize()  # This fails, as it does on a GPU.
    with contextlib.suppress(RuntimeError):
        mirror.fill(0)
        return call.run(mirror.copies())
    mirror.fill(1)
    return call.run(mirror.copies())


def _serve(operator: Any, /, *arguments: Any, **keywords: Any) -> Any:
    with _plain_pytorch():
        tensors: list[torch.Tensor] = []
        call = _Call(operator, arguments, keywords, tensors)
        with torch.cuda.device(call.device):
            device = torch.cuda.current_device()
            label = f"PyTorch's {call.name}"
            mirror = Mirror(label, torch._C._cuda_getCurrentRawStream(device), call.layouts)
            captures = torch.cuda.is_current_stream_capturing()
            if torch.Tag.nondeterministic_seeded in operator.tags:
                call.seed = 0 if captures else _seeds.next(call.generator or torch.cuda.default_generators[device])
            outcome, states = (_rehearse(call, mirror), []) if captures else call.run_on_device_data(mirror)
            targets = _tensors_for(call, outcome.outputs, tensors)
            addresses = [target.data_ptr() for target in targets]
            if captures:
                _kept.append(ctypes.CFUNCTYPE(None)(functools.partial(_run_in_graph, call, label, addresses)))
                mirror.capture(_kept[-1])
            else:
                if call.waits_for_device():
                    torch.cuda.current_stream().synchronize()
                mirror.write(addresses, outcome.outputs, states)
            return map_leaves(lambda leaf: targets[leaf.number] if isinstance(leaf, _Slot) else leaf, outcome.result)


def _copy(native: Any, keys: Any, target: torch.Tensor, source: torch.Tensor, non_blocking: bool = False) -> Any:
    """A copy that needs no kernel stays PyTorch's own, and so waits for the device exactly as on a GPU."""
    is_plain = Layout.of(target)[1:] == Layout.of(source)[1:] and target.is_contiguous()
    if is_plain or not (target.is_cuda and source.is_cuda):
        return native.call_boxed(keys, target, source, non_blocking)
    if source.device != target.device:
        dense = torch.empty(source.shape, dtype=source.dtype, device=source.device).copy_(source)
        source = torch.empty_like(dense, device=target.device).copy_(dense, non_blocking)
    return _serve(torch.ops.aten.copy_.default, target, source)


def register() -> None:
    library = hook(torch, "library.Library")("aten", "IMPL")
    _kept.append(library)
    native_copy = hook(torch, "library.get_kernel")("aten::copy_", "CUDA")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Each one overrides a kernel, which is the point.
        for name in hook(torch, "_C._dispatch_get_registrations_for_dispatch_key")("CUDA") + _ALSO_SERVED:
            space, _, rest = name.partition("::")
            base, _, overload = rest.partition(".")
            if space != "aten" or base in _LEFT_ALONE:
                continue
            operator = getattr(getattr(torch.ops.aten, base), overload or "default")
            if base == "_local_scalar_dense":
                library.impl(operator, lambda tensor: tensor.cpu().item(), "CUDA")
            elif not operator.is_view:
                library.impl(operator, functools.partial(_serve, operator), "CUDA")
        library.impl("copy_", functools.partial(_copy, native_copy), "CUDA", with_keyset=True)
