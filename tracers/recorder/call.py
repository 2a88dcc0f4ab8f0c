"""A call that no framework reports, recorded in each log that the running code is traced to."""

from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any, Self, TypeVar, get_args

from tracetui.spans.genai.replies import read_reply
from tracetui.spans.model.span import Kind
from tracetui.tracers.recorder import context, notes
from tracetui.tracers.recorder.open_span import NO_LABELS, OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.recorder.span_recorder import SpanRecorder
from tracetui.tracers.serialize.introspect import class_attribute, class_name

T = TypeVar("T")
_OF_A_STREAM = ("__next__", "__anext__", "__aiter__", "__enter__", "__aenter__")


def check_kind(kind: str) -> None:
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}, not {kind!r}")


class Call:
    """Within `with`, new spans start under it, and an exception ends it. Untraced, it is false."""

    def __init__(
        self,
        places: Iterable[context.Place],
        name: str,
        kind: str,
        fields: Fields,
        payloads: Callable[[], Fields],
        labels: Fields = NO_LABELS,
        code: CodeType | None = None,
        unlisted: Fields | None = None,
    ) -> None:
        """Start it. `fields` are plain, and masked but for names.

        A call that a rerun can answer has `unlisted`: the parameters that its log leaves out.
        """
        self.spans: dict[SpanRecorder, OpenSpan] = {}
        self.fields: Fields = {}
        """What its end will say besides, however it ends. The recorder masks them."""
        self.hidden: str | None = None
        """What its result is called, if the output that is recorded will be another."""
        for tracer, options, parent in places:
            try:
                span = OpenSpan(name, kind, parent, code=code)
                own_fields, own_payloads = fields.copy(), payloads().copy()
                if unlisted is not None:
                    context.make_answerable(span, own_fields, own_payloads, unlisted)
                tracer.recorder.start(span, options, labels, own_fields, own_payloads)
                self.spans[tracer.recorder] = span
            except Exception as fault:
                tracer.recorder.report(fault, parent)

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __enter__(self) -> None:
        self._outer = context.scope.get()
        if self.spans:
            context.scope.set(context.Scope(self.spans, context.framework.running()[0]))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        context.scope.set(self._outer)
        if error is not None:
            self.fail(error)

    def target(self, function: T, wrap: Callable[[Any, bool], Any] | None = None) -> T:
        """What to call: `function`, or in a rerun something that may answer in its place.

        `wrap` makes the function's result of a recorded output, and of whether that is a failure.
        """
        answerer = context.answerer
        return function if answerer is None else answerer.stand_in(self.spans, function, wrap)

    def wrapping_tools(self) -> Self:
        """Mark it as an agent whose function tools all go through `target`."""
        for span in self.spans.values():
            span.wraps_tools = True
        return self

    def fail(self, error: BaseException) -> None:
        self.each(lambda span: context.fail(span, error, self._fields(span), {}))

    def each(self, record: Callable[[OpenSpan], object]) -> None:
        """Record something in each log. A fault in that does not reach the program."""
        for recorder, span in self.spans.items():
            try:
                if span.is_open:
                    record(span)
            except Exception as fault:
                recorder.report(fault, span)

    def end(self, payloads: Callable[[OpenSpan], Fields]) -> None:
        def end(span: OpenSpan) -> None:
            ended_with = payloads(span)
            paused = {"status": "interrupted"} if span.is_paused else {}
            span.end(self._fields(span) | paused, ended_with)

        self.each(end)

    def returned(self, result: T) -> T:
        """End it with this output. That of a model may be a provider's reply, which says more."""
        self.end(lambda span: self._output(span, result))
        return result

    def _output(self, span: OpenSpan, result: Any) -> Fields:
        output = self._reply(span, result) if span.kind == "model" else result
        if not (span.is_answerable and span.run.options.content):
            return {"output": output}
        noted = {"lost": self.hidden} if self.hidden else notes.of_value(result, span)
        if output is not result and "lost" not in noted:
            noted["document"] = notes.without_repeats(span.run.plain(result), output)
        return notes.ended(span, output, noted)

    def _reply(self, span: OpenSpan, result: Any) -> Any:
        if any(class_attribute(type(result), name) for name in _OF_A_STREAM):
            self.hidden = "a stream"  # its attributes are a connection's, and the reply is to come
            return f"<{class_name(type(result))}>"
        reply = read_reply(span.run.plain(result))
        self.fields |= reply.outcome.to_log(None)
        return reply.message.to_log() if reply.is_wrapped or reply.outcome.usage else result

    def _fields(self, span: OpenSpan) -> Fields:
        return span.run.plain(self.fields) if self.fields else {}
