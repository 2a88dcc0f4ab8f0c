"""The entries of an index, by run. Most are kept packed, which takes a third of the memory."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import cast

from msgspec import msgpack

from tracetui.spans.log.index.run_entry import EntryHead, RunEntry

_MOST_UNPACKED = 2048

_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(RunEntry).decode
_decode_head = msgpack.Decoder(EntryHead).decode


class Entries(Mapping[str, RunEntry]):
    """A lookup may give a copy, which is soon out of date. To change an entry, `edit` it."""

    def __init__(self) -> None:
        self._entries: dict[str, RunEntry | bytes] = {}
        self._unpacked: set[str] = set()
        self._look_at = lru_cache(maxsize=256)(_decode)  # a screenful of runs

    def __getitem__(self, trace: str) -> RunEntry:
        entry = self._entries[trace]
        return self._look_at(entry) if isinstance(entry, bytes) else entry

    def __contains__(self, trace: object) -> bool:
        return trace in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def head(self, trace: str) -> EntryHead:
        """Quicker than the whole entry. A run that is not there has an empty one."""
        entry = self._entries.get(trace) or EntryHead()
        return _decode_head(entry) if isinstance(entry, bytes) else entry

    def edit(self, trace: str) -> RunEntry:
        """The run's entry, or a new one. It can be changed until the next `pack`."""
        entry = self._entries.get(trace)
        if not isinstance(entry, RunEntry):
            entry = self._entries[trace] = RunEntry() if entry is None else _decode(entry)
            self._unpacked.add(trace)
        return entry

    def pop(self, trace: str) -> RunEntry:
        self.edit(trace)
        self._unpacked.discard(trace)
        return cast(RunEntry, self._entries.pop(trace))

    def adopt(self, other: "Entries") -> list[str]:
        """Take over the runs that only `other` has. Returns those that both have."""
        both = [trace for trace in other._entries if trace in self._entries]
        own = {trace: self._entries[trace] for trace in both}
        self._entries |= other._entries | own
        return both

    def pack(self) -> None:
        """Pack those that were edited, once there are many."""
        if len(self._unpacked) > _MOST_UNPACKED:
            self._pack_all()

    def _pack_all(self) -> None:
        for trace in self._unpacked:
            try:
                self._entries[trace] = _encode(self._entries[trace])
            except (UnicodeEncodeError, OverflowError):  # half a surrogate pair, or a vast number
                continue
        self._unpacked.clear()

    def __getstate__(self) -> dict[str, RunEntry | bytes]:
        self._pack_all()
        return self._entries

    def __setstate__(self, state: dict[str, RunEntry | bytes]) -> None:
        Entries.__init__(self)
        self._entries = state
