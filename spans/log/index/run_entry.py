"""What the index keeps of one run: counts that merge in any order, and where its lines are."""

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from itertools import pairwise
from operator import xor
from struct import Struct as Layout
from struct import pack
from typing import Any, assert_never

from msgspec import Struct

from tracetui.spans.log.index.bill import Bill
from tracetui.spans.log.index.headers import LineHeader
from tracetui.spans.model.model_calls import call_keys
from tracetui.spans.model.run import Summary
from tracetui.spans.model.span import Status, Writer, default_status
from tracetui.spans.model.timestamps import latest_of, to_micros
from tracetui.spans.model.usage import Usage, total_usage
from tracetui.spans.model.writer_process import open_status

NO_SPAN = -1
"""The start of a run of which only values or tokens have been seen. It is not listed."""

_EXTENT, _CALL = Layout("2q"), Layout("3q")
_ADDITIVE: tuple[str, ...] = (
    "size",
    "roots",
    "spans",
    "starts",
    "errors",
    "tool_calls",
    "value_events",
)
_ADDITIVE += ("extents", "ids", "parents", "models", "ended", "ended_with_usage", "calls")
_NO_PARENT = {None, ""}


def _hashes(ids: Collection[object]) -> bytes:
    return pack(f"{len(ids)}q", *map(hash, ids))


def _distinct(hashes: bytearray) -> set[int]:
    return set(memoryview(bytes(hashes)).cast("q").tolist())


