"""`simtcheck run` puts this folder first on PYTHONPATH, so every Python under it starts here."""

import importlib.machinery
import importlib.util
import os
import sys


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(os.path.realpath(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


# An older Python is left as it is, and the simulator refuses its frameworks' kernels.
if sys.hexversion >= 0x030A0000:
    from simtcheck import _adapters

    _adapters.install()
_run_the_hidden_sitecustomize()
