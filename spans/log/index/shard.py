"""The index's inner loop: lines in, one tally per run out."""

import contextlib
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from msgspec import Struct, msgpack

from tracetui.spans.log.index.headers import (
    OTLP_LINE,
    LineHeader,
    decode_header,
    headers_of_any_line,
)
from tracetui.spans.log.index.run_entry import RunEntry
from tracetui.spans.log.index.trace_resolver import TraceResolver

BAD_LINES_KEPT = 1000


class UnreadLine(Struct, order=True, gc=False):
    """A line that could not be read."""

    address: int
    reason: str
    text: str


class IndexShard:
    """Tallies of some of a log's lines. Those of other lines merge in, in any order."""

    def __init__(self) -> None:
        self.entries: dict[str, RunEntry] = {}
        self.resolver = TraceResolver()
        self.faults: list[UnreadLine] = []
        """The first of them, though not in order."""
        self.fault_count = 0
        self.moved: set[str] = set()
        """Runs that came, went or changed their start; whoever orders them empties it."""
        self.has_foreign = False
        """Whether any line is damaged or another tool's, and may mean more beside the others."""

    @property
    def is_plain(self) -> bool:
        """Whether each line names its run, and says by itself all that it means."""
        return not (self.has_foreign or self.resolver.is_needed)

    def count(self, lines: list[bytes], lows: list[int], highs: list[int], file_run: str) -> int:
        """Take in `lines`, each between its low and high address. Returns the records in them."""
        given = lows
        headers, lows, highs = self._headers(lines, lows, highs)
        keys = [header.trace or self.resolver.add(header, file_run) for header in headers]
        whole = lows is given and lows[1:] == highs[:-1]
        places_of: dict[str, list[int]] = {}
        for key, group in groupby(range(len(keys)), keys.__getitem__):
            places = list(group)
            if key in places_of:
                places_of[key] += places
            else:
                places_of[key] = places
            entry = self.entries.get(key) or self.entries.setdefault(key, RunEntry())
            if whole or lows[places[0]] == lows[places[-1]]:
                entry.cover(lows[places[0]], highs[places[-1]])
            else:  # sifted, or with other lines between them
                for place in places:
                    entry.cover(lows[place], highs[place])
        for key, places in places_of.items():
            entry = self.entries[key]
            start = entry.start
            entry.add(headers, lows, highs, places)
            if entry.start != start:
                self.moved.add(key)
        self._adopt()
        return len(headers)

    def _headers(
        self, lines: list[bytes], lows: list[int], highs: list[int]
    ) -> tuple[list[LineHeader], list[int], list[int]]:
        """The heads on `lines`, each with the addresses of its line."""
        with contextlib.suppress(ValueError, RecursionError):
            if not (lines and lines[0].startswith(OTLP_LINE)):
                headers = list(map(decode_header, lines))
                if not _incomplete(headers):
                    return headers, lows, highs
        self.has_foreign = True
        headers, head_lows, head_highs = [], [], []
        for line, low, high in zip(lines, lows, highs, strict=True):
            try:
                found = _headers_on(line)
            except ValueError as error:
                text = line[:200].decode(errors="replace").strip()
                self._add_faults([UnreadLine(low, str(error), text)], 1)
                continue
            headers += found
            head_lows += [low] * len(found)
            head_highs += [high] * len(found)
        return headers, head_lows, head_highs

    def _add_faults(self, faults: list[UnreadLine], count: int) -> None:
        self.fault_count += count
        self.faults += faults
        if len(self.faults) > 2 * BAD_LINES_KEPT:
            self.faults = sorted(self.faults)[:BAD_LINES_KEPT]

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = vars(self) | {"moved": set()}
        # Pickling many tallies is five times slower, but takes any text and any number.
        with contextlib.suppress(UnicodeEncodeError, OverflowError):
            state["entries"] = msgpack.encode(self.entries)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state["entries"], bytes):
            self.entries = msgpack.decode(state["entries"], type=dict[str, RunEntry])

    def merge(self, other: "IndexShard") -> None:
        for key, entry in other.entries.items():
            self._merge_entry(key, entry)
        for span_id, run in other.resolver.above.items():
            self.resolver.link(span_id, run)
        self.resolver.unseen |= other.resolver.unseen
        self.has_foreign |= other.has_foreign
        self._adopt()
        self._add_faults(other.faults, other.fault_count)

    def find_traced_parents(self) -> None:
        """Move spans that name no run into that of a parent that does."""
        if wanted := {hash(key): key for key in self.resolver.unseen}:
            for trace, entry in self.entries.items():
                if trace not in self.resolver.unseen and trace not in self.resolver.above:
                    for found in entry.has_any(wanted):
                        self.resolver.link(wanted[found], trace)
            self._adopt()

    def _adopt(self) -> None:
        """Join the runs that stood in for a parent to the run of that parent, once it is known."""
        for key in self.resolver.above.keys() & self.resolver.unseen:
            self.resolver.unseen.discard(key)
            if (run := self.resolver.find(key)) != key and key in self.entries:
                self._merge_entry(run, self.entries.pop(key))
                self.moved.add(key)

    def _merge_entry(self, key: str, entry: RunEntry) -> None:
        self.moved.add(key)
        if self.entries.setdefault(key, entry) is not entry:
            self.entries[key].merge(entry)


def _headers_on(line: bytes) -> Sequence[LineHeader]:
    if line.startswith(OTLP_LINE):
        return headers_of_any_line(line)
    try:
        headers = [decode_header(line)]
    except (ValueError, RecursionError):
        return headers_of_any_line(line)
    return headers_of_any_line(line) if _incomplete(headers) else headers


def _incomplete(headers: list[LineHeader]) -> list[LineHeader]:
    """Those that lack a field, as `mend.lacks` would find one by one."""
    return [
        header
        for header in headers
        if (
            header.name is None or header.start is None
            if (event := header.event) is None
            else not header.trace
            or (event != "value" and not header.id)
            or (event == "end" and header.end is None)
            or (event == "start" and (header.name is None or header.start is None))
        )
    ]
