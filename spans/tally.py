"""What the index keeps of one run: counts that merge in any order, and where its lines are."""

from array import array

from msgspec import Struct, field

from tracetui.spans.calls import total_usage
from tracetui.spans.heads import Head
from tracetui.spans.run import Summary
from tracetui.spans.span import Status, Usage, Writer, default_status
from tracetui.spans.times import to_micros
from tracetui.spans.writers import open_status

NO_SPAN = -1
"""The start of a run of which only values or tokens have been seen. It is not listed."""


def _numbers() -> "array[int]":
    return array("q")


class Tally(Struct, gc=False):
    """Counting lines gives a run's summary unless the run is odd in some way: see `is_exact`."""

    start: int = NO_SPAN
    """The root's, or until that is seen, that of some other span."""
    name: str = ""
    extents: "array[int]" = field(default_factory=_numbers)
    """Pairs of addresses: where a stretch of the run's lines begins, and where it ends."""
    size: int = 0
    """Bytes in all of them."""
    ids: "array[int]" = field(default_factory=_numbers)
    parents: "array[int]" = field(default_factory=_numbers)
    models: "array[int]" = field(default_factory=_numbers)
    ended: "array[int]" = field(default_factory=_numbers)
    """Hashes of ids: enough to notice a repeat, an end with no start, or a wrapping model."""
    roots: int = 0
    root_line: tuple[int, int] | None = None
    end: int | None = None
    status: Status | None = None
    thread: str | None = None
    asked: str | None = None
    writer: Writer | None = None
    starts: int = 0
    errors: int = 0
    tool_calls: int = 0
    usage: Usage | None = None
    odd: bool = False

    def cover(self, low: int, high: int) -> None:
        """Note that the addresses from `low` to `high` hold lines of this run."""
        extents = self.extents
        if extents and extents[-2] <= low <= extents[-1]:
            low = extents[-1]
            extents[-1] = high = max(low, high)
        else:
            extents.append(low)
            extents.append(high)
        self.size += high - low

    def add_root(self, head: Head, low: int, high: int) -> None:
        """Take in a line of a span with no parent."""
        event = head.event
        if event is None or event == "start":
            start = to_micros(head.start)
            if not self.roots or start < self.start:
                self.name, self.start, self.root_line = head.name or "", start, (low, high)
            self.roots += 1
            self.writer, self.asked = head.writer, self.asked or head.asked
        else:
            self.name, self.asked = head.name or self.name, head.asked or self.asked
            self.odd |= head.name is not None or (event == "end" and self.status is not None)
        if event is None or event == "end":
            self.end = None if head.end is None else to_micros(head.end)
            self.status = head.status or default_status(head.error, head.end)

    def add_thread(self, thread: str) -> None:
        self.odd |= self.thread not in (None, thread)
        self.thread = thread

    def merge(self, other: "Tally") -> None:
        self.odd |= other.odd or (self.status is not None and other.status is not None)
        if self.start == NO_SPAN or (other.roots and (not self.roots or other.start < self.start)):
            self.name, self.start, self.root_line = other.name, other.start, other.root_line
            self.writer, self.asked = other.writer, self.asked or other.asked
        else:
            self.asked = other.asked or self.asked
        if other.status:
            self.end, self.status = other.end, other.status
        if other.thread is not None:
            self.add_thread(other.thread)
        self.extents += other.extents
        self.ids += other.ids
        self.parents += other.parents
        self.models += other.models
        self.ended += other.ended
        self.size += other.size
        self.roots += other.roots
        self.starts += other.starts
        self.errors += other.errors
        self.tool_calls += other.tool_calls
        self.usage = total_usage([self.usage, other.usage])

    def is_exact(self) -> bool:
        """Whether `summary` equals that of the built run, which the odd cases need."""
        if self.roots != 1 or self.odd:
            return False
        ids = set(self.ids)
        return (
            len(ids) == len(self.ids)
            and self.starts in (0, len(ids))
            and (
                not self.ended
                or len(ids.intersection(self.ended)) == len(self.ended) <= self.starts
            )
            and (self.status is not None or len(self.ended) < self.starts)
            and (not self.models or set(self.models).isdisjoint(self.parents))
        )

    def summary(self, trace: str) -> Summary:
        return Summary(
            trace,
            self.name,
            self.start,
            self.end and max(self.end, self.start),
            self.status or open_status(self.writer),
            self.thread,
            len(self.ids),
            self.errors,
            len(self.models),
            self.tool_calls,
            self.usage,
            self.asked or "",
        )
