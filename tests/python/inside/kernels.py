"""Small Triton kernels for the tests, and a way to expect a finding."""

import contextlib

import pytest
import torch
import triton
import triton.language as tl
from simtcheck import Finding, Schedule


@triton.jit
def double_kernel(source, target, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, 2 * tl.load(source + at, at < count), at < count)


def double(source, target=None, count=None):
    target = torch.empty_like(source) if target is None else target
    count = count or source.numel()
    double_kernel[(triton.cdiv(count, 128),)](source, target, count, 128)
    return target


@contextlib.contextmanager
def finds(pattern):
    with pytest.raises(Finding, match=pattern), Schedule(1):
        yield
