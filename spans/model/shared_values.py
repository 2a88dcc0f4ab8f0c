"""Payloads: decoding them, and filling in the values that a run wrote once and shares."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, ClassVar

from msgspec import Raw

from tracetui.spans.model.json_codec import loads

MISSING = "[not in this log]"
TOO_DEEP = "[nested too deeply to read]"
TOO_LARGE = "[too large to read: its shared values repeat one another too often]"

REFERENCE = re.compile(rb'@"(?<="@")\s*:\s*"([^"]*)"')
"""`"@": "ref"`. It begins at the `@`, as stopping at each quote is far slower."""
_ONLY_A_REFERENCE = re.compile(rb'\{"@":"(\w+)"\}').fullmatch

# Each join of a long history is a list of its own, so only the latest are kept.
_JOINS_KEPT = 32
# A few lines that double a value each stand for more than any memory holds. So a payload may be
# this many bytes, and this many more for each byte of the run's shared values.
_LEAST_ROOM, _ROOM_PER_BYTE = 32 << 20, 256


class Values:
    """The shared values of one run. Each is decoded once, however many spans hold it."""

    NONE: ClassVar["Values"]
    """For one-line spans, whose payloads mean just what they say."""
    is_masked = False
    """Whether `decode` masks, so that a payload's undecoded text must not be looked at."""

    def __init__(self) -> None:
        self._raw: dict[str, Raw] = {}
        self._is_join: set[str] = set()
        self._parts: dict[str, tuple[list[Any], list[str]]] = {}
        self._whole: dict[str, Any] = {}
        self._joined: dict[str, Any] = {}
        self._missed = False
        self._room = _LEAST_ROOM
        self._sizes: dict[str, int] = {}  # of each value once it is filled in, at the most
        self._awaited: set[str] = set()

    def add(self, ref: str, value: Raw, join: Raw) -> None:
        if not (text := join or value):
            return
        self._raw[ref] = text
        self._room += _ROOM_PER_BYTE * len(text)
        if join:
            self._is_join.add(ref)
        if self._missed:  # what was decoded with a hole in it may be whole now
            self._parts, self._whole, self._joined, self._missed = {}, {}, {}, False

    def expect(self, lines: bytes) -> None:
        """Note the references on some lines of the run, for `lacks_any`."""
        refs = set(REFERENCE.findall(lines))
        self._awaited.update([ref.decode(errors="replace") for ref in refs])

    def lacks_any(self, payloads: Iterable[Raw]) -> bool:
        """Whether any of the run's `payloads`, or any shared value, refers to a missing one."""
        self._awaited = {ref for ref in self._awaited if ref not in self._raw}
        if not self._awaited:
            return False
        texts = chain(payloads, self._raw.values())
        refs = {ref for text in texts for ref in REFERENCE.findall(text)}
        self._awaited = {loads(b'"%b"' % ref) for ref in refs} - self._raw.keys()
        return bool(self._awaited)

    def stored(self, ref: str) -> tuple[Raw, bool] | None:
        """A shared value's undecoded text, and whether that is a join."""
        return (self._raw[ref], ref in self._is_join) if ref in self._raw else None

    def decode(self, raw: Raw) -> Any:
        """The value of a payload; None if it is absent."""
        if not raw:
            return None
        try:
            if self is Values.NONE:
                return loads(raw)
            value, size = self._expand(raw)
            is_too_large = size > self._room + len(raw) and _size(value, {}) > self._room + len(raw)
        except RecursionError:
            return TOO_DEEP
        except OverflowError:
            return TOO_LARGE
        return TOO_LARGE if is_too_large else value

    def _expand(self, raw: Raw) -> tuple[Any, int]:
        """The value, and its size in bytes at the most."""
        text = bytes(raw)
        if b'"@' not in text:
            return loads(text), len(text)
        if only := _ONLY_A_REFERENCE(text):  # as most prompts and long results are
            return self._get(ref := only[1].decode()), len(text) + self._sizes.get(ref, 0)
        refs: list[str] = []
        return self._fill(loads(text), refs), self._size_with(raw, refs)

    def _size_with(self, raw: Raw, refs: list[str]) -> int:
        return len(raw) + sum([self._sizes.get(ref, 0) for ref in refs])

    def _fill(self, value: Any, refs: list[str]) -> Any:
        """`value` with its references filled in. They join `refs`."""
        if type(value) is list:
            return [self._fill(item, refs) for item in value]
        if type(value) is not dict:
            return value
        if "@" in value:
            refs.append(ref := str(value["@"]))
            return self._get(ref)
        return {
            key if key.strip("@") else key[1:]: item
            if type(item) is str
            else self._fill(item, refs)
            for key, item in value.items()
        }

    def _get(self, ref: str) -> Any:
        if ref in self._is_join:
            return self._get_join(ref)
        if ref not in self._raw:
            self._missed = True
            return MISSING
        if ref not in self._whole:
            self._whole[ref], self._sizes[ref] = self._expand(self._raw[ref])
        return self._whole[ref]

    def _get_join(self, ref: str) -> Any:
        joined = self._joined.get(ref)
        if joined is None:
            try:
                joined = self._join(ref)
            except (LookupError, TypeError):
                self._missed = True
                return MISSING
            if len(self._joined) >= _JOINS_KEPT:
                self._joined = dict(list(self._joined.items())[_JOINS_KEPT // 2 :])
            self._joined[ref] = joined
        return joined

    def _join(self, ref: str) -> Any:
        """Build `ref` and the joins that it is made of, oldest first."""
        known = self._joined  # which an eviction replaces, and does not shrink
        order, uses = self._chain(ref, known)
        built: dict[str, Any] = {}

        def cut(base: str, low: int, high: int) -> Any:
            uses[base] -= 1
            if base in built and not uses[base]:
                return _slice(built.pop(base), low, high, is_spent=True)
            if base in self._is_join:
                return _slice(built[base] if base in built else known[base], low, high)
            return _slice(self._get(base), low, high)

        for link in order:
            parts, refs = self._parts_of(link)
            pieces = (cut(*part) if type(part) is tuple else part[:] for part in parts)
            built[link] = _concat(pieces, self._room)
            self._sizes[link] = min(self._size_with(self._raw[link], refs), 1 << 62)
        return built[ref]

    def _chain(self, ref: str, known: dict[str, Any]) -> tuple[list[str], dict[str, int]]:
        """The joins to build, each after its bases, and how often each base is used."""
        order: list[str] = []
        uses: dict[str, int] = defaultdict(int)
        entered: set[str] = set()
        pending = [(ref, False)]  # no recursion, as a chain is as long as its run
        while pending:
            link, ready = pending.pop()
            if ready:
                order.append(link)
            elif link not in entered:
                entered.add(link)
                pending.append((link, True))
                for part in self._parts_of(link)[0]:
                    if type(part) is tuple:
                        uses[base := part[0]] += 1
                        if base in self._is_join and base not in known:
                            pending.append((base, False))
        return order, uses

    def _parts_of(self, ref: str) -> tuple[list[Any], list[str]]:
        """A join's literals, decoded, and its slices as `(ref, from, to)`; and the refs in both."""
        if ref not in self._parts:
            parts, refs = loads(self._raw[ref]), []
            for place, part in enumerate(parts):
                if type(part) is dict:
                    parts[place] = part["@"], part["from"], part["to"]
                    refs.append(part["@"])
                else:
                    parts[place] = self._fill(part, refs)
            self._parts[ref] = parts, refs
        return self._parts[ref]


Values.NONE = Values()


def _slice(source: Any, low: int, high: int, *, is_spent: bool = False) -> Any:
    if source is MISSING or len(source) < high:
        raise LookupError
    if is_spent and not low and type(source) is list:
        del source[high:]  # so that a history grows in place, not by copies
        return source
    return source[low:high]


def _concat(parts: Iterator[Any], room: int) -> Any:
    whole: Any = next(parts, [])
    if type(whole) not in (list, str):
        raise TypeError
    longest = room if type(whole) is str else room // 8
    for part in parts:
        whole += part
        if len(whole) > longest:
            raise OverflowError
    return whole


def _size(value: Any, known: dict[int, int]) -> int:
    """About the bytes of `value` as JSON. What it holds many times is measured once."""
    if type(value) is not list and type(value) is not dict:
        return len(value) + 3 if type(value) is str else 4
    if id(value) not in known:
        items = chain(value, value.values()) if type(value) is dict else value
        known[id(value)] = 2 + sum([_size(item, known) for item in items])
    return known[id(value)]
