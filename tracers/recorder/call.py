"""A call that no framework reports, recorded in each log that the running code is traced to."""

from collections.abc import Callable
from types import CodeType
from typing import get_args

from tracetui.spans.model.span import Kind
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.recorder.span_recorder import SpanRecorder
from tracetui.tracers.source_code import source_of


def check_kind(kind: str) -> None:
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}, not {kind!r}")


class Call:
    """Within `with`, new spans start under it, and an exception ends it. Untraced, it is false."""

    def __init__(
        self,
        name: str,
        kind: str,
        payloads: Callable[[], Fields],
        code: CodeType | None = None,
        is_recorded_by: Callable[[OpenSpan], bool] | None = None,
    ) -> None:
        """Start it. `is_recorded_by` says whether the running span stands for this very call."""
        self.spans: dict[SpanRecorder, OpenSpan] = {}
        self.fields: Fields = {}
        """What its end will say besides, however it ends. The recorder masks them."""
        self._step, listeners = context.framework.running()
        for recorder, options in context.tracers_by_log(listeners).items():
            running = context.framework.span_of(self._step, recorder)
            parent = context.innermost_span(recorder, self._step, running)
            with recorder.guard(parent):
                if not (parent and is_recorded_by and is_recorded_by(parent)):
                    span = OpenSpan(name, kind, parent, code=code)
                    fields = {"source": source_of(code)} if code else {}
                    recorder.start(span, options, {}, fields, payloads())
                    self.spans[recorder] = span

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __enter__(self) -> None:
        self._outer = context.scope.get()
        if self.spans:
            context.scope.set(context.Scope(self.spans, self._step))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        context.scope.set(self._outer)
        if error is not None:
            self.each(lambda span: context.fail(span, error, self._fields(span), {}))

    def each(self, record: Callable[[OpenSpan], object]) -> None:
        """Record something in each log. A fault in that does not reach the program."""
        for recorder, span in self.spans.items():
            try:
                record(span)
            except Exception as fault:
                recorder.report(fault, span)

    def end(self, payloads: Callable[[OpenSpan], Fields]) -> None:
        def end(span: OpenSpan) -> None:
            paused = {"status": "interrupted"} if span.is_paused else {}
            span.end(self._fields(span) | paused, payloads(span))

        self.each(end)

    def _fields(self, span: OpenSpan) -> Fields:
        return span.run.plain(self.fields) if self.fields else {}
