"""Writes the stack of a step that has gone silent or only repeats itself, while it still hangs."""

from time import monotonic

from msgspec import Struct, field

from tracetui.tracers.recorder import stacks
from tracetui.tracers.recorder.open_span import OpenSpan, open_roots
from tracetui.tracers.system import at_fork

SILENCE = 5.0
"""Seconds before the first look. Each later one comes when the wait has doubled."""
_FEWEST_REPEATS = 2


class _Lull(Struct):
    """The time for which `activity` has stayed the same. None means that there is no lull."""

    activity: object = None
    since: float = 0.0
    due: float = 0.0

    def is_due(self, activity: object, now: float) -> bool:
        if activity is None or activity != self.activity:
            self.activity, self.since, self.due = activity, now, now + SILENCE
        if now < self.due:
            return False
        self.due = now + (now - self.since)
        return True


class _Watch(Struct):
    began: float
    silence: _Lull = field(default_factory=_Lull)
    repetition: _Lull = field(default_factory=_Lull)
    stack: str = ""

    def look(self, span: OpenSpan, now: float, *, is_leaf: bool, is_held_up: bool) -> None:
        streamed = span.stream and span.stream.written_at
        polls = span.repeats >= _FEWEST_REPEATS and not is_held_up
        activity = (span.children, streamed) if is_leaf else None
        progress = (span.children - span.repeats, streamed) if polls else None
        if self.silence.is_due(activity, now) | self.repetition.is_due(progress, now):
            self.stack = _write_stack(span, self.stack)


class HangWatch:
    def __init__(self) -> None:
        self._watches: dict[str, _Watch] = {}

    def flush(self, patience: float = 0.0) -> None:
        now, before = monotonic(), self._watches
        spans = [span for root in list(open_roots) for span in _open_spans(root)]
        watches = self._watches = {span.id: before.get(span.id) or _Watch(now) for span in spans}
        waiting = {span.parent for span in spans}
        held_up = {span.parent for span in spans if now - watches[span.id].began >= SILENCE}
        for span in spans:
            watches[span.id].look(
                span, now, is_leaf=span not in waiting, is_held_up=span in held_up
            )


def write_stacks(root: OpenSpan, ending: OpenSpan) -> None:
    """At once, for a run that is being stopped: its steps on other threads get no traceback."""
    spans = _open_spans(root)
    waiting = {span.parent for span in spans}
    for span in spans:
        if span is not ending and span not in waiting:
            _write_stack(span, "")


def _open_spans(root: OpenSpan) -> list[OpenSpan]:
    return [span for span in (root, *list((root.open_below or {}).values())) if span.is_open]


def _write_stack(span: OpenSpan, written: str) -> str:
    stack = stacks.describe(span.code, span.thread, span.task and span.task())
    if stack and stack != written and span.is_open:
        run = span.run
        run.update(span.id, {"stack": run.options.masker.text(stack), "time": run.now()}, {})
    return stack


hang_watch = HangWatch()
at_fork(after_in_child=open_roots.clear)