class RunEntry(Struct, array_like=True, gc=False):
    """Counting lines gives a run's summary unless the run is odd in some way: see `is_exact`."""

    start: int = NO_SPAN
    """The root's, or until that is seen, that of some other span."""
    name: str = ""
    size: int = 0
    """Bytes in the run's lines."""
    roots: int = 0
    root_line: tuple[int, int] | None = None
    has_ended: bool = False
    """Whether its root has an end."""
    latest: int = 0
    """When its last span ended."""
    status: Status | None = None
    thread: str | None = None
    asked: str | None = None
    writer: Writer | None = None
    spans: int = 0
    starts: int = 0
    errors: int = 0
    tool_calls: int = 0
    usage: Usage | None = None
    refs: int = 0
    """The hashes of its shared values' refs, XORed."""
    value_events: int = 0
    written_values: int | None = None
    """How many value events the root's end says that there are."""
    has_tokens: bool = False
    has_early_end: bool = False
    """Whether an end event has another status than `ok`."""
    odd: bool = False
    simple: bool = False
    """All its spans came in one chunk, and none repeats or wraps another."""
    # Packed 64-bit numbers; msgspec gives each entry arrays of its own.
    extents: bytearray = bytearray()
    # Hashes of ids: enough to notice a repeat, an end with no start, or a wrapping model.
    ids: bytearray = bytearray()
    parents: bytearray = bytearray()
    models: bytearray = bytearray()
    ended: bytearray = bytearray()
    ended_with_usage: bytearray = bytearray()
    calls: bytearray = bytearray()
    """A key, start and end of each: enough to notice one that two instrumentations saw."""
    bill: Bill | None = None
    """None unless the index prices calls, and the run has any."""

    @property
    def has_open_span(self) -> bool:
        """Whether a start event still waits for its end."""
        return self.starts > len(self.ended) // 8

    @property
    def may_have_partial_output(self) -> bool:
        """Whether some text may be there only as tokens."""
        return self.has_tokens and (self.has_open_span or self.has_early_end)

    @property
    def may_lack_values(self) -> bool:
        """Whether it takes a look at the payloads to know that no shared value is missing."""
        return bool(self.starts or self.ended) and self.value_events != self.written_values

    def extents_from(self, number: int) -> list[tuple[int, int]]:
        """Where each stretch of the run's lines begins and ends. The last may still grow."""
        return list(_EXTENT.iter_unpack(self.extents[number * _EXTENT.size :]))

    def cover(self, low: int, high: int) -> None:
        """Note that the addresses from `low` to `high` hold lines of this run."""
        if self.extents:
            first, last = _EXTENT.unpack_from(self.extents, -_EXTENT.size)
            if first <= low <= last:
                if high > last:
                    _EXTENT.pack_into(self.extents, -_EXTENT.size, first, high)
                    self.size += high - last
                return
        self.extents += _EXTENT.pack(low, high)
        self.size += high - low

    def add(
        self,
        headers: list[LineHeader],
        lows: Sequence[int],
        highs: Sequence[int],
        places: list[int],
    ) -> None:
        """Count the headers at `places`, each of which lies between its low and high address."""
        begun, ended = [], []
        for place in places:
            header = headers[place]
            match header.event:
                case None | "start":
                    begun.append(header)
                    if not header.parent:
                        self._add_root(header, lows[place], highs[place])
                case "end":
                    ended.append(header)
                case "value":
                    self.refs ^= hash(header.ref)
                    self.value_events += 1
                case "token":
                    self.has_tokens = True
                case "update":
                    self._add_update(header)
                case "loss":
                    self.odd = True
                case _:
                    assert_never(header.event)
        self._add_spans(begun, lows[places[0]] + places[0])
        if ended:
            self._add_ends(ended)

    def _add_spans(self, headers: list[LineHeader], spare_id: int) -> None:
        """Count starts and whole spans. Dense, as each further pass makes the index slower."""
        if not headers:
            return
        ids: list[object] = []
        times: list[object] = []
        models, used, parents = [], [], set()
        for header in headers:
            ids.append(header.id or (spare_id, len(ids)))
            parents.add(header.parent)
            if header.event:
                self.starts += 1
            elif type(header.start) is type(header.end) is int and header.start <= header.end:
                times.append(header.end)
            else:
                times += filter(None, (header.start, header.end))
            if header.kind == "tool":
                self.tool_calls += 1
            elif header.kind == "model":
                models.append(ids[-1])
            if header.usage or header.response_id:
                used.append(header)
            if header.error or header.status == "error" or header.meta or header.cached:
                self._add_unusual(header)
        self.simple = not self.ids and len(set(ids)) == len(ids) and parents.isdisjoint(models)
        self.spans += len(ids)
        self.ids += _hashes(ids)
        if parents := parents - _NO_PARENT:
            self.parents += _hashes(parents)
        if models:
            self.models += _hashes(models)
        self._add_totals(header, times, self._usages_of_whole_calls(used) if used else [])

    def _usages_of_whole_calls(self, headers: list[LineHeader]) -> list[Usage]:
        usages = []
        for header in headers:
            if header.event or header.kind != "model" or not header.usage:
                self.odd = True
                continue
            usages.append(header.usage)
            if header.model is not None:
                start, end = to_micros(header.start), to_micros(header.end or header.start)
                for key in call_keys(header.response_id, header.usage):
                    self.calls += _CALL.pack(hash(key), start, end)
        return usages

    def _add_ends(self, headers: list[LineHeader]) -> None:
        for header in headers:
            if header.v or header.kind:
                self._add_revision(header)
            if header.error or header.status or header.meta or header.cached:
                self._add_unusual(header)
        self.ended += _hashes([header.id for header in headers])
        if used := {header.id: header.usage for header in headers if header.usage}:
            self.ended_with_usage += _hashes(used)
        self._add_totals(header, [header.end for header in headers], list(used.values()))

    def _add_totals(self, last: LineHeader, times: list[Any], usages: list[Usage]) -> None:
        if times:
            self.latest = max(self.latest, latest_of(times))
        if usages:
            self.usage = total_usage([self.usage, *usages])
        if self.start == NO_SPAN:
            self.start, self.name = to_micros(last.start or last.end or 0), last.name or ""

    def _add_root(self, header: LineHeader, low: int, high: int) -> None:
        start = to_micros(header.start)
        if not self.roots or start < self.start:
            self.name, self.start, self.root_line = header.name or "", start, (low, high)
        self.roots += 1
        self.writer, self.asked = header.writer, self.asked or header.asked
        self.odd |= bool(header.incomplete)
        if header.event is None:
            self._end_root(header)

    def _end_root(self, header: LineHeader) -> None:
        self.odd |= self.status is not None
        self.has_ended, self.written_values = header.end is not None, header.value_events
        self.status = header.status or default_status(header.error, header.end)

    def _add_update(self, header: LineHeader) -> None:
        self._add_revision(header)
        self.odd |= any((header.usage, header.status, header.cached, header.meta, header.end))

    def _add_revision(self, header: LineHeader) -> None:
        """Take in what an update or an end may change of a span's kind, or of the root."""
        self.odd |= header.kind in ("model", "tool")
        if header.v:
            self.name, self.asked = header.name or self.name, header.asked or self.asked
            self.odd |= header.name is not None or bool(header.incomplete)
            if header.event == "end":
                self._end_root(header)

    def _add_unusual(self, header: LineHeader) -> None:
        if (header.status or default_status(header.error, header.end)) == "error":
            self.errors += 1
            self.odd |= header.event == "start"  # only its end says how a span went
        elif header.status == "interrupted" and header.parent and not header.event:
            self.odd = True  # other tools do not mark the graph of a paused node
        self.odd |= bool(header.cached)
        self.has_early_end |= bool(header.error) or header.status not in (None, "ok")
        if header.meta and header.meta.thread_id is not None:
            self._add_thread(str(header.meta.thread_id))

    def _add_thread(self, thread: str) -> None:
        self.odd |= self.thread not in (None, thread)
        self.thread = thread

    def merge(self, other: "RunEntry") -> None:
        self.simple = False
        self.odd |= other.odd
        self._merge_root(other)
        if other.thread is not None:
            self._add_thread(other.thread)
        self.usage = total_usage([self.usage, other.usage])
        self.latest = max(self.latest, other.latest)
        if other.bill is not None:
            self.open_bill().merge(other.bill)
        self.refs ^= other.refs
        self.has_tokens |= other.has_tokens
        self.has_early_end |= other.has_early_end
        for name in _ADDITIVE:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def _merge_root(self, other: "RunEntry") -> None:
        if self.start == NO_SPAN or (other.roots and (not self.roots or other.start < self.start)):
            self.name, self.start, self.root_line = other.name, other.start, other.root_line
            self.writer, self.asked = other.writer, self.asked or other.asked
        else:
            self.asked = other.asked or self.asked
        if other.status:
            self.odd |= self.status is not None
            self.has_ended, self.status = other.has_ended, other.status
            self.written_values = other.written_values

    def open_bill(self) -> Bill:
        if self.bill is None:
            self.bill = Bill()
        return self.bill

    def has_any(self, hashes: Collection[int]) -> set[int]:
        """Those of `hashes` that belong to the id of one of its spans."""
        return {number for number in _distinct(self.ids) if number in hashes}

    def holds_values(self, refs: Iterable[str]) -> bool:
        """Whether its shared values are just those with `refs`, each written once."""
        return reduce(xor, map(hash, refs), 0) == self.refs

    def is_exact(self) -> bool:
        """Whether `summary` equals that of the built run, which the odd cases need."""
        if self.roots != 1 or self.odd or self.starts not in (0, self.spans):
            return False
        if self.calls and self._has_alike_calls_at_once():
            return False
        return (self.simple and not self.starts and not self.ended) or self._is_one_tree()

    def _has_alike_calls_at_once(self) -> bool:
        calls = sorted(_CALL.iter_unpack(self.calls))
        return any(
            key == other and start <= end for (key, _, end), (other, start, _) in pairwise(calls)
        )

    def _is_one_tree(self) -> bool:
        """Whether no span came twice or is wrapped by a model's, and all events fit together."""
        ids, parents, models, ended = map(
            _distinct, (self.ids, self.parents, self.models, self.ended)
        )
        if len(ids) < self.spans or not parents.isdisjoint(models):
            return False
        if not self.starts:
            return not ended
        return (
            len(ended) == len(self.ended) // 8
            and ended | parents <= ids
            and _distinct(self.ended_with_usage) <= models
            and (self.status is None) == self.has_open_span  # the root's end came last
        )

    def summary(self, trace: str) -> Summary:
        """`Run.summary` defines each figure. Unless `is_exact`, this is only an estimate of it."""
        return Summary(
            trace=trace,
            name=self.name,
            start=self.start,
            end=max(self.start, self.latest) if self.has_ended else None,
            status=self.status or open_status(self.writer),
            thread=self.thread,
            spans=self.spans,
            errors=self.errors,
            model_calls=len(self.models) // 8,
            tool_calls=self.tool_calls,
            usage=self.usage,
            asked=self.asked or "",
        )
