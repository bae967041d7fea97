"""The `simtcheck` command, as pip installs it."""

import os
import signal
import sys
from typing import NoReturn

from simtcheck._simulator import installation


def become_command(arguments: list[str]) -> NoReturn:
    command = f"{installation()}/bin/simtcheck"
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and programs would inherit that.
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(command, [command, *arguments])


def main() -> NoReturn:
    become_command(sys.argv[1:])


if __name__ == "__main__":
    main()
