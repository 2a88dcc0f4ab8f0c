"""The index of a log: an entry for each run, made from the end of each file towards its start."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import accumulate
from typing import TYPE_CHECKING

from tracetui.spans.log.index.run_entry import RunEntry
from tracetui.spans.log.index.shard import IndexShard
from tracetui.spans.log.parallel import WORTH_FORKING, cores, fork_behind, fork_map
from tracetui.spans.log.source import CHUNK, Source
from tracetui.spans.model.errors import RunGone
from tracetui.spans.model.shared_values import REFERENCE

if TYPE_CHECKING:
    from concurrent.futures import Future

# An address is a source's number and an offset into it, in one integer.
_OFFSET_BITS = 44
_OFFSET = (1 << _OFFSET_BITS) - 1

Sieve = Callable[[bytes], list[tuple[int, int]]]
"""Gives the start and end of those lines in a chunk that are worth reading."""


class Index:
    """With a `sieve`, it knows only of the lines that pass."""

    def __init__(self, sources: list[Source], sieve: Sieve | None = None) -> None:
        self.sources = sources
        self.shard = IndexShard()
        self._sieve = sieve
        self._reached: list[int] = []
        self._unread: list[tuple[int, int]] = []
        self._delegated: dict[tuple[int, int], Future[IndexShard]] = {}

    @property
    def complete(self) -> bool:
        return not (self._unread or self._delegated)

    @property
    def unread_bytes(self) -> int:
        return sum(high - low for low, high in [*self._unread, *self._delegated])

    def catch_up(self) -> None:
        """Take on the lines that the sources have gained. They are read before older ones."""
        self._reached += [0] * (len(self.sources) - len(self._reached))
        for number, (source, reached) in enumerate(zip(self.sources, self._reached, strict=False)):
            if source.end > reached:
                base = number << _OFFSET_BITS
                self._unread.append((base + reached, base + source.end))
                self._reached[number] = source.end

    def step(self) -> None:
        """Read one chunk: about a millisecond's work."""
        if self._unread:
            self._count(*self._take(CHUNK))
        else:
            self._collect()
        if self.complete:
            self.shard.find_traced_parents()

    def delegate(self) -> None:
        """Have other processes help `step` with a large log. Forks: see `fork_map`."""
        if cores() > 1 and self.unread_bytes > WORTH_FORKING:
            newest = self._take(CHUNK)
            shares = self._take_all(max(16 * CHUNK, self.unread_bytes // 256))
            self._delegated = dict(zip(shares, fork_behind(self._count_share, shares), strict=True))
            self._unread = [newest]

    def close(self) -> None:
        for future in self._delegated.values():
            future.cancel()

    def _collect(self) -> None:
        """Take in a share that a worker has read, or take back one that none has begun."""
        for share, future in self._delegated.items():
            if future.done() or future.cancel():
                del self._delegated[share]
                if future.cancelled() or future.exception():  # an error is raised by `_count`
                    self._unread.append(share)
                else:
                    self.shard.merge(future.result())
                return
        time.sleep(0.001)

    def finish(self, *, fork: bool) -> None:
        """Read all that is left; if `fork`, on every core."""
        if fork and self.unread_bytes > WORTH_FORKING:
            shares = self._take_all(min(WORTH_FORKING, self.unread_bytes // (8 * cores())))
            for shard in fork_map(self._count_share, shares):
                self.shard.merge(shard)
            self.shard.find_traced_parents()
        while not self.complete:
            self.step()

    def number_at(self, address: int) -> int:
        return address >> _OFFSET_BITS

    def source_at(self, address: int) -> Source:
        return self.sources[address >> _OFFSET_BITS]

    def read(self, low: int, high: int) -> bytes:
        return self.source_at(low).read(low & _OFFSET, high & _OFFSET)

    def chunks(self, low: int, high: int) -> Iterator[list[bytes]]:
        """The lines from `low` to `high`, a chunk at a time. Verify the source afterwards."""
        size = CHUNK
        while low < high:
            data = self.read(low, min(high, low + size))
            lines = BytesIO(data).readlines()
            if len(data) == size < high - low and not data.endswith(b"\n"):
                lines.pop()
            if not data:
                raise self.source_at(low).rewritten()
            size = CHUNK if lines else 4 * size
            low += sum(map(len, lines))
            yield lines

    def entry(self, trace: str) -> RunEntry:
        """As it is now: ask again once the index has read more."""
        try:
            return self.shard.entries[trace]
        except KeyError:
            raise RunGone(f"the run {trace} is no longer in the log") from None

    def lines_of(self, trace: str) -> Iterator[bytes]:
        """The lines that hold a run's records, in the order of their files."""
        for low, high in sorted(self.entry(trace).extents_from(0)):
            for lines in self.chunks(low, high):
                self.source_at(low).verify()
                yield from lines

    def has_all_values(self, entry: RunEntry) -> bool:
        """True if a run's shared values are just those that it refers to. Reads all its bytes."""
        refs: set[bytes] = set()
        for low, high in entry.extents_from(0):
            for at in range(low, high, 8 * CHUNK):  # overlapping, so that none is cut in two
                data = self.read(at, min(high, at + 8 * CHUNK + 256))
                refs.update(REFERENCE.findall(data))
        return entry.holds_values([ref.decode(errors="replace") for ref in refs])

    def line_numbers(self, addresses: list[int]) -> list[int | None]:
        """Counted from 1 in the user's file; None while earlier lines are unread."""
        if not self.complete:
            return [None] * len(addresses)
        starts = sorted(self.shard.newlines)
        before = [0, *accumulate(self.shard.newlines[start] for start in starts)]
        numbers: list[int | None] = []
        for address in addresses:
            chunk = bisect_right(starts, address) - 1
            first = bisect_right(starts, address & ~_OFFSET) - 1
            line = before[chunk] - before[first] + self.read(starts[chunk], address).count(b"\n")
            origins = self.source_at(address).line_numbers
            numbers.append(origins[line] if line < len(origins) else line + 1)
        return numbers

    def _take_all(self, size: int) -> list[tuple[int, int]]:
        shares = []
        while self._unread:
            shares.append(self._take(size))
        return shares

    def _take(self, size: int) -> tuple[int, int]:
        """Remove about `size` bytes of whole lines from the end of what is unread."""
        low, high = self._unread.pop()
        if high - low > size:
            cut = self.source_at(low).line_start((high - size) & _OFFSET, low & _OFFSET)
            if cut > low & _OFFSET:
                self._unread.append((low, low := (low & ~_OFFSET) + cut))
        return low, high

    def _count(self, low: int, high: int) -> None:
        data = self.read(low, high)
        self.source_at(low).verify()
        if self._sieve is None:
            lows = list(accumulate(map(len, BytesIO(data)), initial=low))
            lows, highs = lows[:-1], lows[1:]
            self.shard.newlines[low] = len(lows) - (data[-1:] not in b"\n")
        else:
            passed = self._sieve(data)
            data = b"".join([data[start:end] for start, end in passed])
            lows, highs = [low + start for start, _ in passed], [low + end for _, end in passed]
            # `listen` writes plain lines, but their graphs and routers take the whole run to see.
            self.shard.has_foreign |= b'"langgraph_node"' in data
        self.shard.count(data, lows, highs, self.number_at(low), self.source_at(low).file_run)

    def _count_share(self, share: tuple[int, int]) -> IndexShard:
        part = Index(self.sources, self._sieve)
        part._unread, part.shard.prices = [share], self.shard.prices
        while part._unread:
            part._count(*part._take(2 * CHUNK))  # more would outgrow the processor's cache
        return part.shard
