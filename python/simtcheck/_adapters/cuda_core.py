"""The programs of cuda.core get line information. Tried with cuda.core 1.3."""

from typing import Any

from simtcheck._adapters import wrap


def _with_lines(make: Any, options: Any, *arguments: Any, **keywords: Any) -> None:
    make(options, *arguments, **keywords)
    if not options.debug:
        options.lineinfo = True


def adapt(core: Any) -> None:
    wrap(core, "ProgramOptions.__init__", _with_lines)
    wrap(core, "LinkerOptions.__init__", _with_lines)
