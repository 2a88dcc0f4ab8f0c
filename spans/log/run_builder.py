"""Records into a run. They may come in any order, twice, or without their parents."""

from bisect import bisect_right, insort
from itertools import compress
from operator import attrgetter, is_not
from typing import Any, assert_never
from zlib import crc32

from msgspec.structs import astuple

from tracetui.spans.log.gaps import NO_START, Gaps
from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import (
    CALL_KINDS,
    FIELDS,
    LogRecord,
    Record,
    Span,
    Status,
    Token,
    default_status,
    provider_in,
)
from tracetui.spans.model.writer_process import open_status

_by_start = attrgetter("start")
_COUNT = len(FIELDS)
_NEVER_MERGED = {"trace", "id", "parent", "start"}
_OF_THE_RUN = ("project", "git_commit", "versions")
_UNSET = astuple(Record())
_ATTRIBUTES = [field.attribute for field in FIELDS]


class RunBuilder:
    """Call `add` for each record, then `settle` before the run is looked at; repeat while live."""

    def __init__(self, trace: str) -> None:
        self.run = Run(trace)
        self.values = Values()
        self._orphans: dict[str, list[Span]] = {}  # by the parent that they wait for
        self._early: dict[str, list[Record]] = {}  # events that wait for their span's start
        self._gaps = Gaps(self.values)
        self._open: dict[str, Span] = {}
        self._open_status: Status = "running"
        self._twins: dict[str, int] = {}
        self._from_root: dict[str, Any] = {}
        self._changed = self._reshaped = False
        self._has_events = self._has_foreign_graph = False
        self._marked = 0  # the version of the run whose graphs were last worked out

    def add(self, record: Record) -> None:
        self._changed = True
        latest = record.end or record.time or record.start
        if latest and latest > self.run.last_event:
            self.run.last_event = latest
        if record.asked or record.writer:
            self._describe_run(record)
        match record.event:
            case None:
                self._add_whole(record)
                return
            case "start":
                self._add_start(record)
            case "update" | "token" | "log" | "end":
                self._apply(record)
            case "value":
                self.values.add(record.ref or "", record.value, record.join)
            case "loss":
                self._gaps.losses.append(record)
            case _:
                assert_never(record.event)
        self._has_events = True

    def settle(self, *, whole: bool) -> None:
        """Give open spans their status. `whole` says that no earlier line is still to come."""
        run = self.run
        if whole and self._has_events:
            self._stand_in_for_starts()
            self._changed |= self._gaps.mark(run)
        if self._open:
            self._set_open_status()
        if self._changed:
            run.touch(reshaped=self._reshaped)
        if whole and self._has_foreign_graph and self._marked != run.version:
            from tracetui.spans.importers.normalize import graph_structure  # slow to import

            graph_structure.mark_graphs(run)
            run.touch(reshaped=False)
            self._marked = run.version
        self._changed = self._reshaped = False

    def _stand_in_for_starts(self) -> None:
        for span_id, records in list(self._early.items()):
            times = [time for record in records if (time := record.end or record.time)]
            start = min(times, default=self.run.last_event)
            self._add_start(Record(event="start", id=span_id, name=NO_START, start=start))

    def _set_open_status(self) -> None:
        root = self.run.root
        has_ended = root.end is not None and root.parent is None and root.name != NO_START
        status = "cancelled" if has_ended else open_status(self.run.writer)
        if status != self._open_status or (self._changed and status != "running"):
            self._open_status, self._changed = status, True
            for span in self._open.values():
                span.status = status

    def _describe_run(self, record: Record) -> None:
        run = self.run
        run.writer = record.writer or run.writer
        is_of_root = record.v or record.writer or not (record.event or record.parent)
        if is_of_root and record.asked and (record.event != "start" or not run.asked):
            run.asked = record.asked

    def _add_start(self, record: Record) -> None:
        span_id = record.id or ""
        if (known := self.run.by_id.get(span_id)) is None:
            span = self._open[span_id] = self._new_span(span_id, record)
            span.status = "running"
            self._inherit_meta(span)
            self._link(span)
        elif known.name == NO_START:
            self._replace_stand_in(known, record)

    def _add_whole(self, record: Record) -> None:
        span_id = record.id or self._twin(
            f"{crc32(ascii((record.name, record.start)).encode()):08x}"
        )
        if (known := self.run.by_id.get(span_id)) is not None:
            if known.name == NO_START:
                return self._replace_stand_in(known, record)
            if (known.name, known.start) == (record.name, record.start):
                return self._repeat(known, record)
            span_id = self._twin(span_id, first=2)  # another span, with a borrowed id
        span = self._new_span(span_id, record)
        span.status = record.status or default_status(record.error, record.end)
        _keep_in_order(span)
        if record.meta and "langgraph_node" in record.meta:
            self._has_foreign_graph = True
        return self._link(span)

    def _new_span(self, span_id: str, record: Record) -> Span:
        span = self.run.by_id[span_id] = Span(*astuple(record)[:_COUNT])  # both begin with FIELDS
        span.trace, span.id, span.kind = self.run.trace, span_id, record.kind or "function"
        span.parent = record.parent or None
        if record.event:
            span.values = self.values
        if span.raw_params and span.kind in CALL_KINDS and span.provider is None:
            span.provider = provider_in(span.params)
        return span

    def _replace_stand_in(self, span: Span, record: Record) -> None:
        del self.run.tops[span.id]
        span.name, span.start = record.name or "", record.start or 0
        span.parent, span.kind = record.parent or None, record.kind or span.kind
        self._merge(span, record, overwrite=False)
        self._link(span)

    def _inherit_meta(self, span: Span) -> None:
        """A start event has only the metadata that it adds to its parent's."""
        parent = self.run.parent(span)
        if not span.parent:
            own = span.meta or {}
            self._from_root = {key: own[key] for key in own if key not in _OF_THE_RUN}
        elif parent and (inherited := parent.meta if parent.parent else self._from_root):
            span.meta = inherited | span.meta if span.meta else inherited

    def _twin(self, span_id: str, first: int = 1) -> str:
        number = self._twins[span_id] = self._twins.get(span_id, first - 1) + 1
        return span_id if number == 1 else f"{span_id}~{number}"

    def _repeat(self, span: Span, record: Record) -> None:
        """The same span on a second line: the one that ends later knows more."""
        later = (record.end or 0) >= (span.end or 0)
        self._merge(span, record, overwrite=later)
        if later:
            span.status = record.status or default_status(span.error, span.end)
            _keep_in_order(span)

    def _apply(self, record: Record) -> None:
        """Add an event to its span, or keep it until that starts."""
        span = self.run.by_id.get(record.id or "")
        if span is None:
            self._early.setdefault(record.id or "", []).append(record)
        elif record.event == "token":
            _add_token(span, Token(record.time or 0, record.text or "", record.part))
        elif record.event == "log":
            _add_log(span, record)
        elif record.end is None or record.end < (span.end or 0):
            self._merge(span, record, overwrite=record.end is None)
        else:
            self._merge(span, record, overwrite=True)
            span.status = record.status or default_status(record.error, record.end)
            self._open.pop(span.id, None)
            _keep_in_order(span)

    def _merge(self, span: Span, record: Record, *, overwrite: bool) -> None:
        for name in compress(_ATTRIBUTES, map(is_not, astuple(record), _UNSET)):
            if name in _NEVER_MERGED:
                continue
            value = getattr(record, name)
            if name == "meta" and span.meta:
                span.meta = span.meta | value if overwrite else value | span.meta
            elif overwrite or not getattr(span, name):
                setattr(span, name, value)

    def _link(self, span: Span) -> None:
        """Put a new span in the tree, over the children and with the events that waited for it."""
        self._reshaped = True
        if span.id in self._orphans or span.children or span.parent == span.id:
            self._adopt_orphans(span)
        parent = self.run.by_id.get(span.parent) if span.parent else None
        if parent is None:
            self.run.tops[span.id] = span
            if span.parent:
                self._orphans.setdefault(span.parent, []).append(span)
        elif not isinstance(siblings := parent.children, list):
            parent.children = [span]
        elif siblings[-1].start <= span.start:
            siblings.append(span)
        else:
            insort(siblings, span, key=_by_start)
        if self._early:
            for early in self._early.pop(span.id, ()):
                self._apply(early)

    def _adopt_orphans(self, span: Span) -> None:
        """A cycle of parents is broken where it would close."""
        run = self.run
        if waiting := self._orphans.pop(span.id, None):
            span.children = sorted(waiting, key=_by_start)
            for child in waiting:
                del run.tops[child.id]
        if span.parent in run.by_id and span in run.ancestors(span):
            span.parent = f"{span.parent} (in a cycle)"


def _add_token(span: Span, token: Token) -> None:
    if not isinstance(span.tokens, list):
        span.tokens = []
    if token not in span.tokens[-1:]:
        insort(span.tokens, token, key=attrgetter("time"))
    span.first_token = min(token.time, span.first_token or token.time)


def _add_log(span: Span, record: Record) -> None:
    logged = LogRecord(
        time=record.time or 0,
        level=record.level or "",
        logger=record.logger,
        text=record.text,
        traceback=record.traceback,
    )
    logs = span.logs = span.logs or []
    place = bisect_right(logs, logged.time, key=attrgetter("time"))
    if not place or logs[place - 1] != logged:
        logs.insert(place, logged)


def _keep_in_order(span: Span) -> None:
    if span.end is not None and span.end < span.start:
        span.meta = (span.meta or {}) | {"end_before_start": span.end}
        span.end = span.start
