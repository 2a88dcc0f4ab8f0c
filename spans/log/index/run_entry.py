"""What the index keeps of one run: counts that merge in any order, and where its lines are."""

from collections.abc import Collection, Sequence
from struct import Struct as Layout
from struct import pack

from msgspec import Struct

from tracetui.spans.log.index.headers import LineHeader
from tracetui.spans.model.run import Summary
from tracetui.spans.model.span import Status, Writer, default_status
from tracetui.spans.model.timestamps import to_micros
from tracetui.spans.model.usage import Usage, total_usage
from tracetui.spans.model.writer_process import open_status

NO_SPAN = -1
"""The start of a run of which only values or tokens have been seen. It is not listed."""

_EXTENT = Layout("2q")


def _hashes(ids: Collection[object]) -> bytes:
    return pack(f"{len(ids)}q", *map(hash, ids))


def _numbers(packed: bytearray) -> list[int]:
    return memoryview(bytes(packed)).cast("q").tolist()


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
    """The latest start or end of any span."""
    status: Status | None = None
    thread: str | None = None
    asked: str | None = None
    writer: Writer | None = None
    spans: int = 0
    starts: int = 0
    errors: int = 0
    tool_calls: int = 0
    usage: Usage | None = None
    odd: bool = False
    simple: bool = False
    """All its spans came together, each on one line, and none repeats or wraps another."""
    # Packed 64-bit numbers; msgspec gives each tally arrays of its own.
    extents: bytearray = bytearray()
    # Hashes of ids: enough to notice a repeat, an end with no start, or a wrapping model.
    ids: bytearray = bytearray()
    parents: bytearray = bytearray()
    models: bytearray = bytearray()
    ended: bytearray = bytearray()

    @property
    def has_open_span(self) -> bool:
        """Whether a start event still waits for its end."""
        return self.starts > len(self.ended) // 8

    @property
    def has_whole_spans(self) -> bool:
        """Whether any span came on one line, not as events."""
        return self.spans > self.starts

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
        """Count the heads at `places`, each of which lies between its low and its high address."""
        ids: list[object] = []
        models, ended, usages, parents = [], [], [], set()
        for place in places:
            header = headers[place]
            event = header.event
            if event is None or event == "start":
                ids.append(header.id or place + lows[place])
                if header.parent:
                    parents.add(header.parent)
                else:
                    self._add_root(header, lows[place], highs[place])
                kind = header.kind
                if kind == "tool":
                    self.tool_calls += 1
                elif kind == "model":
                    models.append(ids[-1])
                    if header.usage:
                        usages.append(header.usage)
                if event:
                    self.starts += 1
            elif event == "value" or event == "token":
                continue
            elif event == "loss":
                self.odd = True
                continue
            else:
                if header.v:
                    self._add_root(header, lows[place], highs[place])
                if header.kind == "model" or header.kind == "tool":
                    self.odd = True
                if event == "update":
                    self.odd |= bool(header.usage or header.status or header.cached or header.meta)
                    continue
                ended.append(header.id)
                if header.usage:
                    usages.append(header.usage)
            last = header
            self.latest = max(self.latest, to_micros(header.start or 0), to_micros(header.end or 0))
            if header.error or header.status == "error" or header.meta or header.cached:
                self._add_unusual(header)
        self.simple = (
            not (self.spans or self.starts or ended or self.ended)
            and len(set(ids)) == len(ids)
            and parents.isdisjoint(models)
        )
        if ids:
            self.spans += len(ids)
            self.ids += _hashes(ids)
        if parents:
            self.parents += _hashes(parents)
        if models:
            self.models += _hashes(models)
        if ended:
            self.ended += _hashes(ended)
        if usages:
            self.usage = total_usage([self.usage, *usages])
        if self.start == NO_SPAN and (ids or ended):
            self.start, self.name = to_micros(last.start or last.end or 0), last.name or ""

    def _add_root(self, header: LineHeader, low: int, high: int) -> None:
        event = header.event
        self.odd |= bool(header.incomplete)
        if event is None or event == "start":
            start = to_micros(header.start)
            if not self.roots or start < self.start:
                self.name, self.start, self.root_line = header.name or "", start, (low, high)
            self.roots += 1
            self.writer, self.asked = header.writer, self.asked or header.asked
        else:
            self.name, self.asked = header.name or self.name, header.asked or self.asked
            self.odd |= header.name is not None or (event == "end" and self.status is not None)
        if event is None or event == "end":
            self.has_ended = header.end is not None
            self.status = header.status or default_status(header.error, header.end)

    def _add_unusual(self, header: LineHeader) -> None:
        if header.status == "error" or (header.error and not header.status):
            self.errors += 1
            self.odd |= header.event == "start"  # only its end says how a span went
        elif header.status == "interrupted" and header.parent and not header.event:
            self.odd = True  # other tools do not mark the graph of a paused node
        if header.cached:
            self.odd = True
        if header.meta and header.meta.thread_id is not None:
            self._add_thread(str(header.meta.thread_id))

    def _add_thread(self, thread: str) -> None:
        self.odd |= self.thread not in (None, thread)
        self.thread = thread

    def merge(self, other: "RunEntry") -> None:
        self.simple = False
        self.odd |= other.odd or (self.status is not None and other.status is not None)
        if self.start == NO_SPAN or (other.roots and (not self.roots or other.start < self.start)):
            self.name, self.start, self.root_line = other.name, other.start, other.root_line
            self.writer, self.asked = other.writer, self.asked or other.asked
        else:
            self.asked = other.asked or self.asked
        if other.status:
            self.has_ended, self.status = other.has_ended, other.status
        if other.thread is not None:
            self._add_thread(other.thread)
        self.usage = total_usage([self.usage, other.usage])
        self.latest = max(self.latest, other.latest)
        self.size += other.size
        self.roots += other.roots
        self.spans += other.spans
        self.starts += other.starts
        self.errors += other.errors
        self.tool_calls += other.tool_calls
        self.extents += other.extents
        self.ids += other.ids
        self.parents += other.parents
        self.models += other.models
        self.ended += other.ended

    def has_any(self, hashes: Collection[int]) -> list[int]:
        """Those of `hashes` that belong to the id of one of its spans."""
        return [number for number in _numbers(self.ids) if number in hashes]

    def is_exact(self) -> bool:
        """Whether `summary` equals that of the built run, which the odd cases need."""
        if self.roots != 1 or self.odd or self.starts not in (0, self.spans):
            return False
        if self.simple:
            return True
        ids, ended = set(_numbers(self.ids)), _numbers(self.ended) if self.ended else ()
        return (
            len(ids) == self.spans
            and len(ids.intersection(ended)) == len(ended) <= self.starts
            and (self.status is None) == (len(ended) < self.starts)
            and (self.usage is None or bool(self.models))
            and not (self.models and set(_numbers(self.models)) & set(_numbers(self.parents)))
        )

    def summary(self, trace: str) -> Summary:
        return Summary(
            trace,
            self.name,
            self.start,
            self.latest if self.has_ended else None,
            self.status or open_status(self.writer),
            self.thread,
            self.spans,
            self.errors,
            len(self.models) // 8,
            self.tool_calls,
            self.usage,
            self.asked or "",
        )
