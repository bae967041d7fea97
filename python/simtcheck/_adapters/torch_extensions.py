"""Extensions are built with PTX and line information, in a folder of their own. Tried with PyTorch 2.11 and 2.16."""

import hashlib
import os
import re
from typing import Any

from simtcheck import _simulator
from simtcheck._adapters import wrap


def _with_ptx(own_flags: Any, cflags: list[str] | None = None) -> list[str]:
    flags: list[str] = own_flags(cflags)
    targets = re.findall(r"(?:sm|compute)_(\d+)(a?)", " ".join([*flags, *(cflags or [])]))
    number, suffix = max(((int(n), a) for n, a in targets if int(n) <= 90), default=(90, ""))
    return [*flags, "-lineinfo", f"-gencode=arch=compute_{number}{suffix},code=compute_{number}{suffix}"]


def _folder_for(owner: str) -> str:
    return _simulator.cache_folder(f"extensions/{hashlib.sha256(os.fsencode(owner)).hexdigest()[:16]}")


def _in_own_folder(load: Any, *arguments: Any, build_directory: str | None = None, **keywords: Any) -> Any:
    if build_directory is not None:
        keywords["build_directory"] = _folder_for(os.path.abspath(build_directory))
        os.makedirs(keywords["build_directory"], exist_ok=True)
    return load(*arguments, **keywords)


def _default_folder(own_folder: Any, *arguments: Any, **keywords: Any) -> Any:
    import torch

    os.environ["TORCH_EXTENSIONS_DIR"] = _folder_for(torch.__file__ + torch.__version__)
    return own_folder(*arguments, **keywords)


def adapt(cpp_extension: Any) -> None:
    wrap(cpp_extension, "_get_cuda_arch_flags", _with_ptx)
    wrap(cpp_extension, "_get_build_directory", _default_folder)
    wrap(cpp_extension, "load", _in_own_folder)
    wrap(cpp_extension, "load_inline", _in_own_folder)
