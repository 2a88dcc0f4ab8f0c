"""LangChain's run ids, and the spans that they stand for."""

import weakref
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any

from tracetui.tracers.langchain.model_call import ModelCall
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.span_recorder import SpanRecorder

_ENDED_KEPT = 512
_CHILDLESS = ("router", "model")
# Tells apart calls that run at the same time under one run id.
_last_root: ContextVar[str | None] = ContextVar("tracetui_root", default=None)


@dataclass(slots=True, eq=False, repr=False)
class Step(OpenSpan):
    """The span of a LangChain run. Most of these attributes stay at their defaults."""

    key: Any = None
    sent: Any = None
    """The metadata of its start. Given the tracer twice, the same object comes again."""
    namespace: str | None = None
    """LangGraph's name for the visit to a node that it is, or is within."""
    table: "RunTable | None" = None
    is_claimable: bool = True
    copies: int = 1
    tokens_seen: int = 0
    twin: "Step | None" = None
    """An earlier call that is still running under the same run id."""
    id_watch: Any = None

    frame: FrameType | None = None
    graph: object = None
    """The compiled graph that it runs, or is a node of."""
    visit: Any = None
    superstep: Any = None
    attempts: dict[str, int] | None = None
    model_call: ModelCall | None = None

    def release(self) -> None:
        OpenSpan.release(self)
        self.sent = self.visit = self.graph = None
        if self.kind != "node":
            self.frame = self.attempts = self.id_watch = None
            self.model_call = self.model_call if self.is_open else None
        if self.table:
            with self.run.log.lock:
                self.table.remove(self)


def step_at(span: OpenSpan | None) -> Step | None:
    """`span`, or the nearest above it, that is LangChain's."""
    while span is not None and type(span) is not Step:
        span = span.parent
    return span


def key_of(run_id: Any) -> Any:
    """A UUID hashes in Python, and its number in C."""
    return getattr(run_id, "int", run_id)


class RunTable:
    """The steps of one log."""

    def __init__(self) -> None:
        self.open: dict[Any, Step] = {}
        # Work that a step left behind can send events after it has ended, or after its run has.
        self._ended: dict[Any, Step] = {}
        self._ended_before: dict[Any, Step] = {}

    def find(self, key: Any) -> Step | None:
        """The step of a run, unless both it and its root have ended."""
        step = self.open.get(key)
        if step is None:
            step = self._ended.get(key) or self._ended_before.get(key)
            return step if step and step.is_live else None
        twin = step.twin
        while twin and twin.id != _last_root.get():
            twin = twin.twin
        return twin or step

    def count_repeat(self, key: Any, metadata: Any) -> bool:
        """Whether a start with this very metadata is that of an open step."""
        step = self.open.get(key)
        while step and step.sent is not metadata:
            step = step.twin
        if step:
            step.copies += 1
        return step is not None

    def add(self, step: Step) -> None:
        if step.root is None:
            _last_root.set(step.id)
        if self.open.setdefault(step.key, step) is not step:
            with step.run.log.lock:
                step.twin = self.open.get(step.key)
                self.open[step.key] = step

    def remove(self, step: Step) -> None:
        newer = self.open.get(step.key)
        if newer is not step:
            while newer and newer.twin is not step:
                newer = newer.twin
            if newer:
                newer.twin = step.twin
        elif step.twin:
            self.open[step.key] = step.twin
        else:
            del self.open[step.key]
        if step.is_open or step.kind not in _CHILDLESS:
            if len(self._ended) >= _ENDED_KEPT:
                self._ended_before, self._ended = self._ended, {}
            self._ended[step.key] = step


_tables: weakref.WeakKeyDictionary[SpanRecorder, RunTable] = weakref.WeakKeyDictionary()


def table_of(recorder: SpanRecorder) -> RunTable:
    return _tables.get(recorder) or _tables.setdefault(recorder, RunTable())
