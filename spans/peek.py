"""Looking into a payload of any size: what is slow to decode says so, and long lists stay lazy."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, overload

import msgspec
from msgspec import Raw

from tracetui.spans.conversation import role_of
from tracetui.spans.values import Values

LIGHT = 200_000
"""Bytes of JSON that decode in about a millisecond."""

_REF_COST = 2_000  # following a reference takes as long as decoding this many bytes
_FEW, _MANY = 50, 10_000
_REFS = re.compile(rb'"@": ?"([^"]*)"')
_members = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode


class LazyList(Sequence[Any]):
    """A long list whose items are decoded one by one, as they are looked at."""

    def __init__(self, values: Values, items: list[Raw]) -> None:
        self._values, self._items = values, items
        self._item = lru_cache(maxsize=256)(lambda index: peek(values, items[index]))

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._values.decode(Raw(b"[%s]" % b",".join(self._items[index])))
        return self._item(index)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), 100):
            yield from self[start : start + 100]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LazyList) and self._items == other._items


def is_light(values: Values, raw: Raw, known: set[str]) -> bool:
    """Whether a payload decodes at once. `known` are shared values that were decoded before.

    If it does, the shared values that it holds join `known`.
    """
    refs: set[str] = set()
    weight = 0
    for text in _texts(values, raw, known, refs):
        weight += len(text) + _REF_COST
        if weight > LIGHT:
            return False
    known |= refs
    return True


def learn(values: Values, raw: Raw, known: set[str]) -> None:
    """After `peek`, add to `known` the shared values of a payload that stay decoded."""
    refs: set[str] = set()
    if all(len(text) <= LIGHT for text in _texts(values, raw, known, refs)):
        known |= refs


def _texts(values: Values, raw: Raw, known: set[str], refs: set[str]) -> Iterator[Raw]:
    """The payload and the unknown shared values under it, whose refs are put in `refs`."""
    pending = [raw]
    while pending:
        yield (text := pending.pop())
        for match in () if values is Values.NONE else _REFS.findall(text):
            ref = match.decode(errors="replace")
            if ref not in known and ref not in refs and (stored := values.stored(ref)):
                refs.add(ref)
                pending.append(stored[0])


def peek(values: Values, raw: Raw, depth: int = 6) -> Any:
    """What `values.decode` gives, but with a `LazyList` for each very long list near the top."""
    if not depth or is_light(values, raw, set()):
        return values.decode(raw)
    try:
        members = _members(raw)
    except (ValueError, RecursionError):  # a string, or JSON that only the lenient codec reads
        return values.decode(raw)
    if isinstance(members, list):
        if len(members) <= _FEW:
            return [peek(values, item, depth - 1) for item in members]
        lazy = LazyList(values, members)
        # A conversation has to be whole to be compared with the one before.
        bulky = len(raw) > 5 * LIGHT and not role_of(lazy[0])
        return lazy if bulky or len(members) > _MANY else values.decode(raw)
    if values is not Values.NONE and "@" in members:
        stored = values.stored(str(Values.NONE.decode(members["@"])))
        return peek(values, stored[0], depth) if stored and not stored[1] else values.decode(raw)
    if len(members) > _FEW or (values is not Values.NONE and any("@" in key for key in members)):
        return values.decode(raw)
    return {key: peek(values, item, depth - 1) for key, item in members.items()}


def as_text(value: Any) -> str:
    """A string as it is, and anything else as indented JSON."""
    if isinstance(value, str):
        return value
    return indented(compact(value))


def compact(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=list).encode(errors="backslashreplace")


def indented(text: bytes) -> str:
    try:
        return msgspec.json.format(text).decode(errors="replace")
    except (ValueError, RecursionError):  # half a surrogate pair, or nesting without end
        return text.decode(errors="replace")
