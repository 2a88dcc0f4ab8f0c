"""The index's inner loop: lines in, one tally per run out."""

from typing import Any

from msgspec import Struct

from tracetui.spans.heads import Head, decode_head, heads_with_care
from tracetui.spans.lineage import Lineage
from tracetui.spans.tally import NO_SPAN, Tally
from tracetui.spans.times import to_micros

BAD_LINES_KEPT = 1000
_NOT_READ = Head()


class Fault(Struct, order=True, gc=False):
    """A line that could not be read."""

    address: int
    reason: str
    text: str


class Counter:
    """Tallies of some of a log's lines. Those of other lines merge in, in any order."""

    def __init__(self) -> None:
        self.tallies: dict[str, Tally] = {}
        self.lineage = Lineage()
        self.faults: list[Fault] = []
        """The first of them, though not in order."""
        self.fault_count = 0
        self.moved: set[str] = set()
        """Runs that came, went or changed their start; whoever orders them empties it."""

    def count(self, lines: list[bytes], addresses: list[int], file_run: str) -> int:
        """Take in `lines`, which begin at `addresses`. Returns how many records they held."""
        rows = self._heads(lines, addresses)
        tallies, tally, trace = self.tallies, None, None
        last_parent: str | None = None
        first = last = 0
        for head, low, high in rows:
            if head.trace != trace or low != last or tally is None or not trace:
                if tally is not None:
                    tally.cover(first, last)
                trace, first, last_parent = head.trace, low, None
                key = trace or self.lineage.add(head, file_run)
                tally = tallies.get(key)
                if tally is None:
                    tally = tallies[key] = Tally()
            last, event = high, head.event
            if event is None or event == "start":
                span_id = hash(head.id or low)
                tally.ids.append(span_id)
                if event:
                    tally.starts += 1
                if not (parent := head.parent):
                    tally.add_root(head, low, high)
                    self.moved.add(key)
                elif parent != last_parent:
                    tally.parents.append(hash(parent))
                    last_parent = parent
                if (kind := head.kind) == "tool":
                    tally.tool_calls += 1
                elif kind == "model":
                    tally.models.append(span_id)
            elif event == "value" or event == "token":
                continue
            else:
                if head.v:
                    tally.add_root(head, low, high)
                if head.kind == "model" or head.kind == "tool":
                    tally.odd = True
                if event == "update":
                    tally.odd |= bool(head.usage or head.status or head.cached or head.meta)
                    continue
                tally.ended.append(hash(head.id))
            if tally.start == NO_SPAN:
                tally.start, tally.name = to_micros(head.start or head.end or 0), head.name or ""
                self.moved.add(key)
            if head.status == "error" or (head.error and not head.status):
                tally.errors += 1
            if (usage := head.usage) is not None and (event or kind == "model"):
                tally.usage = usage if tally.usage is None else tally.usage + usage
            if head.cached:
                tally.odd = True
            if head.meta is not None and head.meta.thread_id is not None:
                tally.add_thread(str(head.meta.thread_id))
        if tally is not None:
            tally.cover(first, last)
        self._adopt()
        return len(rows)

    def _heads(self, lines: list[bytes], addresses: list[int]) -> list[tuple[Head, int, int]]:
        rows: list[Any] = []
        for line, low in zip(lines, addresses, strict=False):
            try:
                head = decode_head(line)
            except (ValueError, RecursionError):
                head = _NOT_READ
            event = head.event
            if (
                head.name is not None and head.start is not None
                if event is None
                else head.trace
                and (event == "value" or head.id)
                and (event != "end" or head.end is not None)
                and (event != "start" or (head.name is not None and head.start is not None))
            ):
                rows.append((head, low, low + len(line)))
                continue
            try:
                rows += [(head, low, low + len(line)) for head in heads_with_care(line)]
            except ValueError as error:
                text = line[:200].decode(errors="replace").strip()
                self._add_faults([Fault(low, str(error), text)], 1)
        return rows

    def _add_faults(self, faults: list[Fault], count: int) -> None:
        self.fault_count += count
        self.faults += faults
        if len(self.faults) > 2 * BAD_LINES_KEPT:
            self.faults = sorted(self.faults)[:BAD_LINES_KEPT]

    def merge(self, other: "Counter") -> None:
        for key, tally in other.tallies.items():
            self._merge_tally(key, tally)
        for span_id, run in other.lineage.above.items():
            self.lineage.link(span_id, run)
        self.lineage.unseen |= other.lineage.unseen
        self._adopt()
        self._add_faults(other.faults, other.fault_count)

    def find_traced_parents(self) -> None:
        """Move spans that name no run into that of a parent that does."""
        if wanted := {hash(key): key for key in self.lineage.unseen}:
            for trace, tally in self.tallies.items():
                if trace not in self.lineage.unseen and trace not in self.lineage.above:
                    for found in wanted.keys() & tally.ids:
                        self.lineage.link(wanted[found], trace)
            self._adopt()

    def _adopt(self) -> None:
        """Join the runs that stood in for a parent to the run of that parent, once it is known."""
        for key in self.lineage.above.keys() & self.lineage.unseen:
            self.lineage.unseen.discard(key)
            if (run := self.lineage.find(key)) != key and key in self.tallies:
                self._merge_tally(run, self.tallies.pop(key))
                self.moved.add(key)

    def _merge_tally(self, key: str, tally: Tally) -> None:
        self.moved.add(key)
        if self.tallies.setdefault(key, tally) is not tally:
            self.tallies[key].merge(tally)
