"""Computes one of PyTorch's CUDA operators on CPU tensors, also where the CPU has no kernel of that name."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import torch

from simtcheck import _schedule, _simulator

Kernel = Callable[..., Any]
_TYPE_IS_MISSING = re.compile("Unsupported dtype|doesn't support tensors of type")


def map_leaves(change: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, (list, tuple)):
        return (list if isinstance(tree, list) else tuple)(map_leaves(change, branch) for branch in tree)
    if isinstance(tree, dict):
        return {key: map_leaves(change, branch) for key, branch in tree.items()}
    return change(tree)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, tree)
    return found


def _is_narrow(value: Any) -> bool:
    dtype = value.dtype if isinstance(value, torch.Tensor) else value
    return isinstance(dtype, torch.dtype) and (
        dtype == torch.complex32 or dtype.is_floating_point and dtype.itemsize < 4
    )


def _widened(value: Any) -> Any:
    if not _is_narrow(value):
        return value
    return (
        torch.float32
        if isinstance(value, torch.dtype)
        else value.to(torch.cfloat if value.is_complex() else torch.float)
    )


def _in_float32(operator: Any, *arguments: Any, **keywords: Any) -> Any:
    """For narrow types that only the CUDA kernel takes. The meta kernel says which types come out."""
    given = (arguments, keywords)
    meta_arguments, meta_keywords = map_leaves(lambda x: x.to("meta") if isinstance(x, torch.Tensor) else x, given)
    shapes = iter(leaves(operator(*meta_arguments, **meta_keywords)))
    wide = map_leaves(_widened, given)
    result = operator(*wide[0], **wide[1])
    originals = {id(copy): own for copy, own in zip(leaves(wide), leaves(given)) if isinstance(own, torch.Tensor)}

    def narrow(value: Any) -> Any:
        shape = next(shapes)
        if id(value) in originals:
            return originals[id(value)].resize_(value.shape).copy_(value)
        return value.to(shape.dtype) if isinstance(value, torch.Tensor) else value

    return map_leaves(narrow, result)


def _product_as(operator: Any) -> Kernel:
    def multiply(*arguments: Any, out: torch.Tensor | None = None, **keywords: Any) -> Any:
        *factors, dtype = arguments
        product = operator(*map(_widened, factors), **keywords).to(dtype)
        return product if out is None else out.resize_(product.shape).copy_(product)

    return multiply


def _softmax(operator: Any) -> Kernel:
    return lambda x, dim, half_to_float: operator(x.float() if half_to_float else x, dim, False)


def _softmax_backward(operator: Any) -> Kernel:
    return lambda grad, output, dim, dtype: operator(grad, output.to(grad.dtype), dim, grad.dtype).to(dtype)


def _lstm_cell(given: Any, hidden: Any, cell: Any, given_bias: Any = None, hidden_bias: Any = None) -> Any:
    gates = given + hidden if given_bias is None else given + hidden + given_bias + hidden_bias
    admit, keep, offer, show = gates.chunk(4, 1)
    admit, keep, offer, show = admit.sigmoid(), keep.sigmoid(), offer.tanh(), show.sigmoid()
    cell = keep * cell + admit * offer
    return show * cell.tanh(), cell, torch.cat([admit, keep, offer, show], 1)


def _lstm_cell_backward(by_output: Any, by_cell: Any, old: Any, new: Any, gates: Any, has_bias: bool) -> Any:
    admit, keep, offer, show = gates.chunk(4, 1)
    by_output, by_cell = (torch.zeros_like(new) if grad is None else grad for grad in (by_output, by_cell))
    by_cell = by_cell + by_output * show * (1 - new.tanh() ** 2)
    by_gates = torch.cat(
        [
            by_cell * offer * admit * (1 - admit),
            by_cell * old * keep * (1 - keep),
            by_cell * admit * (1 - offer**2),
            by_output * new.tanh() * show * (1 - show),
        ],
        1,
    )
    return by_gates, by_cell * keep, by_gates.sum(0) if has_bias else None


def _gru_cell(given: Any, hidden: Any, state: Any, given_bias: Any = None, hidden_bias: Any = None) -> Any:
    if given_bias is not None:
        given, hidden = given + given_bias, hidden + hidden_bias
    reset, keep, _ = (given + hidden).sigmoid().chunk(3, 1)
    recalled = hidden.chunk(3, 1)[2]
    offer = (given.chunk(3, 1)[2] + reset * recalled).tanh()
    return offer + keep * (state - offer), torch.cat([reset, keep, offer, state, recalled], 1)


def _gru_cell_backward(grad: Any, saved: Any, has_bias: bool) -> Any:
    reset, keep, offer, state, recalled = saved.chunk(5, 1)
    by_offer = grad * (1 - keep) * (1 - offer**2)
    shared = [by_offer * recalled * reset * (1 - reset), grad * (state - offer) * keep * (1 - keep)]
    by_given, by_hidden = torch.cat([*shared, by_offer], 1), torch.cat([*shared, by_offer * reset], 1)
    return by_given, by_hidden, grad * keep, *(side.sum(0) if has_bias else None for side in (by_given, by_hidden))


_aten = torch.ops.aten
_STAND_INS: dict[str, Kernel] = {
    **{
        f"aten::{name}.{form}": _product_as(getattr(_aten, name).default)
        for name in ("mm", "bmm", "addmm", "baddbmm")
        for form in ("dtype", "dtype_out")
    },
    **{f"aten::{name}": _softmax(getattr(_aten, name).default) for name in ("_softmax", "_log_softmax")},
    **{
        f"aten::{name}": _softmax_backward(getattr(_aten, name).default)
        for name in ("_softmax_backward_data", "_log_softmax_backward_data")
    },
    "aten::_thnn_fused_lstm_cell": _lstm_cell,
    "aten::_thnn_fused_lstm_cell_backward_impl": _lstm_cell_backward,
    "aten::_thnn_fused_gru_cell": _gru_cell,
    "aten::_thnn_fused_gru_cell_backward": _gru_cell_backward,
}


def compute(operator: Any, arguments: Any, keywords: Any) -> Any:
    try:
        return _STAND_INS.get(operator.name(), operator)(*arguments, **keywords)
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        if not isinstance(error, NotImplementedError) and not _TYPE_IS_MISSING.search(cause):
            raise
    from torch._decomp import decomposition_table

    with contextlib.suppress(NotImplementedError):
        if "Could not run" in cause and operator in decomposition_table:
            return decomposition_table[operator](*arguments, **keywords)
        if any(map(_is_narrow, leaves((arguments, keywords)))):
            return _in_float32(operator, *arguments, **keywords)
    why = "PyTorch has no CPU kernel for it" if "Could not run" in cause else cause
    _schedule.refuse(f"PyTorch's operator {operator.name()} cannot run: its CUDA kernel has no PTX, and {why}")


class RandomSeeds:
    """The CPU draws the numbers, from a seed that follows from the state of the CUDA generator."""

    def __init__(self) -> None:
        self._own_seed: int | None = None  # What the generators have, unless the program has seeded them.
        self._in_graphs = itertools.count()
        torch.cuda._queued_calls.insert(0, (lambda: self._seed_generators(_simulator.progress().seed), []))
        _schedule.on_start.append(self._seed_generators)

    def _seed_generators(self, schedule_seed: int) -> None:
        """PyTorch would start them differently in each run, and a failure could then not be replayed."""
        seed = hash((schedule_seed, 0)) % 2**63
        for generator in torch.cuda.default_generators:
            if self._own_seed in (None, generator.initial_seed()):
                generator.manual_seed(seed)
        self._own_seed = seed if torch.cuda.default_generators else None

    def next(self, generator: torch.Generator) -> int:
        offset = generator.get_offset()
        generator.set_offset(offset + 4)
        return hash((generator.initial_seed(), offset)) % 2**32

    def next_in_graph(self) -> int:
        return hash((next(self._in_graphs), -1)) % 2**32


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    state = torch.default_generator.get_state()
    torch.default_generator.manual_seed(seed)
    try:
        yield
    finally:
        torch.default_generator.set_state(state)
