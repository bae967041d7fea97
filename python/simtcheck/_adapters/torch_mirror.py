"""Copies of an operator's tensors on the host, laid out and overlapping as on the device."""

import array
import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from simtcheck import _simulator

# As the simulator's Definedness, for each byte.
UNWRITTEN, COMPUTED = 1, 2
_ALIGNMENT = 64


class Layout(NamedTuple):
    """All about a tensor but its bytes. It does not keep them alive."""

    address: int
    dtype: torch.dtype
    size: tuple[int, ...]
    stride: tuple[int, ...]
    is_conj: bool
    is_neg: bool

    @classmethod
    def of(cls, tensor: torch.Tensor) -> "Layout":
        return cls(
            tensor.data_ptr(), tensor.dtype, tuple(tensor.shape), tensor.stride(), tensor.is_conj(), tensor.is_neg()
        )

    @property
    def span(self) -> int:
        """In bytes, from the first to the last."""
        last = sum((size - 1) * stride for size, stride in zip(self.size, self.stride))
        return 0 if 0 in self.size else (last + 1) * self.dtype.itemsize

    def words(self, copy: int, states: int) -> list[int]:
        element = self.dtype.itemsize
        axes = [word for size, stride in zip(self.size, self.stride) for word in (stride * element, size)]
        return [self.address, copy, states, element, len(self.size), *axes]


def _empty(size: int, dtype: torch.dtype = torch.uint8) -> torch.Tensor:
    return torch.empty(size, dtype=dtype, device="cpu")


def bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    start = tensor.storage_offset() * tensor.element_size()
    return _empty(0).set_(tensor.untyped_storage(), start, (Layout.of(tensor).span,), (1,))


class Mirror:
    def __init__(self, name: str, stream: int, layouts: Sequence[Layout]) -> None:
        self._call = (name.encode(), stream)
        self._layouts = layouts
        self._blame = (ctypes.c_uint64 * 2)()  # Where an undefined input came from, if there is one.
        self._places: dict[int, tuple[int, int]] = {}  # By tensor: its buffer, and its offset there.
        stretches: list[list[int]] = []
        for index in sorted(range(len(layouts)), key=lambda index: layouts[index].address):
            begin, span = layouts[index].address, layouts[index].span
            if span == 0:
                continue
            if not stretches or begin >= stretches[-1][1]:
                stretches.append([begin - begin % _ALIGNMENT, begin])
            stretches[-1][1] = max(stretches[-1][1], begin + span)
            self._places[index] = (len(stretches) - 1, begin - stretches[-1][0])
        self._buffers = [_empty(end - begin) for begin, end in stretches]
        self._states = [_empty(end - begin) for begin, end in stretches]

    @property
    def has_undefined(self) -> bool:
        return any(self._blame)

    def _transfer(self, function: str, words: list[int]) -> None:
        packed = array.array("Q", words)
        self._check(_simulator.function(function)(*self._call, *packed.buffer_info(), self._blame))

    def _check(self, error: int) -> None:
        if error:
            raise RuntimeError(f"CUDA error in {self._call[0].decode()}: the device has failed, as simtcheck reports")

    def read(self, indices: Sequence[int]) -> None:
        words = []
        for index in indices:
            if index in self._places:
                buffer, offset = self._places[index]
                words += self._layouts[index].words(
                    self._buffers[buffer].data_ptr() + offset, self._states[buffer].data_ptr() + offset
                )
        if words:
            self._transfer("read_tensors", words)

    def fill(self, byte: int) -> None:
        for buffer in self._buffers:
            buffer.fill_(byte)

    def copies(self, undefined_as: int | None = None) -> list[torch.Tensor]:
        """With a byte, they are fresh copies that have it wherever nothing has written, and an even one for what
        was computed from that, so that a copy of it is not taken for unwritten."""
        buffers = self._buffers
        if undefined_as is not None:
            buffers = [
                buffer.masked_fill(states == UNWRITTEN, undefined_as).masked_fill_(
                    states == COMPUTED, undefined_as & ~1
                )
                for buffer, states in zip(buffers, self._states)
            ]
        return [self._copy(index, buffers) for index in range(len(self._layouts))]

    def _copy(self, index: int, buffers: list[torch.Tensor]) -> torch.Tensor:
        layout = self._layouts[index]
        if index not in self._places:
            return torch.empty_strided(layout.size, layout.stride, dtype=layout.dtype, device="cpu")
        buffer, offset = self._places[index]
        storage = buffers[buffer].untyped_storage()
        copy = _empty(0, layout.dtype).set_(storage, offset // layout.dtype.itemsize, layout.size, layout.stride)
        if layout.is_conj or layout.is_neg:
            torch._C._set_conj(copy, layout.is_conj)
            torch._C._set_neg(copy, layout.is_neg)
        return copy

    def write(self, addresses: Sequence[int], results: Sequence[torch.Tensor], states: Sequence[Any]) -> None:
        words = []
        for address, result, state in zip(addresses, results, states, strict=True):
            layout = Layout.of(result)._replace(address=address)
            words += layout.words(result.data_ptr(), 0 if state is None else state.data_ptr())
        self._transfer("write_tensors", words)

    def report_misled(self) -> None:
        self._check(_simulator.function("report_misled")(*self._call, self._blame))

    def capture(self, compute: Any) -> None:
        self._check(_simulator.function("capture_operator")(*self._call, compute))
