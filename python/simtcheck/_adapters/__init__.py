"""Adapts each framework to the simulator, just after its import. An adapter is a module with a function `adapt`."""

import functools
import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from simtcheck import _simulator
from simtcheck._schedule import refuse

_ADAPTERS = {
    "torch": "torch",
    "torch.utils.cpp_extension": "torch_extensions",
    "torch._inductor.runtime.benchmarking": "inductor",
    "triton": "triton",
    "cupy": "cupy",
    "numba.cuda": "numba",
    "cuda.core": "cuda_core",
}


def hook(owner: Any, path: str) -> Any:
    """What the dotted `path` names in `owner`. The run stops if this release of the framework has no such thing."""
    try:
        return functools.reduce(getattr, path.split("."), owner)
    except AttributeError:
        refuse(
            f"{getattr(owner, '__name__', owner)}.{path} is gone, and simtcheck needs it to check this framework. "
            "docs/reference/python.md lists the versions that work"
        )


def replace(owner: Any, path: str, value: Any) -> None:
    hook(owner, path)
    holder, _, name = path.rpartition(".")
    setattr(hook(owner, holder) if holder else owner, name, value)


def wrap(owner: Any, path: str, wrapper: Callable[..., Any]) -> None:
    """Calls go to `wrapper`, which is given the original function first."""
    original = hook(owner, path)

    @functools.wraps(original)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return wrapper(original, *arguments, **keywords)

    replace(owner, path, call)


class _Finder:
    """Lets the other finders do the work, and runs the adapter when the module has run."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            wrap(spec.loader, "exec_module", functools.partial(self._execute, name))
        return spec

    @staticmethod
    def _execute(name: str, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        is_wanted = module.__name__ == name  # An archive's loader serves all its modules.
        execute(module)
        if is_wanted:
            _simulator.follow_python()
            importlib.import_module(f"{__name__}.{_ADAPTERS[name]}").adapt(module)


def install() -> None:
    if _simulator.is_simulated():
        sys.meta_path.insert(0, _Finder())
