"""Runs each of pytest's tests under its schedules, and makes a finding its failure."""

import functools
import os
import re
import shlex
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import pytest
from _pytest.runner import call_and_report

from simtcheck import Finding, Schedule, Unsupported, _schedule, _simulator
from simtcheck._simulator import Audience

_DEFAULT_SCHEDULES = 10
_HYPOTHESIS_EXAMPLE = re.compile(r"@reproduce_failure\('([^']+)', b'([^']*)'\)")


def _is_property(item: pytest.Item) -> bool:
    return bool(getattr(getattr(item, "obj", None), "is_hypothesis_test", False))


def _notes_of(error: BaseException) -> Iterator[str]:
    yield from getattr(error, "__notes__", [])
    for member in getattr(error, "exceptions", []):
        yield from _notes_of(member)


class Runs:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._options = config.option
        # Under a plain `simtcheck run`, the verdict and the loop over schedules are the launcher's.
        self._audience = Audience.TEST if self._options.simtcheck else Audience.LAUNCHER_AND_TEST
        self._first_seed = self._options.simtcheck_seed
        if self._first_seed is None:
            self._first_seed = _simulator.progress().seed
        self._seed = self._first_seed
        self._news: Exception | None = None  # Of the phase that is being reported.
        self._idle_tests = 0
        if find_spec("hypothesis"):
            from hypothesis import HealthCheck, Phase, settings

            slow = {*settings().suppress_health_check, HealthCheck.too_slow, HealthCheck.differing_executors}
            phases = set(settings().phases) - {Phase.explain}  # It would blame lines of ours.
            settings.register_profile(
                "simtcheck", settings(), deadline=None, phases=phases, print_blob=True, suppress_health_check=slow
            )
            settings.load_profile("simtcheck")

    def _schedules_of(self, item: pytest.Item) -> int:
        marker = item.get_closest_marker("simtcheck")
        marked = [*marker.args, *marker.kwargs.values()] if marker else [1]
        if (
            len(marked) != 1
            or not isinstance(marked[0], int)
            or marked[0] < 1
            or marker
            and {*marker.kwargs} - {"schedules"}
        ):
            raise pytest.UsageError(f"{item.nodeid}: write the marker as @pytest.mark.simtcheck(schedules=20)")
        if _is_property(item):  # Each example has a schedule.
            return 1
        default = _DEFAULT_SCHEDULES if self._options.simtcheck else 1
        return int(self._options.simtcheck_schedules or (marked[0] if marker else default))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        seeds = range(self._first_seed, self._first_seed + self._schedules_of(item))
        for self._seed in seeds:
            with _schedule.listening(self._seed, self._audience):
                reports, is_over = self._run_once(item, nextitem, is_last=self._seed == seeds[-1])
            if is_over:
                break
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _run_once(self, item: Any, nextitem: pytest.Item | None, is_last: bool) -> tuple[list[pytest.TestReport], bool]:
        """Fixtures of the test's own are made afresh for each schedule, and those of wider scope stay."""
        if getattr(item, "_request", None) is False:
            item._initrequest()
        item._report_sections.clear()
        item.user_properties[:] = dict(item.user_properties).items()
        before = _simulator.progress()
        reports = [call_and_report(item, "setup", log=False)]
        if reports[0].passed and not self._options.setuponly:
            reports.append(call_and_report(item, "call", log=False))
        after = _simulator.progress()
        is_over = is_last or after[1:] == before[1:] or not all(report.passed for report in reports)
        reports[-1].simtcheck_launches = after.launches - before.launches  # type: ignore[attr-defined]
        stops = item.session.shouldfail or item.session.shouldstop
        following = None if stops else nextitem if is_over else item.parent
        reports.append(call_and_report(item, "teardown", log=False, nextitem=following))
        if not is_over and reports[-1].failed:
            item.session._setupstate.teardown_exact(nextitem)
        if hasattr(item, "_request"):
            item._request, item.funcargs = False, None
        return reports, is_over or reports[-1].failed

    @contextmanager
    def _checked(self) -> Iterator[None]:
        """A finding explains whatever else went wrong, so it takes that error's place."""
        __tracebackhide__ = True
        try:
            yield
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException:
            self._raise_news()
            raise
        self._raise_news()

    def _raise_news(self) -> None:
        __tracebackhide__ = True
        try:
            _schedule.raise_news()
        except (Finding, Unsupported) as news:
            self._news = news
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self) -> Generator[None, None, None]:
        with self._checked():
            yield

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        with self._checked():
            yield

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, None, None]:
        with self._checked(), pytest.MonkeyPatch.context() as patch:
            if _is_property(item):
                self._check_each_example(item, patch)
            yield

    def _check_each_example(self, item: Any, patch: pytest.MonkeyPatch) -> None:
        from hypothesis import reproduce_failure

        body = item.obj.hypothesis.inner_test

        @functools.wraps(body)
        def checked_body(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            with Schedule(self._seed):
                return body(*arguments, **keywords)

        patch.setattr(item.obj.hypothesis, "inner_test", checked_body)
        if self._options.simtcheck_example:
            version, _, code = self._options.simtcheck_example.partition(":")
            reproduce_failure(version, code.encode())(item.function)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        news, self._news = self._news, None
        if news and not report.failed and not hasattr(report, "wasxfail"):  # unittest may have skipped it.
            report.outcome = "failed"
        if not report.failed:
            return report
        error = call.excinfo.value if call.excinfo else None
        news = news or (error if isinstance(error, (Finding, Unsupported)) else None)
        notes = list(_notes_of(error)) if error else []
        replay = "replay: " + self._replay_command(item, "\n".join(notes))
        if news:
            examples = [note.strip() for note in notes if not _HYPOTHESIS_EXAMPLE.search(note)]
            report.longrepr = "\n\n".join([str(news), *examples, replay])
        elif hasattr(report.longrepr, "addsection") and _simulator.progress().launches:
            report.longrepr.addsection("simtcheck", replay)
        return report

    def _replay_command(self, item: pytest.Item, notes: str) -> str:
        _, separator, test = item.nodeid.partition("::")
        place = os.path.relpath(item.path, self._config.invocation_params.dir) + separator + test
        words = ["pytest", place, "--simtcheck", f"--simtcheck-seed={self._seed}", "--simtcheck-schedules=1"]
        if self._options.simtcheck_options:
            words.append(f"--simtcheck-options={self._options.simtcheck_options}")
        if example := _HYPOTHESIS_EXAMPLE.search(notes):
            words.append(f"--simtcheck-example={example[1]}:{example[2]}")
        return shlex.join(words)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._idle_tests += report.passed and getattr(report, "simtcheck_launches", None) == 0

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._idle_tests:
            terminalreporter.line(f"simtcheck: {self._idle_tests} of the tests that passed launched no kernel")
