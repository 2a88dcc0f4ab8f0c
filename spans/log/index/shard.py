"""The index's inner loop: lines in, one tally per run out."""

import contextlib
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from msgspec import Struct, msgpack

from tracetui.spans.log.index.headers import OTLP_LINE, Head, decode_head, heads_with_care
from tracetui.spans.log.index.run_entry import Tally
from tracetui.spans.log.index.trace_resolver import Lineage

BAD_LINES_KEPT = 1000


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
        self.has_foreign = False
        """Whether any line is damaged or another tool's, and may mean more beside the others."""

    @property
    def is_plain(self) -> bool:
        """Whether each line names its run, and says by itself all that it means."""
        return not (self.has_foreign or self.lineage.is_needed)

    def count(self, lines: list[bytes], lows: list[int], highs: list[int], file_run: str) -> int:
        """Take in `lines`, each between its low and high address. Returns the records in them."""
        given = lows
        heads, lows, highs = self._heads(lines, lows, highs)
        keys = [head.trace or self.lineage.add(head, file_run) for head in heads]
        whole = lows is given and lows[1:] == highs[:-1]
        places_of: dict[str, list[int]] = {}
        for key, group in groupby(range(len(keys)), keys.__getitem__):
            places = list(group)
            if key in places_of:
                places_of[key] += places
            else:
                places_of[key] = places
            tally = self.tallies.get(key) or self.tallies.setdefault(key, Tally())
            if whole or lows[places[0]] == lows[places[-1]]:
                tally.cover(lows[places[0]], highs[places[-1]])
            else:  # sifted, or with other lines between them
                for place in places:
                    tally.cover(lows[place], highs[place])
        for key, places in places_of.items():
            tally = self.tallies[key]
            start = tally.start
            tally.add(heads, lows, highs, places)
            if tally.start != start:
                self.moved.add(key)
        self._adopt()
        return len(heads)

    def _heads(
        self, lines: list[bytes], lows: list[int], highs: list[int]
    ) -> tuple[list[Head], list[int], list[int]]:
        """The heads on `lines`, each with the addresses of its line."""
        with contextlib.suppress(ValueError, RecursionError):
            if not (lines and lines[0].startswith(OTLP_LINE)):
                heads = list(map(decode_head, lines))
                if not _incomplete(heads):
                    return heads, lows, highs
        self.has_foreign = True
        heads, head_lows, head_highs = [], [], []
        for line, low, high in zip(lines, lows, highs, strict=True):
            try:
                found = _heads_on(line)
            except ValueError as error:
                text = line[:200].decode(errors="replace").strip()
                self._add_faults([Fault(low, str(error), text)], 1)
                continue
            heads += found
            head_lows += [low] * len(found)
            head_highs += [high] * len(found)
        return heads, head_lows, head_highs

    def _add_faults(self, faults: list[Fault], count: int) -> None:
        self.fault_count += count
        self.faults += faults
        if len(self.faults) > 2 * BAD_LINES_KEPT:
            self.faults = sorted(self.faults)[:BAD_LINES_KEPT]

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = vars(self) | {"moved": set()}
        # Pickling many tallies is five times slower, but takes any text and any number.
        with contextlib.suppress(UnicodeEncodeError, OverflowError):
            state["tallies"] = msgpack.encode(self.tallies)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state["tallies"], bytes):
            self.tallies = msgpack.decode(state["tallies"], type=dict[str, Tally])

    def merge(self, other: "Counter") -> None:
        for key, tally in other.tallies.items():
            self._merge_tally(key, tally)
        for span_id, run in other.lineage.above.items():
            self.lineage.link(span_id, run)
        self.lineage.unseen |= other.lineage.unseen
        self.has_foreign |= other.has_foreign
        self._adopt()
        self._add_faults(other.faults, other.fault_count)

    def find_traced_parents(self) -> None:
        """Move spans that name no run into that of a parent that does."""
        if wanted := {hash(key): key for key in self.lineage.unseen}:
            for trace, tally in self.tallies.items():
                if trace not in self.lineage.unseen and trace not in self.lineage.above:
                    for found in tally.has_any(wanted):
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


def _heads_on(line: bytes) -> Sequence[Head]:
    if line.startswith(OTLP_LINE):
        return heads_with_care(line)
    try:
        heads = [decode_head(line)]
    except (ValueError, RecursionError):
        return heads_with_care(line)
    return heads_with_care(line) if _incomplete(heads) else heads


def _incomplete(heads: list[Head]) -> list[Head]:
    """Those that lack a field, as `mend.lacks` would find one by one."""
    return [
        head
        for head in heads
        if (
            head.name is None or head.start is None
            if (event := head.event) is None
            else not head.trace
            or (event != "value" and not head.id)
            or (event == "end" and head.end is None)
            or (event == "start" and (head.name is None or head.start is None))
        )
    ]
