"""Which tracers apply to the running code, and which span a new one belongs under."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from tracetui.tracers.recorder import notes
from tracetui.tracers.recorder.block_var import BlockVar
from tracetui.tracers.recorder.hangs import write_stacks
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields, Options
from tracetui.tracers.recorder.span_recorder import SpanRecorder
from tracetui.tracers.source_code import digest_of


class BaseTracer:
    """A tracer, as the sources of spans see it."""

    recorder: SpanRecorder
    options: Options


class Place(NamedTuple):
    """Where a new span belongs in one log."""

    tracer: BaseTracer
    options: Options
    parent: OpenSpan | None

    def takes(self, captured: bool, may_start_run: bool) -> bool:
        if self.parent is None:
            return may_start_run and (self.options.capture or not captured)
        return not captured or (self.options.capture and self.parent.run.options.capture)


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

    def position(self, span: OpenSpan) -> list[int]:
        """What tells a call from an equal one in a parallel branch."""
        return []

    def watch_task(self) -> Callable[[], Fields] | None:
        """See `OpenSpan.effects`."""
        return None


class Answerer(BaseTracer):
    """A rerun. It hears of each call as a tracer does, and writes nothing."""

    def stand_in(self, spans: dict[SpanRecorder, OpenSpan], function: Any, wrap: Any) -> Any:
        """See `Call.target`."""
        raise NotImplementedError

    def reach(self, function: Any) -> None:
        """Get between a `@traceable` function and LangSmith's wrapper of it."""
        raise NotImplementedError


framework = Framework()
scope: BlockVar[Scope | None] = BlockVar("tracetui_scope", None)
blocks: BlockVar[tuple[BaseTracer, ...]] = BlockVar("tracetui_blocks", ())
"""The tracers of the `with` blocks around the running code, the innermost last."""
followed: ContextVar[Sequence[Place]] = ContextVar("tracetui_followed", default=())
"""In a plain thread: where the code stood that handed it its work."""
foreign_parent: Callable[[Place, Any, bool], OpenSpan | None] | None = None
"""Given a place, the framework's step there, and whether a run may start: the span of another
tracing library that has begun within that place, or else the place's own parent."""
installed: BaseTracer | None = None
answerer: Answerer | None = None
launched: Callable[[bool], BaseTracer | None] = lambda _: None  # noqa: E731
"""Gives the tracer of `tracetui run`; if told to, it first makes it."""


def innermost_block() -> BaseTracer | None:
    entered = blocks.get()
    return entered[-1] if entered else None


def places(*, captured: bool = False, may_start_run: bool = True) -> list[Place]:
    """Where a span that starts now belongs, in each log that the running code is traced to.

    What is `captured` is left out of the logs that have `capture=False`.
    """
    step, listeners = framework.running()
    if step is None and not may_start_run and not may_have_inner_span():
        return []
    found: dict[SpanRecorder, Place] = {}
    given = (innermost_block(), installed, launched(may_start_run), answerer, *followed_tracers())
    for tracer in (*listeners, *given):
        if isinstance(tracer, BaseTracer) and (recorder := tracer.recorder) not in found:
            options = strictest(tracer, listeners)
            parent = innermost_span(recorder, step, framework.span_of(step, recorder))
            if foreign_parent is not None:
                parent = foreign_parent(Place(tracer, options, parent), step, may_start_run)
            found[recorder] = Place(tracer, options, parent)
    return [place for place in found.values() if place.takes(captured, may_start_run)]


def is_ambient(place: Place) -> bool:
    """Whether its log takes all that this code does, and not only the calls that were given it."""
    tracers = (innermost_block(), installed, launched(False), answerer)
    return any(tracer and tracer.recorder is place.tracer.recorder for tracer in tracers)


def followed_tracers() -> list[BaseTracer]:
    """The tracers of the run that handed work to this thread, for as long as that run lasts."""
    return [tracer for tracer, _, parent in followed.get() if parent and parent.is_live]


def records_content(places: Iterable[Place]) -> bool:
    return all(
        options.content and (parent is None or parent.run.options.content)
        for _, options, parent in places
    )


def strictest(tracer: BaseTracer, listeners: Iterable[object]) -> Options:
    """The options of `tracer`, with all that is withheld by the others of its log that apply."""
    options = tracer.options
    if tracer.recorder.has_mixed_options:
        handed = [each.tracer for each in followed.get()]  # also once their run has ended
        for other in (*listeners, *blocks.get(), installed, launched(False), *handed):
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


def may_have_inner_span() -> bool:
    """False if the framework's own idea of a new step's parent is right."""
    return foreign_parent is not None or scope.get() is not None


def make_answerable(span: OpenSpan, fields: Fields, payloads: Fields, unlisted: Fields) -> None:
    """Add `rerun_match` to a call's start. `unlisted` has the parameters that its log omits."""
    span.is_answerable = True
    match: Fields = {}
    if span.parent and (position := framework.position(span)):
        match["task"] = position
    if span.code:
        match["code"] = digest_of(span.code)
    if span.kind != "model":
        span.effects = framework.watch_task()
    if unlisted:
        payloads["rerun_match"] = match | {"unlisted": notes.digests(unlisted)}
    else:
        fields["rerun_match"] = match  # which has nothing to mask, so this is quicker


def fail(span: OpenSpan, error: BaseException, fields: Fields, payloads: Fields) -> None:
    """End a span that `error` has left."""
    if isinstance(error, KeyboardInterrupt | SystemExit):
        write_stacks(span.root or span, span)
    more_fields, more_payloads = framework.control_flow(span, error) or (span.failure(error), {})
    if span.is_answerable:
        is_failure = more_fields.get("status") == "error"
        noted = notes.of_error(error) if is_failure else more_payloads.get("rerun_notes", {})
        more_payloads["rerun_notes"] = noted | span.effects() if span.effects else noted
    span.end(fields | more_fields, payloads | more_payloads)
