"""A function whose calls are recorded: its name, its code, and its arguments by name."""

import inspect
from collections.abc import Callable
from typing import Any

from tracetui.spans.genai.coerce import filled
from tracetui.spans.genai.requests import read_request
from tracetui.tracers.masking import Masker
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.call import Call
from tracetui.tracers.recorder.notes import ANSWERED
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.serialize.to_json import Serializer
from tracetui.tracers.source_code import code_of, source_of

_CONFIG_KEYS = frozenset(
    ["tags", "metadata", "callbacks", "run_name", "run_id", "max_concurrency", "recursion_limit"]
)


class TracedFunction:
    def __init__(self, function: Any, name: str | None, kind: str) -> None:
        self.own_name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.name, self.kind, self.code = name or self.own_name, kind, code_of(function)
        self._fields = {"source": source_of(self.code)} if self.code else {}
        try:
            self.signature = inspect.signature(function)
        except (TypeError, ValueError):
            self.signature = inspect.signature(lambda *args, **kwargs: None)

    def begin(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        return self.begin_at(context.places(), lambda: self.arguments(args, kwargs), {})

    def begin_at(
        self, places: list[context.Place], arguments: Callable[[], Any], labels: Fields
    ) -> Call:
        unclaimed = [place for place in places if not self._claim(place.parent)]
        read = _request if self.kind == "model" else _input
        return Call(
            unclaimed,
            self.name,
            self.kind,
            self._fields,
            lambda: read(arguments()),
            labels,
            self.code,
            {} if self.kind in ANSWERED else None,
        )

    def _claim(self, span: OpenSpan | None) -> bool:
        """Whether `span` is a framework's own for this very call."""
        if span is None or not span.is_claimable:
            return False
        if self.kind in ANSWERED and span.kind not in ANSWERED:  # a node that is to be answered
            return False
        is_mine = span.code is self.code if span.code else span.name == self.own_name
        span.is_claimable = not is_mine
        return is_mine

    def arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            given = self.signature.bind(*args, **kwargs).arguments
        except TypeError:
            return {"args": args, **kwargs}
        arguments = {}
        for name, value in given.items():
            if self.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                arguments.update(value)
            elif name not in ("self", "cls") and not _is_plumbing(value):
                arguments[name] = value
        return arguments


def _is_plumbing(value: Any) -> bool:
    """A config or a runtime, which hold the whole machinery of a graph."""
    if type(value) is dict:
        return "configurable" in value or ("callbacks" in value and value.keys() <= _CONFIG_KEYS)
    return type(value).__name__ in ("Runtime", "ToolRuntime")


def _input(arguments: Any) -> Fields:
    return {"input": arguments}


def _request(arguments: Any) -> Fields:
    """A model that takes `messages` has them as its input, and its other arguments beside them."""
    if type(arguments) is not dict or "messages" not in arguments:
        return {"input": arguments}
    request = read_request(Serializer(Masker(False)).payload(arguments))
    if request is None:
        return {"input": arguments}
    tools = [tool.to_log() for tool in request.tools]
    payloads = {"params": request.params, "tools": tools}
    return {"input": [message.to_log() for message in request.messages]} | filled(payloads)
