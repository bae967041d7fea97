"""Triton hands over PTX, and its autotuner times nothing. Tried with Triton 3.6 and 3.9."""

import gc
import hashlib
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from simtcheck import _simulator
from simtcheck._adapters import hook, replace, wrap

_OWN_VERSION = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"(.*)"', re.MULTILINE)
_INLINED_LINE = re.compile(r"\.loc\s+(\d+)\s+\d+\s+\d+[^\n/]*//[^\n@]*(@\[.*)")
_GLOBAL_STORE = re.compile(r"^([ \t]*)((?:@!?%\w+ )?st\.global\b)", re.MULTILINE)
_CALLER = re.compile(r"@\[ (.+?):(\d+):(\d+)")


def _with_callers_lines(ptx: str, own_folder: str) -> str:
    """The code of tl.sum and the like has lines in Triton's own files. Only a comment tells who called it."""
    users = {number: path for number, path in _FILE.findall(ptx) if not path.startswith(own_folder)}
    numbers = {os.path.basename(path): number for number, path in users.items()}

    def mend(found: re.Match[str]) -> str:
        callers = [] if found[1] in users else _CALLER.findall(found[2])
        return next(
            (f".loc {numbers[name]} {line} {column}" for name, line, column in callers if name in numbers), found[0]
        )

    return _INLINED_LINE.sub(mend, ptx)


def _in_lockstep(ptx: str) -> str:
    """Triton's lanes never part, and its code relies on that: one may overwrite what another has loaded, with no
    barrier between. This says so before each store, and orders nothing between warps."""
    return _GLOBAL_STORE.sub(r"\1bar.warp.sync -1; \2", ptx)


def _run_once(
    kernel: Callable[[], Any],
    *arguments: Any,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    **keywords: Any,
) -> float | list[float]:
    kernel()
    quantiles = arguments[3] if len(arguments) > 3 else quantiles
    count = len(quantiles) if quantiles else 1
    return [1.0] * count if count > 1 or return_mode == "all" else 1.0


def _folder_with_driver() -> str:
    """Triton links its launchers against a file of this name."""
    folder = Path(_simulator.cache_folder("driver"))
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / str(os.getpid())
    draft.write_bytes(Path(_simulator.installation(), "lib/simtcheck/libsimtcheck_driver.so").read_bytes())
    draft.replace(folder / "libcuda.so.1")
    return str(folder)


def adapt(triton: Any) -> None:
    def make_cubin(assemble: Any, backend: Any, ptx: str, *arguments: Any, **keywords: Any) -> bytes:
        assemble(backend, ptx, *arguments, **keywords)  # For ptxas's errors.
        gc.collect()  # Compiling leaves cycles that keep the arguments alive, which a warm cache would not.
        return _with_callers_lines(_in_lockstep(ptx), os.path.dirname(triton.__file__) + os.sep).encode() + b"\0"

    hook(triton, "knobs.cache.dir")
    hook(triton, "knobs.nvidia.libcuda_path")
    os.environ["TRITON_CACHE_DIR"] = _simulator.cache_folder("triton")
    os.environ["TRITON_LIBCUDA_PATH"] = _folder_with_driver()
    os.environ.pop("TRITON_DISABLE_LINE_INFO", None)
    backend = hook(triton, "backends.backends")["nvidia"].compiler
    wrap(backend, "make_cubin", make_cubin)
    # The program may choose a cache of its own.
    wrap(backend, "hash", lambda own, self: f"{own(self)}-simtcheck-{_OWN_VERSION}")
    # Without its path, a kernel would get the lines of a like one in another file.
    wrap(triton, "compiler.ASTSource.hash", lambda own, self: own(self) + hook(self, "fn.fn.__code__.co_filename"))

    replace(triton, "testing.do_bench", _run_once)
    replace(triton, "testing.do_bench_cudagraph", _run_once)
    replace(triton, "runtime.Autotuner.do_bench", staticmethod(_run_once))
    replace(triton, "runtime.Autotuner.check_disk_cache", lambda self, key, configs, tune: bool(tune()))
