"""What the index keeps of one run: counts that merge in any order, and where its lines are."""

from collections.abc import Collection, Iterable
from functools import reduce
from itertools import pairwise
from operator import xor
from struct import Struct as Layout

from msgspec import Struct

from tracetui.spans.log.index.bill import Bill
from tracetui.spans.model.run import Summary
from tracetui.spans.model.span import Status, TestOutcome, Writer
from tracetui.spans.model.usage import Usage, total_usage
from tracetui.spans.model.writer_process import open_status

NO_SPAN = -1
"""The start of a run of which only values or tokens have been seen. It is not listed."""

CALL = Layout("3q")
"""An item of `RunEntry.calls`."""

_EXTENT = Layout("2q")
_COUNTS = ("size", "roots", "spans", "starts", "errors", "tool_calls", "embeddings", "value_events")
_ARRAYS = ("extents", "ids", "parents", "models", "ended", "ended_with_usage", "calls")


def _distinct(hashes: bytearray) -> set[int]:
    return set(memoryview(bytes(hashes)).cast("q").tolist())


class EntryHead(Struct, array_like=True, gc=False):
    """The first fields of an entry: enough to sort runs, and to share them out."""

    start: int = NO_SPAN
    """The root's, or until that is seen, that of some other span."""
    size: int = 0
    """Bytes in the run's lines."""


class RunEntry(EntryHead, gc=False):
    """Counting lines gives a run's summary unless the run is odd in some way: see `is_exact`."""

    name: str = ""
    roots: int = 0
    root_line: tuple[int, int] | None = None
    has_ended: bool = False
    """Whether its root has an end."""
    latest: int = 0
    """When its last span ended."""
    status: Status | None = None
    thread: str | None = None
    asked: str | None = None
    has_writer: bool = False
    """Whether it is the tracer's."""
    writer: Writer | None = None
    """Needed only until the root ends."""
    test: str | None = None
    test_outcome: TestOutcome | None = None
    spans: int = 0
    starts: int = 0
    errors: int = 0
    tool_calls: int = 0
    embeddings: int = 0
    """How many of `models` are embeddings."""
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

    def add_thread(self, thread: str) -> None:
        self.odd |= self.thread not in (None, thread)
        self.thread = thread

    def add_test_outcome(self, outcome: TestOutcome | None) -> None:
        if outcome is not None:
            self.odd |= self.test_outcome not in (None, outcome)
            self.test_outcome = outcome

    def merge(self, other: "RunEntry") -> None:
        self.simple = False
        self.odd |= other.odd
        self._merge_root(other)
        if other.thread is not None:
            self.add_thread(other.thread)
        self.usage = total_usage([self.usage, other.usage])
        self.latest = max(self.latest, other.latest)
        if other.bill is not None:
            self.open_bill().merge(other.bill)
        self.add_test_outcome(other.test_outcome)
        self.refs ^= other.refs
        self.has_writer |= other.has_writer
        self.has_tokens |= other.has_tokens
        self.has_early_end |= other.has_early_end
        for name in _COUNTS + _ARRAYS:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def _merge_root(self, other: "RunEntry") -> None:
        if self.start == NO_SPAN or (other.roots and (not self.roots or other.start < self.start)):
            self.name, self.start, self.root_line = other.name, other.start, other.root_line
            self.writer, self.asked = other.writer, self.asked or other.asked
            self.test = other.test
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

    def add_values(self, refs: list[str | None]) -> None:
        self.refs = reduce(xor, map(hash, refs), self.refs)
        self.value_events += len(refs)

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
        calls = sorted(CALL.iter_unpack(self.calls))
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
            model_calls=len(self.models) // 8 - self.embeddings,
            tool_calls=self.tool_calls,
            usage=self.usage,
            asked=self.asked or "",
            test=self.test,
            test_outcome=self.test_outcome,
        )
