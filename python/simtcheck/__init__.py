"""Checks CUDA kernels that are launched from Python, with no GPU. See docs/reference/python.md.

This is imported before pytest starts, which would warn of that but for the word PYTEST_DONT_REWRITE.
"""

from simtcheck._schedule import Finding, Schedule, Unsupported
from simtcheck._simulator import is_simulated

__all__ = ["Finding", "Schedule", "Unsupported", "is_simulated"]
