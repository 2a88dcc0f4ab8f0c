"""The recorder of one log, through which every source of spans writes."""

import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tracetui.spans.model.span import PROGRESS_KINDS
from tracetui.tracers.import_hooks import when_imported
from tracetui.tracers.recorder import launch, running_test
from tracetui.tracers.recorder.destination import Destination, resolved
from tracetui.tracers.recorder.hangs import hang_watch
from tracetui.tracers.recorder.logfile import LogFile
from tracetui.tracers.recorder.open_span import OpenSpan, open_roots
from tracetui.tracers.recorder.options import Fields, Options
from tracetui.tracers.recorder.pipe import LogPipe
from tracetui.tracers.recorder.run_writer import RunWriter
from tracetui.tracers.recorder.watcher import watch
from tracetui.tracers.signals import reraise_if_from_signal
from tracetui.tracers.system import is_stream

on_run_start: ContextVar[Callable[[OpenSpan], None] | None] = ContextVar(
    "tracetui_on_run_start", default=None
)
"""Is given the root of each run that starts in this context."""

_running_loop: Callable[[], object] = lambda: None  # noqa: E731


def _find_the_running_loop(asyncio: Any) -> None:
    global _running_loop
    _running_loop = asyncio._get_running_loop


when_imported("asyncio", _find_the_running_loop)


def destination_at(path: str) -> Destination:
    return LogPipe(path) if is_stream(path) else LogFile(path)


class SpanRecorder:
    def __init__(self, path: str) -> None:
        self.log = destination_at(path)
        self.has_mixed_options = False
        """Whether its tracers differ in what they withhold."""
        self._first_options: Options | None = None

    def add_tracer(self, options: Options, max_size: int | None) -> None:
        first = self._first_options = self._first_options or options
        self.has_mixed_options |= not (first.covers(options) and options.covers(first))
        if max_size is not None:
            self.log.max_size = min(self.log.max_size, max_size)

    def start(
        self, span: OpenSpan, options: Options, labels: Fields, fields: Fields, payloads: Fields
    ) -> None:
        """Start `span`, and a run if it has no parent. `labels` add to those of its parent."""
        parent, span.thread = span.parent, threading.get_ident()
        if (loop := _running_loop()) and (task := sys.modules["asyncio"].current_task(loop)):
            span.task = weakref.ref(task)  # or a cancelled root would keep its task, and never end
        if parent is None:
            self._start_run(span, options, labels, fields, payloads)
            return
        run = span.run = parent.run
        parent.count_child(span.name, span.kind in PROGRESS_KINDS or "call_id" in fields)
        root = span.root = parent.root or parent
        if self.has_mixed_options:
            run.restrict(options)
        span.labels = parent.labels
        if labels:
            span.labels = parent.labels | labels
            fields["meta"] = run.plain(labels)
        span.id = run.start(parent.id, span.name, span.kind, fields, payloads)
        if root.lacks_question and span.kind in ("graph", "model") and "input" in payloads:
            root.lacks_question = False
            run.update(root.id, run.asked(payloads["input"]), {})
        if root.is_open and root.open_below is not None:
            root.open_below[span.id] = span

    def _start_run(
        self, root: OpenSpan, options: Options, labels: Fields, fields: Fields, payloads: Fields
    ) -> None:
        run = root.run = RunWriter(self.log, options)
        root.labels, root.open_below = labels, {}
        if test := running_test.traced_to(self.log):
            labels = test.labels(options) | labels
        fields["meta"] = options.meta | run.plain(labels) if labels else options.meta
        fields |= run.asked(payloads.get("input")) | launch.root_fields(options)
        root.id = run.start(None, root.name, root.kind, fields, payloads)
        if test:
            test.add_run(run.trace, root.id)
        open_roots.add(root)
        watch(hang_watch)
        root.lacks_question = options.content and not fields.get("asked")
        if listener := on_run_start.get():
            listener(root)

    def report(self, fault: Exception, span: OpenSpan | None = None) -> None:
        """Take a fault of the tracer's own, which must not reach the program."""
        reraise_if_from_signal(fault)
        self.log.warn(f"an event was lost to {type(fault).__name__}")
        if span is not None:
            span.run.note_lost_event()

    @contextmanager
    def guard(self, span: OpenSpan | None = None) -> Iterator[None]:
        """Report a fault in the block, as an event that the run of `span` has lost."""
        try:
            yield
        except Exception as fault:
            self.report(fault, span)


_recorders: weakref.WeakValueDictionary[str, SpanRecorder] = weakref.WeakValueDictionary()


def recorder_at(path: str) -> SpanRecorder:
    """The one recorder that all of this process's tracers of a log share."""
    key = resolved(path)
    return _recorders.get(key) or _recorders.setdefault(key, SpanRecorder(path))
