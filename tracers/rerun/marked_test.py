"""A test with the `recorded` marker, through its phases: setup, call and teardown."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Any

from tracetui.spans.model.span import TestOutcome
from tracetui.tracers.autoinstrument import Launch
from tracetui.tracers.ids import new_id
from tracetui.tracers.masking_settings import MaskSettings
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.running_test import PHASE
from tracetui.tracers.rerun import report
from tracetui.tracers.rerun.block import Diverged, Rerun, environment, own_frames
from tracetui.tracers.rerun.calls import Stop
from tracetui.tracers.rerun.recording import Recording
from tracetui.tracers.system import create, file_type, make_folder_for, native, read_file
from tracetui.tracers.tracer import Tracer

_LONGEST_NAME = 150
_IN_A_TEST = (
    'In a test, --allow STEP is @pytest.mark.recorded(allow="STEP"), and likewise the others. '
    "To accept the change, record the test again with pytest --tracetui-record."
)


def file_name(test: str) -> str:
    """Of the recording of the test with this name. Some file systems take `[A]` for `[a]`."""
    safe = re.sub(r"[^\w.\[\]-]", "_", test, flags=re.ASCII)[:_LONGEST_NAME]
    if safe != test or re.search(r"\[.*[A-Z]", test):
        safe += "-" + hashlib.sha256(test.encode(errors="replace")).hexdigest()[:8]
    return f"{safe}.jsonl"


class RecordedTest:
    """It runs for real, and is traced to a draft in `scratch`. Earlier tests' mocks may hold."""

    def __init__(self, path: Path, scratch: str) -> None:
        self.outcome: TestOutcome | None = None
        """Of its call."""
        self._path, self._draft = str(path), f"{scratch}/{new_id()}.jsonl"
        self._stack = ExitStack()
        native.close(create(self._draft))
        self._tracer = Tracer(self._draft, keep_vectors=True)
        self._stack.callback(setattr, context, "installed", context.installed)
        self._tracer.install()
        launch = Launch(self._draft, MaskSettings(), keep_vectors=True)
        self._stack.enter_context(environment(launch.variables()))  # for its child processes

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        __tracebackhide__ = True
        if name != "teardown":
            yield
            return
        self._tracer.options.meta[PHASE] = name
        with self._stack:
            try:
                yield
            finally:
                self._save(read_file(self._draft))

    def _save(self, lines: bytes) -> None:
        """A test that was skipped, or failed before any call, keeps a recording that it has."""
        failed_early = self.outcome in ("failed", "xfailed") and not lines
        is_cut_short = failed_early or self.outcome == "skipped"
        if self.outcome and not (is_cut_short and file_type(self._path)):
            make_folder_for(self._path)
            with FileIO(self._path, "w", opener=partial(native.open, mode=0o600)) as file:
                file.write(lines)


class RerunTest:
    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        self._rerun = _MarkedRerun(path, **options).__enter__()
        self._has_failed = False

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """A difference fails the phase in which it came, and no later one."""
        __tracebackhide__ = True
        had_failed, self._has_failed = self._has_failed, True
        try:
            yield
        except BaseException as error:
            if not (had_failed and isinstance(error, Stop)):
                self._fail_if_stopped(error, had_failed)
                raise
        else:
            self._fail_if_stopped(None, had_failed)
            if not had_failed:
                self._fail_if_unused(name)
            self._has_failed = had_failed
        finally:
            if name == "teardown":
                with suppress(Diverged):
                    self._rerun.__exit__(None, None, None)

    def _fail_if_stopped(self, error: BaseException | None, is_known: bool) -> None:
        __tracebackhide__ = True
        rerun = self._rerun
        if not is_known and rerun.ledger.is_stopped:
            said = report.verdict(rerun.plan, rerun.recording, rerun.ledger).summary
            traceback = own_frames(error.__traceback__ if error else None)
            raise Diverged(f"{said}\n{_IN_A_TEST}").with_traceback(traceback) from None

    def _fail_if_unused(self, phase: str) -> None:
        __tracebackhide__ = True
        rerun = self._rerun
        unused = [
            call
            for call in report.unused_calls(rerun.recording, rerun.ledger)
            if phase == "teardown" or PHASE not in (call.run.root.meta or {})
        ]
        if unused and phase != "setup" and rerun.plan.is_strict:
            raise Diverged(f"{report.not_made(unused)}\n{_IN_A_TEST}")


class _MarkedRerun(Rerun):
    """Its log holds one test, which may have made no call, or made some in child processes."""

    def _prepare(self) -> Any:
        if os.path.getsize(self._plan.log) == 0:
            return self._plan, Recording([])
        self._run = self._run or "all"
        return super()._prepare()
