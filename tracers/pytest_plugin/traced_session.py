"""A traced pytest session: it names each test to the tracers, and tells the log how it went."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Generator, Iterator
from typing import Any

import pytest
from msgspec.structs import replace

from tracetui.spans.model.span import TestOutcome
from tracetui.tracers.ids import new_id
from tracetui.tracers.pytest_plugin.failure_report import describe
from tracetui.tracers.pytest_plugin.outcome import outcome_of
from tracetui.tracers.pytest_plugin.roster import Roster
from tracetui.tracers.pytest_plugin.session_log import SessionLog
from tracetui.tracers.recorder import running_test
from tracetui.tracers.recorder.running_test import RunningTest, TestRun
from tracetui.tracers.signals import reraise_if_from_signal


@contextlib.contextmanager
def traced(config: pytest.Config, file: str | None) -> Iterator["TracedSession"]:
    with contextlib.ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        log = SessionLog(file, config.invocation_params.dir, patch)
        if (worker := getattr(config, "workerinput", None)) and running_test.folder:
            folder = os.path.join(running_test.folder, worker["workerid"])
        else:
            temporary = tempfile.TemporaryDirectory(prefix="tracetui-", ignore_cleanup_errors=True)
            folder = stack.enter_context(temporary)
        patch.setenv(running_test.VARIABLE, folder)
        patch.setattr(running_test, "folder", folder)
        yield TracedSession(log, stack.enter_context(contextlib.closing(Roster(folder))))


class TracedSession:
    """Its hooks wrap those of other plugins, whose fixtures make runs and which change outcomes."""

    def __init__(self, log: SessionLog, roster: Roster) -> None:
        self._log, self._roster = log, roster
        self._test: RunningTest | None = None
        self._outcomes: dict[str, TestOutcome] = {}
        self._before_session = self._before_test = log.stat()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        self._outcomes, self._before_test = {}, self._log.stat()
        self._announce(RunningTest(new_id(), self._log.masked_id(item), "setup", self._log.path))
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        self._announce(self._test and replace(self._test, phase="call"))
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        self._announce(self._test and replace(self._test, phase="teardown"))
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (test := self._test) is None:
            return report
        if self._outcomes.get(report.when) != "failed":  # each subtest has a report too
            self._outcomes[report.when] = outcome_of(report)
        if report.when == "teardown":
            self._announce(None)
            self._log.add_outcome(self._roster.runs_of(test), self._outcome())
        if report.failed:
            self._explain(report, self._roster.runs_of(test), self._before_test)
        return report

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_handlecrashitem(self, report: Any) -> None:
        """One of xdist's workers has died in a test, as at a timeout."""
        folder = os.path.join(self._roster.folder, report.node.gateway.id)
        if test := running_test.read(folder):
            with contextlib.closing(Roster(folder)) as roster:
                runs = roster.runs_of(test)
            self._log.add_outcome(runs, "failed")
            self._explain(report, runs, self._before_session)

    def pytest_terminal_summary(self, terminalreporter: Any, exitstatus: int) -> None:
        if self._log.has_changed_since(self._before_session):
            has_failed = exitstatus == pytest.ExitCode.TESTS_FAILED
            command = self._log.command("runs", *["--where", "test:failed"] * has_failed)
            terminalreporter.write_sep("-", f"traced: {command}")

    def _announce(self, test: RunningTest | None) -> None:
        self._test = test
        self._roster.announce(test)

    def _outcome(self) -> TestOutcome:
        """The worst phase's. As in pytest's own report, a test that was skipped has no call."""
        phases = self._outcomes
        return "failed" if "failed" in phases.values() else phases.get("call") or phases["setup"]

    def _explain(
        self, report: pytest.TestReport, runs: list[TestRun], since: os.stat_result | None
    ) -> None:
        try:
            text = describe(self._log, since, [run.trace for run in runs]) if runs else ""
        except Exception as fault:  # as under a fixture's mock; it would end the whole session
            reraise_if_from_signal(fault)
            text = f"its runs could not be read here ({type(fault).__name__})"
        if not text:
            return
        # One character that a pipe's code page lacks makes pytest escape it all, newlines too.
        encoding = getattr(sys.__stdout__, "encoding", None) or "utf-8"
        text = text.encode(encoding, "replace").decode(encoding)
        if hasattr(report.longrepr, "addsection"):  # which `--show-capture=no` does not hide
            report.longrepr.addsection("tracetui", text)  # type: ignore[union-attr]
        else:
            report.longrepr = f"{report.longrepr}\n\n--- tracetui ---\n{text}"
