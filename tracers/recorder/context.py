"""Which tracers apply to the running code, and which span a new one belongs under."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, NamedTuple

from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields, Options
from tracetui.tracers.recorder.span_recorder import SpanRecorder


class BaseTracer:
    """A tracer, as the sources of spans see it."""

    recorder: SpanRecorder
    options: Options


class Scope(NamedTuple):
    """The innermost call that no framework knows of, such as that of a `@traced` function."""

    spans: dict[SpanRecorder, OpenSpan]
    within: Any
    """The framework's step in which it began."""


class Framework:
    """A framework that keeps track of its running step by itself. This one stands for none."""

    def running(self) -> tuple[Any, Iterable[object]]:
        """A key of the running step, and the listeners that it was given, tracers among them."""
        return None, ()

    def span_of(self, step: Any, recorder: SpanRecorder) -> OpenSpan | None:
        return None

    def control_flow(self, span: OpenSpan, error: BaseException) -> tuple[Fields, Fields] | None:
        """The fields and payloads of the span's end, if `error` is a jump and not a failure."""
        return None


framework = Framework()
scope: ContextVar[Scope | None] = ContextVar("tracetui_scope", default=None)
blocks: ContextVar[tuple[BaseTracer, ...]] = ContextVar("tracetui_blocks", default=())
"""The tracers of the `with` blocks around the running code, the innermost last."""
installed: BaseTracer | None = None
launched: Callable[[], BaseTracer | None] = lambda: None  # noqa: E731
"""Gives the tracer of `tracetui run`."""


def innermost_block() -> BaseTracer | None:
    entered = blocks.get()
    return entered[-1] if entered else None


def tracers_by_log(listeners: Iterable[object]) -> dict[SpanRecorder, Options]:
    """The logs that the running code is traced to, given the listeners of its step."""
    logs: dict[SpanRecorder, Options] = {}
    for tracer in (*listeners, innermost_block(), installed, launched()):
        if isinstance(tracer, BaseTracer) and tracer.recorder not in logs:
            logs[tracer.recorder] = strictest(tracer, listeners)
    return logs


def strictest(tracer: BaseTracer, listeners: Iterable[object]) -> Options:
    """The options of `tracer`, with all that is withheld by the others of its log that apply."""
    options = tracer.options
    if tracer.recorder.has_mixed_options:
        for other in (*listeners, *blocks.get(), installed, launched()):
            if isinstance(other, BaseTracer) and other.recorder is tracer.recorder:
                options = options.stricter(other.options)
    return options


def innermost_span(recorder: SpanRecorder, step: Any, span: OpenSpan | None) -> OpenSpan | None:
    """`span`, which is that of the framework's `step`, or else a call that has begun within it."""
    own = scope.get()
    if own and (span is None or own.within == step):
        inner = own.spans.get(recorder)
        if inner and inner.is_live:
            return inner
    return span


def fail(span: OpenSpan, error: BaseException, fields: Fields, payloads: Fields) -> None:
    """End a span that `error` has left."""
    more_fields, more_payloads = framework.control_flow(span, error) or (span.failure(error), {})
    span.end(fields | more_fields, payloads | more_payloads)
