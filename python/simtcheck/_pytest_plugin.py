"""`pytest --simtcheck`. Without the flag, and outside `simtcheck run`, it only declares its options and its marker."""

import argparse
import shlex
import sys
from collections.abc import Callable, Generator

import pytest

from simtcheck import _simulator


def _whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) < 2**63:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least}, and got {text!r}")
        return int(text)

    return parse


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("simtcheck", "checking CUDA kernels on a simulated GPU")
    group.addoption("--simtcheck", action="store_true", help="run CUDA on the simulator, and fail tests on findings")
    group.addoption(
        "--simtcheck-schedules",
        type=_whole_number(1),
        metavar="N",
        help="run each test under N schedules, whatever its marker says (default: 10)",
    )
    group.addoption("--simtcheck-seed", type=_whole_number(0), metavar="N", help="the first schedule's seed")
    group.addoption(
        "--simtcheck-options",
        default="",
        metavar="WORDS",
        help="options of `simtcheck run`, as in --simtcheck-options='--strict --devices 2'",
    )
    group.addoption("--simtcheck-example", metavar="CODE", help="run only this example of a Hypothesis test")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    """The simulator must be loaded before Python is, so the process starts again, before any conftest has run."""
    options = early_config.known_args_namespace
    if options.simtcheck and not _simulator.is_simulated() and not (options.help or options.collectonly):
        from simtcheck.__main__ import become_command

        given = list(early_config.invocation_params.args)
        if sys.orig_argv[len(sys.orig_argv) - len(given) :] == given:
            again = [sys.executable, *sys.orig_argv[1:]]
        else:  # Some script has called pytest.main.
            again = [sys.executable, "-m", "pytest", *given]
        sys.stdout.flush()
        become_command(["run", *shlex.split(options.simtcheck_options), "--", *again])
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "simtcheck(schedules): how many schedules the simulator tries for this test")
    if _simulator.is_simulated():
        from simtcheck._pytest_runs import Runs

        config.pluginmanager.register(Runs(config), "simtcheck-runs")
    elif config.option.simtcheck and not (config.option.help or config.option.collectonly):
        raise pytest.UsageError("--simtcheck came too late to start the simulator. Give it on the command line")
