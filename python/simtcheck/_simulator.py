"""The simulator that was preloaded into this process. sim/api/frameworks.cpp is the other side."""

import atexit
import ctypes
import enum
import os
import sysconfig
from ctypes import c_char_p, c_int, c_size_t, c_uint64, c_void_p
from functools import cache
from typing import Any, NamedTuple

_SIGNATURES: dict[str, list[Any]] = {  # The result comes first.
    "follow_python": [None, c_char_p],
    "refuse": [None, c_char_p],
    "reschedule": [None, c_uint64, c_int],
    "news": [c_char_p, c_void_p],
    "progress": [None, c_void_p],
    "allocate_tensor": [c_void_p, c_size_t, c_int, c_void_p],
    "release_tensor": [None, c_void_p, c_size_t, c_int, c_void_p],
    "record_stream": [None, c_void_p, c_void_p],
    "empty_cache": [None],
    "tensor_bytes": [c_uint64, c_int, c_int],
    "reset_peak": [None, c_int],
    "read_tensors": [c_int, c_char_p, c_void_p, c_void_p, c_size_t, c_void_p],
    "write_tensors": [c_int, c_char_p, c_void_p, c_void_p, c_size_t, c_void_p],
    "report_misled": [c_int, c_char_p, c_void_p, c_void_p],
    "capture_operator": [c_int, c_char_p, c_void_p, c_void_p],
}
_PACKAGE = os.path.dirname(os.path.realpath(__file__))


class Audience(enum.IntEnum):
    """Who hears of findings."""

    LAUNCHER = 0
    LAUNCHER_AND_TEST = 1
    TEST = 2


class Progress(NamedTuple):
    seed: int
    launches: int
    operators: int


@cache
def is_simulated() -> bool:
    """Whether CUDA calls in this process go to the simulator."""
    return hasattr(ctypes.CDLL(None), "simtcheck_sim_follow_python")


@cache
def function(name: str) -> Any:
    found = ctypes.CDLL(None)[f"simtcheck_sim_{name}"]
    found.restype, *found.argtypes = _SIGNATURES[name]
    return found


def address_of(name: str) -> int:
    return ctypes.cast(function(name), c_void_p).value or 0


def progress() -> Progress:
    words = (c_uint64 * len(Progress._fields))()
    function("progress")(words)
    return Progress(*words)


def installation() -> str:
    """The folder that holds bin/ and lib/. A wheel has them in this package, and they have a copy of it in turn."""
    return _PACKAGE if os.path.isdir(f"{_PACKAGE}/bin") else os.path.normpath(f"{_PACKAGE}/../../../..")


def cache_folder(name: str) -> str:
    """Compiled kernels differ here from a GPU's, so they are kept apart."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(home, "simtcheck", name)


@cache
def library_marks() -> tuple[str, ...]:
    """A file whose path holds one of these is not the user's."""
    standard = sysconfig.get_path("stdlib")
    return (
        "/site-packages/",
        "/dist-packages/",
        "<frozen ",
        "<eval_with_key>",
        f"{standard}/",
        f"{_PACKAGE}/",
        cache_folder(""),
    )


@cache
def follow_python() -> None:
    """From now on, reports name Python's lines for launches and allocations."""
    function("follow_python")(os.fsencode("\n".join(library_marks())))
    atexit.register(function("follow_python"), None)
