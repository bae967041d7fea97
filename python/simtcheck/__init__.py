"""Checks CUDA kernels that are launched from Python, with no GPU. See docs/python.md."""

from simtcheck._schedule import Finding, Schedule, Unsupported
from simtcheck._simulator import is_simulated

__all__ = ["Finding", "Schedule", "Unsupported", "is_simulated"]
