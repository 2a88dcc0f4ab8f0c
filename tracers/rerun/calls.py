"""The calls that the program is making, heard of through the tracer's own sources of spans."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from msgspec import Struct

from tracetui.tracers.ids import new_id
from tracetui.tracers.masking import Masker
from tracetui.tracers.recorder.open_span import NO_LABELS, OpenSpan
from tracetui.tracers.recorder.options import Fields, Options
from tracetui.tracers.recorder.run_writer import RunWriter
from tracetui.tracers.recorder.span_recorder import SpanRecorder
from tracetui.tracers.rerun.request import Digests, Request, read_request
from tracetui.tracers.serialize.converters import MESSAGE
from tracetui.tracers.serialize.introspect import is_a
from tracetui.tracers.serialize.snapshots import matches, snapshot
from tracetui.tracers.serialize.to_json import Serializer
from tracetui.tracers.signals import reraise_if_from_signal

BARE = Masker(False)
_MESSAGES_KEPT = 20_000
OPTIONS = Options(BARE, content=False, capture=True, meta={})


class Stop(BaseException):
    """Ends a rerun. Retries, fallbacks and error handlers would catch an `Exception`."""


class Pending(Struct, eq=False):
    """A call that has started."""

    span: OpenSpan
    request: Request
    is_raw: bool
    """Whether it is an HTTP request to a model's API."""
    is_async: bool
    owner: Any = None
    """LangChain's model, tool or retriever."""
    number: int = 0
    is_live: bool = False
    answer: Any = None
    """The `Answer`, once it has one."""


inside: ContextVar[Pending | None] = ContextVar("tracetui_live_call", default=None)
"""The live call whose code is running."""


@contextmanager
def running(call: Pending) -> Iterator[None]:
    token = inside.set(call)
    try:
        yield
    finally:
        inside.reset(token)


class Listener(SpanRecorder):
    """A recorder that writes nothing, and keeps the calls that are open."""

    def __init__(
        self,
        on_end: Callable[[Pending, Fields], None],
        on_fault: Callable[[Exception], None],
    ) -> None:
        super().__init__(os.devnull)
        self.open: dict[str, Pending] = {}
        self.on_end = on_end
        self._on_fault = on_fault
        self._run = _Unwritten(self)
        self._is_closed = False
        self._messages: dict[int, tuple[Any, Any]] = {}
        self._digests: Digests = {}

    def start(
        self, span: OpenSpan, options: Options, labels: Fields, fields: Fields, payloads: Fields
    ) -> None:
        parent = span.parent
        span.run, span.id, span.root = self._run, new_id(), parent and (parent.root or parent)
        span.labels = NO_LABELS
        if not span.is_answerable or self._is_closed:
            return
        if len(self._digests) > _MESSAGES_KEPT:
            self._messages, self._digests = {}, {}
        prompt = payloads.get("input")
        if span.kind == "model" and type(prompt) is list:
            plain = self._plain(payloads | {"input": None}) | {
                "input": [*map(self._message, prompt)]
            }
        else:
            plain = self._plain(payloads)
        nodes = tuple(above.name for above in ancestors(span) if above.kind == "node")
        started = fields | plain | {"kind": span.kind, "name": span.name}
        request = read_request(started, nodes[::-1], self._digests)
        is_raw = "provider" in fields and not span.is_claimable
        self.open[span.id] = Pending(span, request, is_raw, is_in_a_loop())

    def _plain(self, payloads: Fields) -> Fields:
        plain: Fields = Serializer(BARE).payload(payloads)
        return plain

    def _message(self, message: Any) -> Any:
        """Each prompt repeats the history, so a message is converted again only if it changes."""
        if not is_a(message, MESSAGE):
            return Serializer(BARE).payload(message)
        known = self._messages.get(id(message))
        if known is None or not matches(known[0], message):
            known = self._messages[id(message)] = (
                snapshot(message),
                Serializer(BARE).payload(message),
            )
        return known[1]

    def report(self, fault: Exception, span: OpenSpan | None = None) -> None:
        reraise_if_from_signal(fault)
        if not self._is_closed:
            self._on_fault(fault)

    def close(self) -> None:
        """A call that a stop has left open would keep this listener in the program's context."""
        self._is_closed = True
        while self.open:
            self.open.popitem()[1].span.is_open = False


class _Unwritten(RunWriter):
    def __init__(self, listener: Listener) -> None:
        super().__init__(listener.log, OPTIONS)
        self._listener = listener

    def end(self, span: str, fields: Fields, payloads: Fields, in_passing: bool = False) -> None:
        if call := self._listener.open.pop(span, None):
            self._listener.on_end(call, payloads)

    def _write(self, event: Fields, payloads: Fields, in_passing: bool = False) -> bytes:
        return b""


def ancestors(span: OpenSpan) -> Iterator[OpenSpan]:
    above = span.parent
    while above:
        yield above
        above = above.parent


def is_in_a_loop() -> bool:
    asyncio = sys.modules.get("asyncio")
    return bool(asyncio and asyncio._get_running_loop())
