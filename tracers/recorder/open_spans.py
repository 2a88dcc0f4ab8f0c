"""The spans that are open in one log, and which of them a new span belongs under."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType, FrameType
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.runnables.config import var_child_runnable_config
from msgspec import Struct

from tracetui.tracers.recorder.logfile import LogFile
from tracetui.tracers.recorder.options import Options
from tracetui.tracers.recorder.pipe import LogPipe
from tracetui.tracers.recorder.run_writer import Fields, RunWriter
from tracetui.tracers.recorder.token_stream import TokenStream

_ENDED_KEPT = 512
_CHILDLESS = ("router", "model")
_NO_LABELS: Fields = {}


class OpenSpan(Struct, eq=False):
    """A span that has started. Most of these attributes stay at their defaults."""

    name: str
    kind: str
    run: RunWriter
    labels: Fields
    """The user's metadata and tags, with those of its ancestors."""
    namespace: str | None = None
    """LangGraph's name for the visit to a node that it is, or is within."""
    parent: "OpenSpan | None" = None
    root: "OpenSpan | None" = None
    """None on the root itself."""
    id: str = ""
    is_open: bool = True

    key: Any = None
    """LangChain's run id."""
    sent: Any = None
    """The metadata of its start. Given the tracer twice, the same object comes again."""
    copies: int = 1
    tokens_seen: int = 0
    twin: "OpenSpan | None" = None
    """An earlier call that is still running under the same run id."""

    code: CodeType | None = None
    is_claimed: bool = False
    """Whether a `@traced` function has found that this span is its own."""
    frame: FrameType | None = None
    visit: Any = None
    step: Any = None
    attempts: dict[str, int] | None = None
    child_errors: tuple[int, ...] = ()
    is_paused: bool = False
    """On a root: whether a step in it has paused, and no graph has run to its end since."""
    model: str | None = None
    stream: TokenStream | None = None
    watch: Any = None


class Scope(NamedTuple):
    """The `@traced` call that is running: its span in each log, and the LangChain run around it."""

    spans: "dict[SpanRecorder, OpenSpan]"
    within: Any


scope: ContextVar[Scope | None] = ContextVar("tracetui_scope", default=None)
# Tells apart calls that run at the same time under one run id.
_last_root: ContextVar[str | None] = ContextVar("tracetui_root", default=None)


def key_of(run_id: Any) -> Any:
    """A UUID hashes in Python, and its number in C."""
    return getattr(run_id, "int", run_id)


def surrounding_callbacks() -> Any:
    """The callbacks of the runnable whose code is running, if any is."""
    config = var_child_runnable_config.get()
    return config.get("callbacks") if config else None


class SpanRecorder:
    def __init__(self, path: str) -> None:
        self.file = (
            LogPipe(path) if os.path.exists(path) and not os.path.isfile(path) else LogFile(path)
        )
        self.open: dict[Any, OpenSpan] = {}
        # Work that a span left behind can send events after it has ended, or after its run has.
        self._ended: dict[Any, OpenSpan] = {}
        self._ended_before: dict[Any, OpenSpan] = {}

    def report(self, fault: Exception) -> None:
        """Take a fault of the tracer's own, which must not reach the program."""
        self.file.warn(f"an event was lost to {type(fault).__name__}")

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as fault:
            self.report(fault)

    def find(self, key: Any) -> OpenSpan | None:
        """The span of a LangChain run, unless both it and its root have ended."""
        span = self.open.get(key)
        if span is None:
            span = self._ended.get(key) or self._ended_before.get(key)
            return span if span and (span.is_open or (span.root or span).is_open) else None
        twin = span.twin
        while twin and twin.id != _last_root.get():
            twin = twin.twin
        return twin or span

    def parent_for(self, key: Any) -> OpenSpan | None:
        """The parent of a span that starts now, and that LangChain puts under the run `key`."""
        span = self.open.get(key)
        if span is None or span.twin:
            span = self.find(key)
        if span is None:  # a fresh list of callbacks, or another tracer's span, broke the link
            key = key_of(getattr(surrounding_callbacks(), "parent_run_id", None))
            span = self.find(key)
        traced = scope.get()
        if traced and (span is None or traced.within == key):
            function = traced.spans.get(self)
            if function and (function.is_open or (function.root or function).is_open):
                return function
        return span

    def start(
        self,
        parent: OpenSpan | None,
        options: Options,
        name: str,
        kind: str,
        labels: Fields,
        fields: Fields,
        payloads: Fields,
    ) -> OpenSpan:
        """`labels` are those that it adds to its parent's."""
        if parent is None:
            run = RunWriter(self.file, options)
            span = OpenSpan(name, kind, run, labels)
            fields["meta"] = options.meta | run.plain(labels)
            fields |= run.asked(payloads.get("input"))
            span.id = run.start(None, name, kind, fields, payloads)
            _last_root.set(span.id)
            return span
        run = parent.run
        span = OpenSpan(
            name, kind, run, parent.labels, parent.namespace, parent, parent.root or parent
        )
        if labels:
            span.labels = parent.labels | labels
            fields["meta"] = run.plain(labels)
        span.id = run.start(parent.id, name, kind, fields, payloads)
        return span

    def register(self, span: OpenSpan, run_id: Any, sent: Any) -> None:
        """Make `span` the one that LangChain's events for `run_id` mean."""
        span.key = key = key_of(run_id)
        span.sent = sent
        if self.open.setdefault(key, span) is not span:
            with self.file.lock:
                span.twin = self.open.get(key)
                self.open[key] = span
        if span.root is None and span.kind != "graph" and type(run_id) is UUID:
            # A cancelled model, tool or retriever may send no end, but it lets go of its id.
            span.watch = weakref.ref(run_id, lambda _: self._abandon(span))

    def _abandon(self, span: OpenSpan) -> None:
        with self.guard():
            self.end(span, {"status": "cancelled"}, {})

    def end(self, span: OpenSpan, fields: Fields, payloads: Fields) -> None:
        span.is_open = False
        try:
            if span.stream:
                span.stream.close()
            span.run.end(span.id, fields, payloads)
        finally:
            self._retire(span)
            if span.root is None:
                self._retire_all_under(span)
            if span.root is None or not span.root.is_open:
                span.run.release()

    def _retire_all_under(self, root: OpenSpan) -> None:
        for span in list(self.open.values()):
            if span.root is root:
                self._retire(span)

    def _retire(self, span: OpenSpan) -> None:
        """Take a span off the open ones, and let go of the program's objects."""
        span.sent = span.frame = span.visit = span.attempts = span.watch = None
        span.labels = _NO_LABELS
        if not span.is_open:
            span.stream = None
        if span.key is None:
            return
        with self.file.lock:
            newer = self.open.get(span.key)
            if newer is span and span.twin:
                self.open[span.key] = span.twin
            elif newer is span:
                del self.open[span.key]
            else:
                while newer and newer.twin is not span:
                    newer = newer.twin
                if newer:
                    newer.twin = span.twin
            if span.kind in _CHILDLESS and not span.is_open:
                return
            if len(self._ended) >= _ENDED_KEPT:
                self._ended_before, self._ended = self._ended, {}
            self._ended[span.key] = span


_recorders: weakref.WeakValueDictionary[str, SpanRecorder] = weakref.WeakValueDictionary()


def recorder_at(path: str) -> SpanRecorder:
    """The one tree that all of this process's tracers of a log share."""
    return _recorders.get(path) or _recorders.setdefault(path, SpanRecorder(path))
