"""Writes the stack of a step that has gone silent, while it still hangs."""

from time import monotonic

from msgspec import Struct

from tracetui.tracers.recorder import stacks
from tracetui.tracers.recorder.open_span import OpenSpan, open_roots
from tracetui.tracers.system import at_fork

SILENCE = 5.0
"""Seconds before the first look. Each later one comes when the silence has doubled."""


class _Silence(Struct):
    activity: object
    since: float
    due: float
    stack: str = ""


class HangWatch:
    def __init__(self) -> None:
        self._silences: dict[str, _Silence] = {}

    def flush(self, patience: float = 0.0) -> None:
        now, before, self._silences = monotonic(), self._silences, {}
        for root in list(open_roots):
            for span in _leaves(root):
                activity = span.children, span.stream and span.stream.written_at
                silence = before.get(span.id)
                if silence is None or silence.activity != activity:
                    silence = _Silence(
                        activity, now, now + SILENCE, silence.stack if silence else ""
                    )
                elif now >= silence.due:
                    silence.due = now + (now - silence.since)
                    silence.stack = _write_stack(span, silence.stack)
                self._silences[span.id] = silence


def write_stacks(root: OpenSpan, ending: OpenSpan) -> None:
    """At once, for a run that is being stopped: its steps on other threads get no traceback."""
    for span in _leaves(root):
        if span is not ending:
            _write_stack(span, "")


def _leaves(root: OpenSpan) -> list[OpenSpan]:
    """The open spans that wait for no other."""
    spans = [root, *list((root.open_below or {}).values())]
    waiting = {span.parent for span in spans}
    return [span for span in spans if span not in waiting and span.is_open]


def _write_stack(span: OpenSpan, written: str) -> str:
    stack = stacks.describe(span.code, span.thread, span.task and span.task())
    if stack and stack != written and span.is_open:
        run = span.run
        run.update(span.id, {"stack": run.options.masker.text(stack), "time": run.now()}, {})
    return stack


hang_watch = HangWatch()
at_fork(after_in_child=open_roots.clear)
