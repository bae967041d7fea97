"""Hypothesis strategies for the sizes, strides, values and schedules that break kernels."""

from __future__ import annotations

import math
import random
from typing import TYPE_CHECKING, Any

from hypothesis import strategies as st

from simtcheck import Schedule

if TYPE_CHECKING:
    import torch

__all__ = ["schedules", "sizes", "strides", "tensors", "values"]


def schedules() -> st.SearchStrategy[Schedule]:
    """Use the drawn one as `with schedule:` round the launches."""
    return st.integers(1, 2**32).map(Schedule)


def sizes(most: int = 4096, *, least: int = 1) -> st.SearchStrategy[int]:
    """Half of them lie on or beside a multiple of a power of two, where tiles end. They shrink towards `least`."""
    if not 0 <= least <= most:
        raise ValueError(f"sizes need 0 <= least <= most, and these are {least} and {most}")
    edges = {times * 2**power + off for power in range(most.bit_length()) for times in (1, 3) for off in (-1, 0, 1)}
    awkward = sorted({least, most} | {edge for edge in edges if least <= edge <= most})
    return st.integers(least, most) | st.sampled_from(awkward)


@st.composite
def strides(draw: st.DrawFn, shape: tuple[int, ...]) -> tuple[int, ...]:
    """In elements. The axes come in any order, rows may be padded and elements spaced. They shrink to contiguous."""
    drawn = [0] * len(shape)
    step = draw(st.integers(1, 3))
    for axis in reversed(draw(st.permutations(range(len(shape))))):
        drawn[axis] = step
        step = step * max(shape[axis], 1) + draw(st.sampled_from([0, 1, 3, 8]))
    return tuple(drawn)


def values(dtype: torch.dtype, *, extreme: bool = False) -> st.SearchStrategy[Any]:
    """Small whole numbers, whose sums are exact. With `extreme`, also the type's limits, infinities and NaN."""
    import torch

    if dtype == torch.bool:
        return st.booleans()
    small = st.integers(-8 if dtype.is_signed else 0, 8)
    if not extreme:
        return small
    if not dtype.is_floating_point:
        return small | st.sampled_from([torch.iinfo(dtype).max, torch.iinfo(dtype).min])
    limits = torch.finfo(dtype)
    return small | st.sampled_from(
        [-0.0, limits.eps, limits.tiny, limits.max, limits.min, math.inf, -math.inf, math.nan]
    )


@st.composite
def tensors(
    draw: st.DrawFn,
    shape: tuple[int | st.SearchStrategy[int], ...],
    dtype: torch.dtype | None = None,
    *,
    elements: st.SearchStrategy[Any] | None = None,
    strided: bool = False,
    device: str = "cuda",
) -> torch.Tensor:
    """A tensor of a few drawn values in a drawn order. With `strided` it has drawn strides, and may start unaligned."""
    import torch

    dtype = dtype or torch.float32
    size = tuple(extent if isinstance(extent, int) else draw(extent) for extent in shape)
    palette = draw(st.lists(values(dtype) if elements is None else elements, min_size=1, max_size=16))
    picks = random.Random(draw(st.integers(0, 255))).choices(palette, k=math.prod(size))
    dense = torch.tensor(picks, dtype=dtype, device="cpu").reshape(size)
    if not strided or dense.numel() == 0:
        return dense.to(device)
    steps, start = draw(strides(size)), draw(st.integers(0, 3))
    last = start + sum((extent - 1) * step for extent, step in zip(size, steps))
    return torch.empty(last + 1, dtype=dtype, device=device).as_strided(size, steps, start).copy_(dense)
