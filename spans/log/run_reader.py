"""Reading one run out of an indexed log: whole, or a little at a time while it grows."""

import math
import time
from collections.abc import Iterator

from tracetui.spans.log.index import Index
from tracetui.spans.log.parse import read_lines
from tracetui.spans.log.run_builder import RunBuilder
from tracetui.spans.log.source import Source
from tracetui.spans.model.errors import RunGone
from tracetui.spans.model.run import Run


class RunReader:
    """Keeps `run` up with the index. Each reader has a run of its own, so threads share nothing."""

    def __init__(self, index: Index, trace: str) -> None:
        self._index = index
        self._entry = index.entry(trace)
        self._builder = RunBuilder(trace)
        self._extent = self._reached = 0  # the last extent seen, which may still grow, and its end
        self._unread: list[tuple[int, int]] = []
        self._done = 0
        self._chunks: Iterator[list[bytes]] = iter(())
        self._sources: set[Source] = set()
        self._file_run = ""
        self.run = self._builder.run
        """Empty until `read` has found a span, and in pieces until it has returned False."""

    @property
    def progress(self) -> float:
        return min(1.0, self._done / (self._entry.size or 1))

    def read(self, seconds: float = math.inf) -> bool:
        """Work for about `seconds`. Returns whether more is waiting. Raises `RunGone`."""
        deadline = time.perf_counter() + seconds
        self._entry = self._index.shard.entries.get(self.run.trace, self._entry)
        while (lines := self._next_lines()) is not None:
            self._add(lines)
            if time.perf_counter() > deadline:
                break
        for source in self._sources:
            source.verify()
        self._builder.settle(whole=lines is None and self._index.complete)
        return lines is not None

    def _next_lines(self) -> list[bytes] | None:
        while (lines := next(self._chunks, None)) is None:
            if not self._unread and not self._find_unread():
                return None
            low, high = self._unread.pop()
            self._chunks = self._index.chunks(low, high)
            self._sources.add(source := self._index.source_at(low))
            self._file_run = source.file_run
        return lines

    def _find_unread(self) -> bool:
        extents = self._entry.extents_from(self._extent)
        if extents:
            (low, high), self._extent = extents[0], self._extent + len(extents) - 1
            extents[0], self._reached = (self._reached or low, high), extents[-1][1]
        # The index works backwards, but spans that start at one time go in the order of the file.
        self._unread = sorted([(low, high) for low, high in extents if low < high], reverse=True)
        return bool(self._unread)

    def _add(self, lines: list[bytes]) -> None:
        add, trace, run_of = self._builder.add, self.run.trace, self._index.shard.resolver.run_of
        self._done += sum(map(len, lines))
        if self._entry.may_lack_values:
            self._builder.values.expect(b"".join(lines))
        for record in read_lines(lines):
            if (record.trace or run_of(record, self._file_run)) == trace:
                add(record)


def read_run(index: Index, trace: str) -> Run:
    reader = RunReader(index, trace)
    reader.read()
    if not reader.run.by_id:
        raise RunGone(f"the run {trace} has no span that can be read")
    return reader.run
