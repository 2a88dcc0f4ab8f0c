"""The index's inner loop: lines in, one entry per run out."""

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from itertools import groupby
from typing import TypeVar

from msgspec import Struct

from tracetui.spans.log.index.bill import of_calls
from tracetui.spans.log.index.counting import count_headers
from tracetui.spans.log.index.entries import Entries
from tracetui.spans.log.index.headers import (
    OTLP_LINE,
    BareHeader,
    LineHeader,
    decode_header,
    decode_headers,
    header_of,
)
from tracetui.spans.log.index.run_entry import NO_SPAN, RunEntry
from tracetui.spans.log.index.trace_resolver import TraceResolver
from tracetui.spans.log.parse import Pages, read_with_care

BAD_LINES_KEPT = 1000

Header = TypeVar("Header", bound=BareHeader)


class UnreadLine(Struct, order=True, gc=False):
    """A line that could not be read."""

    address: int
    reason: str
    text: str


class IndexShard:
    """The index of some of a log's lines. Those of other lines merge in, in any order."""

    def __init__(self, *, prices: bool = False) -> None:
        self.prices = prices
        """Whether it prices the model calls, which takes time and may load the price list."""
        self.entries = Entries()
        self.resolver = TraceResolver()
        self.faults: list[UnreadLine] = []
        """The first of them, though not in order."""
        self.fault_counts: Counter[int] = Counter()
        self.record_counts: Counter[int] = Counter()
        """Both by the number of the source."""
        self.newlines: dict[int, int] = {}
        """How many each chunk has, by its address."""
        self.pages: Pages = set()
        self.moved: dict[str, int] = {}
        """The former start of each run that came, went or moved; whoever orders them empties it."""
        self.rootless: set[str] = set()
        """The runs of which no root has been seen."""
        self.has_foreign = False
        """Whether any line is damaged or another tool's, and may mean more beside the others."""

    @property
    def is_plain(self) -> bool:
        """Whether each line names its run, and says by itself all that it means."""
        return not (self.has_foreign or self.resolver.is_needed)

    def count(
        self, data: bytes, lows: list[int], highs: list[int], source: int, file_run: str
    ) -> None:
        """Take in lines of the source with that number, each between its low and high address."""
        headers = _if_plain(data, partial(decode_headers, data, len(lows)))
        if headers is None:
            lines = BytesIO(data).readlines()
            headers, lows, highs = self._headers_with_care(lines, lows, highs, source)
        self.record_counts[source] += len(headers)
        keys = [header.trace or self.resolver.add(header, file_run) for header in headers]
        for key, places in self._cover(keys, lows, highs).items():
            entry = self.entries.edit(key)
            start = entry.start
            count_headers(entry, headers, lows, highs, places)
            if self.prices and (calls := of_calls(map(headers.__getitem__, places))):
                entry.open_bill().add(calls)
            self._note_change(key, entry, start)
        self._adopt()
        self.entries.pack()

    def set_start(self, trace: str, start: int) -> None:
        entry = self.entries.edit(trace)
        former, entry.start = entry.start, start
        self._note_change(trace, entry, former)
        self.entries.pack()

    def _note_change(self, trace: str, entry: RunEntry, former_start: int) -> None:
        if entry.start != former_start:
            self.moved.setdefault(trace, former_start)
        if entry.roots:
            self.rootless.discard(trace)
        else:
            self.rootless.add(trace)

    def _cover(self, keys: list[str], lows: list[int], highs: list[int]) -> dict[str, list[int]]:
        """Note where each run's lines lie. Returns the places in `keys` of each run."""
        is_unbroken = lows[1:] == highs[:-1]
        places_of: dict[str, list[int]] = {}
        last = -1
        for key, group in groupby(keys):
            first, last = last + 1, last + len(list(group))
            places = list(range(first, last + 1))
            if places_of.setdefault(key, places) is not places:
                places_of[key] += places
            entry = self.entries.edit(key)
            if (
                is_unbroken
                or lows[first + 1 : last + 1] == highs[first:last]
                or lows[first] == lows[last]
            ):
                entry.cover(lows[first], highs[last])
            else:  # sifted, or with other lines between them
                for place in places:
                    entry.cover(lows[place], highs[place])
        return places_of

    def _headers_with_care(
        self, lines: list[bytes], lows: list[int], highs: list[int], source: int
    ) -> tuple[list[LineHeader], list[int], list[int]]:
        """The headers on `lines`, each with the addresses of its line."""
        self.has_foreign = True
        headers: list[LineHeader] = []
        header_lows, header_highs = [], []
        for line, low, high in zip(lines, lows, highs, strict=True):
            try:
                found = headers_on(line, self.pages, prices=self.prices)
            except ValueError as error:
                text = line[:200].decode(errors="replace").strip()
                self._keep_faults([UnreadLine(low, str(error), text)])
                self.fault_counts[source] += 1
                continue
            headers += found
            header_lows += [low] * len(found)
            header_highs += [high] * len(found)
        return headers, header_lows, header_highs

    def _keep_faults(self, faults: list[UnreadLine]) -> None:
        self.faults += faults
        if len(self.faults) > 2 * BAD_LINES_KEPT:
            self.faults = sorted(self.faults)[:BAD_LINES_KEPT]

    def merge(self, other: "IndexShard") -> None:
        both = self.entries.adopt(other.entries)
        self.rootless |= other.rootless
        for key in both:
            self._merge_entry(key, other.entries[key])
        for key in other.moved.keys() - both:  # the others may be listed already
            self.moved.setdefault(key, NO_SPAN)
        for span_id, run in other.resolver.above.items():
            self.resolver.link(span_id, run)
        self.resolver.unseen |= other.resolver.unseen
        self.has_foreign |= other.has_foreign
        self._adopt()
        self._keep_faults(other.faults)
        self.fault_counts += other.fault_counts
        self.record_counts += other.record_counts
        self.pages |= other.pages
        self.newlines |= other.newlines
        self.entries.pack()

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
                self._merge_entry(run, entry := self.entries.pop(key))
                self.moved.setdefault(key, entry.start)
                self.rootless.discard(key)

    def _merge_entry(self, key: str, other: RunEntry) -> None:
        entry = self.entries.edit(key)
        start = entry.start
        entry.merge(other)
        self._note_change(key, entry, start)


def headers_on(line: bytes, pages: Pages, *, prices: bool) -> Sequence[LineHeader]:
    """Of a line in any format; an API's page joins `pages`. Raises as `read_with_care`."""
    if line.startswith(OTLP_LINE):
        from tracetui.spans.log.index.otlp_headers import read_headers  # slow to import

        with contextlib.suppress(ValueError, RecursionError):
            return read_headers(line, prices=prices)
    if headers := plain_headers([line], decode_header):
        return headers
    records, found = read_with_care(line)
    pages |= found
    return list(map(header_of, records))


def plain_headers(lines: list[bytes], decode: Callable[[bytes], Header]) -> list[Header] | None:
    """One for each line; None unless all are in our format, with the fields that they need."""
    return _if_plain(lines[0] if lines else b"", lambda: list(map(decode, lines)))


def _if_plain(beginning: bytes, decode: Callable[[], list[Header]]) -> list[Header] | None:
    if beginning.startswith(OTLP_LINE):
        return None
    try:
        headers = decode()
    except (ValueError, RecursionError):
        return None
    return None if _lacking_fields(headers) else headers


def _lacking_fields(headers: list[Header]) -> list[Header]:
    """Dense, as going by `REQUIRED_KEYS` here makes the whole index a tenth slower."""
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
