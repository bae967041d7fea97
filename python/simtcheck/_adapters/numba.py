"""Numba's kernels get line information, and stay out of its cache. Tried with numba-cuda 0.30."""

from typing import Any

from simtcheck._adapters import hook, replace, wrap


def _with_lines(
    make: Any, dispatcher: Any, function: Any, targetoptions: dict[str, Any], *more: Any, **keys: Any
) -> Any:
    return make(dispatcher, function, targetoptions | {"lineinfo": not targetoptions.get("debug")}, *more, **keys)


def adapt(cuda: Any) -> None:
    dispatcher = hook(cuda, "dispatcher.CUDADispatcher")
    wrap(dispatcher, "__init__", _with_lines)
    replace(dispatcher, "enable_caching", lambda self: None)  # It keeps cubins, which hold no PTX.
