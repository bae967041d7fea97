"""CuPy compiles to PTX with lines, and each array is an allocation of its own. Tried with CuPy 14.2."""

import linecache
import os
import sys
from typing import Any

from simtcheck import _simulator
from simtcheck._adapters import hook, replace, wrap


def _place_of(source: str) -> tuple[str, int] | None:
    """Where a file on the stack has this text, as it does for most RawKernels."""
    frame = sys._getframe().f_back
    while frame is not None:
        path = frame.f_code.co_filename
        if not any(mark in path for mark in _simulator.library_marks()):
            before, found, _ = "".join(linecache.getlines(path)).partition(source)
            if found:
                return path, before.count("\n") + 1
        frame = frame.f_back
    return None


def _with_lines(compile_source: Any, source: str, options: tuple[str, ...], *arguments: Any, **keywords: Any) -> Any:
    if source and (place := _place_of(source)):
        path = place[0].replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        source = f'#line {place[1]} "{path}"\n{source}'
        options = (*options, "-lineinfo")
    return compile_source(source, options, *arguments, **keywords)


def adapt(cupy: Any) -> None:
    def allocate(size: int, device: int) -> Any:
        return _simulator.function("allocate_tensor")(size, device, cupy.cuda.get_current_stream().ptr) or 0

    release = _simulator.function("release_tensor")
    pool = hook(cupy, "cuda.PythonFunctionAllocator")(allocate, lambda block, device: release(block, 0, device, None))
    cupy.cuda.set_allocator(pool.malloc)
    compiler = hook(cupy, "cuda.compiler")
    replace(compiler, "_use_ptx", True)
    wrap(compiler, "_compile_with_cache_cuda", _with_lines)
    os.environ["CUPY_CACHE_DIR"] = _simulator.cache_folder("cupy")
    replace(compiler, "_kernel_cache_backend", type(hook(compiler, "_kernel_cache_backend"))())
