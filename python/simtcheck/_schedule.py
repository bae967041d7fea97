"""Runs a piece of Python under one schedule, and turns what the simulator finds into exceptions."""

import contextlib
import ctypes
import os
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import NoReturn

from simtcheck import _simulator
from simtcheck._simulator import Audience


class Finding(AssertionError):
    """The simulator found a race, a memory error or a hang. The message is its report."""


class Unsupported(RuntimeError):
    """The simulator met something that it cannot run, so there is no verdict."""


# Each is told the seed when a schedule starts.
on_start: list[Callable[[int], None]] = []
_listening: list[tuple[int, Audience]] = []


def _start(seed: int, audience: Audience) -> None:
    _simulator.follow_python()
    _simulator.function("reschedule")(seed, audience)
    for tell in on_start:
        tell(seed)


@contextlib.contextmanager
def listening(seed: int, audience: Audience) -> Iterator[None]:
    """Meanwhile a fault, a hang or a refusal does not end the process, and `raise_news` tells of it."""
    outer = _listening[-1] if _listening else (_simulator.progress().seed, Audience.LAUNCHER)
    _start(seed, audience)
    _listening.append((seed, audience))
    try:
        yield
    finally:
        _listening.pop()
        _start(*outer)


def raise_news() -> None:
    """Runs the queued work. If that shows a fault, the device is made healthy again and the fault is raised."""
    __tracebackhide__ = True
    has_findings = ctypes.c_int()
    text = _simulator.function("news")(ctypes.byref(has_findings)).decode(errors="replace").rstrip()
    if text:
        _start(*_listening[-1])
        raise (Finding if has_findings else Unsupported)(text) from None


def refuse(message: str) -> NoReturn:
    """Outside a test this ends the process. Inside one it fails the test, even if the exception is caught."""
    _simulator.function("refuse")(os.fsencode(message))
    raise Unsupported(message)


class Schedule:
    """One way for the GPU's threads to interleave. On a GPU, `with` it does nothing.

    On the simulator, the kernels that are launched inside `with` follow it, and a finding is raised at the end.
    """

    def __init__(self, seed: int) -> None:
        if not 0 <= seed < 2**64:
            raise ValueError(f"a schedule's seed must be from 0 to 2**64 - 1, and {seed} is not")
        self.seed = seed
        self._entered = contextlib.ExitStack()

    def __repr__(self) -> str:
        return f"Schedule({self.seed})"

    def __enter__(self) -> None:
        __tracebackhide__ = True
        if _simulator.is_simulated():
            if _listening:
                raise_news()
            self._entered.enter_context(listening(self.seed, _listening[-1][1] if _listening else Audience.TEST))

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        __tracebackhide__ = True
        with self._entered:
            if _simulator.is_simulated() and not isinstance(error, KeyboardInterrupt):
                raise_news()
