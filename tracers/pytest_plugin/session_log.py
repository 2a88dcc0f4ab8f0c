"""The log of a test session."""

import contextlib
import os
import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from tracetui.spans.display.shell import command_line
from tracetui.spans.model.span import FORMAT_VERSION, TestOutcome
from tracetui.tracers.autoinstrument import LAUNCH_VARIABLE, Launch, LaunchedTracer
from tracetui.tracers.capture import sources
from tracetui.tracers.masking_settings import MaskSettings
from tracetui.tracers.pytest_plugin.masked_id import masked_id
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.running_test import TestRun, append
from tracetui.tracers.system import absolute, native
from tracetui.tracers.tracer import Tracer

_DEFAULT = "run.jsonl"
_encode_lines = msgspec.json.Encoder().encode_lines


class SessionLog:
    def __init__(self, file: str | None, here: Path, patch: pytest.MonkeyPatch) -> None:
        """Trace as `tracetui run -o file` does, until `patch` is undone.

        Under `tracetui run` its options hold, and so does its log unless `file` names another.
        """
        outer = Launch.inherited() or Launch(None, MaskSettings())
        self.path = absolute(here / os.path.expanduser(file or outer.path or _DEFAULT))
        path = Path(self.path)
        self._name = str(path.relative_to(here) if path.is_relative_to(here) else path)
        if self.path == outer.path:
            return
        if not _may_be_a_log(self.path):
            raise pytest.UsageError(f"--tracetui: {self._name} is not a log; name another file")
        command = () if LAUNCH_VARIABLE in os.environ else sys.orig_argv
        for name, value in replace(outer, path=self.path).variables(command).items():
            patch.setenv(name, value)
        patch.setattr(context, "launched", LaunchedTracer(Tracer).get)
        if outer.capture:
            sources.connect()

    def masked_id(self, item: pytest.Item) -> str:
        tracer = context.launched(True)
        return masked_id(item, item.nodeid, tracer.options.masker) if tracer else ""

    def add_outcome(self, runs: list[TestRun], outcome: TestOutcome) -> None:
        if runs and (tracer := context.launched(True)):
            update = {"v": FORMAT_VERSION, "event": "update", "test_outcome": outcome}
            lines = [update | {"trace": run.trace, "id": run.root} for run in runs]
            append(tracer.recorder.log, _encode_lines(lines))

    def stat(self) -> os.stat_result | None:
        with contextlib.suppress(OSError):
            return native.stat(self.path)
        return None

    def has_changed_since(self, before: os.stat_result | None) -> bool:
        now = self.stat()
        return (now and now.st_size) != (before and before.st_size)

    def command(self, name: str, *options: str) -> str:
        """A command on this log, for the folder in which pytest was started."""
        return command_line(["tracetui", name, self._name, *options])


def _may_be_a_log(path: str) -> bool:
    """False for what is more likely a test, a folder of tests, or their data."""
    if path.endswith(".py") or ".py::" in path or os.path.isdir(path):
        return False
    if not os.path.isfile(path):
        return True
    with open(path, "rb") as log:
        start = log.read(1 << 16)
    return not start.strip() or b'"trace":' in start
