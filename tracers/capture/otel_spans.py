"""The program's own OpenTelemetry spans, copied into the tree. They still go where it sends them.

The SDK's spans are patched. Setting a provider of ours would make the SDK refuse the program's.
"""

import sys
import weakref
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from tracetui.tracers.capture import otel_fields
from tracetui.tracers.capture.patching import guard, patch
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.call import Call
from tracetui.tracers.recorder.context import Place
from tracetui.tracers.recorder.open_span import OpenSpan

_COPY = "_tracetui_copy"
_CALL_KINDS = ("model", "embedding", "request")
_FRAMEWORKS = ("langchain", "langsmith", "openai_agents", "pydantic_ai", "pydantic-ai")
_CALLBACKS = frozenset(
    f"on_{kind}_start" for kind in ("chain", "llm", "chat_model", "tool", "retriever")
)
_current_span: Callable[..., Any]


def hook(sdk: Any) -> None:
    global _current_span
    _current_span = sdk.trace_api.get_current_span
    patch(sdk.Span, "start", _start)
    patch(sdk.Span, "end", _end)


def _position(step: Any) -> tuple[Any, int]:
    """What changes when a span of ours begins or ends around the running code."""
    scope = context.scope.get()
    return step, hash(tuple(scope.spans.values())) if scope else 0


class _Copy:
    """What stands for one OpenTelemetry span in the logs."""

    def __init__(self, span: Any, above: "_Copy | None") -> None:
        self._above, self._position = above, _position(context.framework.running()[0])
        self._span, self._start = weakref.ref(span), span.start_time // 1000
        self._kind = None if _repeats_a_framework(span) else otel_fields.kind_of(span)
        self._calls: list[Call] = []
        self._is_open = True
        self._company: dict[str, int] = {}
        places = context.places(captured=True, may_start_run=False) if self._kind else []
        self._held: list[tuple[Place, int]] = []
        if self._kind in _CALL_KINDS:
            # It is written at its end, and only if no hook of ours has seen the same call.
            self._held = [
                (place, place.parent.children)
                for place in places
                if place.parent and place.parent.kind not in _CALL_KINDS
            ]
        elif places:
            self._write_start(places)

    def span_at(self, place: Place, step: Any, may_start_run: bool) -> OpenSpan | None:
        """The parent of a span of ours that starts at `place` while this one is current."""
        if self._position != _position(step):  # a span of ours has begun within it
            return place.parent
        for call in self._calls:
            if (span := call.spans.get(place.tracer.recorder)) and span.is_live:
                return span
        parent = self._above.span_at(place, step, may_start_run) if self._above else place.parent
        if not (may_start_run and self._may_start_late(place)):
            return parent
        call = self._write_start([place._replace(parent=parent)])
        return call.spans.get(place.tracer.recorder, parent)

    def _may_start_late(self, place: Place) -> bool:
        """Outside a run it is written only when something that starts one comes under it."""
        is_step = self._kind is not None and self._kind not in _CALL_KINDS
        return is_step and self._is_open and place.options.capture and context.is_ambient(place)

    def _write_start(self, places: list[Place]) -> Call:
        name = otel_fields.name_of(self._span(), self._kind, context.records_content(places))
        call = Call(places, name, str(self._kind), {"start": self._start}, dict)
        self._calls.append(call)
        self._company |= {ours.id: _company(ours) for ours in call.spans.values()}
        return call

    def end(self, span: Any) -> None:
        self._is_open = False
        held, self._held = self._held, []
        unseen = [place for place, n in held if place.parent and place.parent.children == n]
        if unseen:
            self._write_start(unseen)
        for call in self._calls:
            call.each(partial(self._end, span))

    def _end(self, span: Any, ours: OpenSpan) -> None:
        is_in_a_call = ours.parent is not None and ours.parent.kind in _CALL_KINDS
        was_alone = _company(ours) == self._company[ours.id] and not is_in_a_call
        ours.end(*otel_fields.ended(span, ours, was_alone))


def _company(span: OpenSpan) -> int:
    """How many spans have started under it or beside it."""
    return span.children + (span.parent.children if span.parent else 0)


def _repeats_a_framework(span: Any) -> bool:
    """Whether another tool made it for a step that we record ourselves, or for a server's I/O."""
    scope = str(getattr(span.instrumentation_scope, "name", ""))
    if scope.endswith(_FRAMEWORKS) or str(span.name).endswith((" http send", " http receive")):
        return True
    frame: FrameType | None = sys._getframe()
    for _ in range(24):
        if frame is None or frame.f_code.co_name in _CALLBACKS:
            return frame is not None
        frame = frame.f_back
    return False


def _parent_at(place: Place, step: Any, may_start_run: bool) -> OpenSpan | None:
    with guard("opentelemetry"):
        if copy := vars(_current_span()).get(_COPY):
            parent: OpenSpan | None = copy.span_at(place, step, may_start_run)
            return parent
    return place.parent


def _start(start: Any) -> Any:
    def wrapper(span: Any, *args: Any, **kwargs: Any) -> Any:
        start(span, *args, **kwargs)
        with guard("opentelemetry"):
            vars(span)[_COPY] = _Copy(span, vars(_current_span()).get(_COPY))
            context.foreign_parent = _parent_at  # only now: many import the SDK and never use it

    return wrapper


def _end(end: Any) -> Any:
    def wrapper(span: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return end(span, *args, **kwargs)
        finally:
            with guard("opentelemetry"):
                if copy := vars(span).get(_COPY):
                    copy.end(span)

    return wrapper
