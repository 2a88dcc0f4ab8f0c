"""What the explorer does for reruns: copy the command, and compare with the recording."""

import os
from functools import partial

from tracetui.spans.display.live_command import live_command
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.tui.screens.reports.diff import CompareScreen
from tracetui.tui.state.session import Session


def command_for(log: Log, run: Run, call: Span) -> str:
    """Raises `InputError` if there is none."""
    source = log.index.source_at(log.index.entry(run.trace).extents_from(0)[0][0])
    if source.is_pipe:
        raise InputError("A rerun needs the log as a file, and this one is a pipe.")
    return live_command(source.path, run, call)


def comparison_with_recording(session: Session, run: Run) -> CompareScreen:
    """Raises `InputError` if `run` is no rerun, or its recording is gone."""
    path, recorded = run.root.recording, run.root.recorded_run
    if path is None:
        raise InputError("This run is no rerun; m on two runs compares them.")
    if recorded is None:
        raise InputError("The recording has no run that this one repeats.")
    read_before = session.cache.read
    if recorded not in session.log:
        if not os.path.isfile(path):
            raise InputError(f"The recording is no longer at {path}.")
        read_before = partial(_read, os.path.abspath(path))
    return CompareScreen(session.cache.read, recorded, run.trace, read_before)


def _read(path: str, trace: str) -> Run:
    with Log([path]) as log:
        log.read_all()
        if trace not in log:
            raise InputError(f"{path} no longer holds the recorded run")
        return log.run(trace)
