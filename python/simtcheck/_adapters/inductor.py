"""torch.compile's code is Triton's. Here its tuning times nothing. Tried with PyTorch 2.11 and 2.16."""

import importlib
from collections.abc import Callable
from typing import Any

from simtcheck._adapters import hook, replace

_SETTINGS = {
    "compile_threads": 1,  # Its workers would outlive the program.
    "autotune_local_cache": False,  # With a stored winner, the other candidates would go unchecked.
    "autotune_remote_cache": False,
    "bundled_autotune_remote_cache": False,
    "fx_graph_remote_cache": False,
    "triton.cudagraph_trees": False,  # They need the caching allocator's insides. Plain graphs are used instead.
}


def _run_once(_: Any, kernel: Callable[[], Any], *arguments: Any, **keywords: Any) -> float:
    kernel()
    return 1.0


def adapt(benchmarking: Any) -> None:
    kinds = [hook(benchmarking, "Benchmarker")]
    for kind in kinds:
        replace(kind, "benchmark_gpu", _run_once)
        kinds += kind.__subclasses__()
    config = importlib.import_module("torch._inductor.config")
    for name, value in _SETTINGS.items():
        replace(config, name, value)
