"""Lazy decoding of large payloads: long lists and objects are decoded a member at a time."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, ClassVar

import msgspec
from msgspec import Raw

from tracetui.spans.genai.messages import role_of
from tracetui.spans.model.json_codec import dumps, loads
from tracetui.spans.model.shared_values import Values
from tracetui.tui.base.payload_weight import LIGHT, is_light
from tracetui.tui.detail.json_scanner import JsonScanner

_BULKY = 5 * LIGHT
_FEW, _MANY = 50, 10_000
_STATE_KEYS, _RECORD_KEYS = 300, 16  # with more, an object is a table, and nobody needs it whole
_DEPTH = 6
_Unscanned = list[JsonScanner] | None
_members = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode


class Lazy:
    """A long list or object whose members are decoded one by one, as they are looked at."""

    _BRACKETS: ClassVar[bytes]

    def __init__(self, values: Values, raw: Raw, members: JsonScanner | list[Raw]) -> None:
        self._values, self._raw, self._members = values, raw, members
        self._member = lru_cache(maxsize=256)(self._peek)

    @property
    def counted(self) -> bool:
        """Whether all members have been found. Until then it has only the first ones."""
        return not isinstance(self._members, JsonScanner) or self._members.whole

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: int) -> Any:
        return self._member(index)

    def __iter__(self) -> Iterator[Any]:
        return map(self._member, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lazy) and self._raw == other._raw

    def part(self, start: int, end: int) -> Any:
        """Some members, as a plain list or object."""
        text = b",".join([self._members[index] for index in range(start, end)])
        return self._values.decode(Raw(self._BRACKETS % text))

    def whole(self) -> Any:
        return self._values.decode(self._raw)

    def _peek(self, index: int) -> Any:
        return peek(self._values, self._members[index])


class LazyList(Lazy):
    _BRACKETS = b"[%s]"


class LazyObject(Lazy):
    """Each member is an object of one key."""

    _BRACKETS = b"{%s}"

    def items(self) -> Iterator[tuple[str, Any]]:
        return (pair for member in self for pair in member.items())

    def _peek(self, index: int) -> Any:
        return peek(self._values, Raw(self._BRACKETS % self._members[index]))


def peek(values: Values, raw: Raw, unscanned: _Unscanned = None, depth: int = _DEPTH) -> Any:
    """What `values.decode` gives, but with a `Lazy` for each very long thing near the top.

    With `unscanned`, the longest are not counted yet, and their `JsonScanner` join it.
    """
    if not depth or is_light(values, raw, set()):
        return values.decode(raw)
    if _opening(raw) == b'"':  # it holds no references, and looking for them would take as long
        return loads(raw)
    if lazy := _uncounted(values, raw, unscanned, _most_keys(depth)):
        return lazy
    try:
        members = _members(raw)
    except (ValueError, RecursionError):  # JSON that only the lenient codec reads
        return values.decode(raw)
    if isinstance(members, dict):
        return _peek_object(values, raw, members, unscanned, depth)
    if len(members) > _FEW:
        return _long_list(values, raw, members)
    return [peek(values, item, unscanned, depth - 1) for item in members]


def _peek_object(
    values: Values, raw: Raw, members: dict[str, Raw], unscanned: _Unscanned, depth: int
) -> Any:
    shares = values is not Values.NONE
    if shares and "@" in members:
        stored = values.stored(str(Values.NONE.decode(members["@"])))
        if stored and not stored[1]:
            return peek(values, stored[0], unscanned, depth)
        return values.decode(raw)
    if len(members) > _most_keys(depth):
        pairs = [Raw(b"%s:%s" % (dumps(key), item)) for key, item in members.items()]
        return LazyObject(values, raw, pairs)
    if shares and not all(key.strip("@") for key in members):
        return values.decode(raw)
    return {key: peek(values, item, unscanned, depth - 1) for key, item in members.items()}


def _most_keys(depth: int) -> int:
    return _STATE_KEYS if depth == _DEPTH else _RECORD_KEYS


def _long_list(values: Values, raw: Raw, members: list[Raw]) -> Any:
    lazy = LazyList(values, raw, members)
    # A conversation has to be whole to be compared with the one before.
    bulky = len(raw) > _BULKY and not role_of(lazy[0])
    return lazy if bulky or len(members) > _MANY else values.decode(raw)


def _opening(raw: Raw) -> bytes:
    return bytes(memoryview(raw)[:1])


def _uncounted(values: Values, raw: Raw, unscanned: _Unscanned, most_keys: int) -> Lazy | None:
    """A lazy value with only its first members, if even counting them all would be slow."""
    opening = _opening(raw)
    if unscanned is None or len(raw) <= _BULKY or opening not in b"[{":
        return None
    members = JsonScanner(raw)
    members.scan()
    lazy = (LazyList if opening == b"[" else LazyObject)(values, raw, members)
    if len(members) <= (_FEW if opening == b"[" else most_keys) or role_of(lazy[0]):
        return None
    unscanned.append(members)
    return lazy


def as_text(value: Any) -> str:
    """A string as it is, and anything else as indented JSON."""
    if isinstance(value, str):
        return value
    text = json.dumps(value, ensure_ascii=False, default=Lazy.whole)
    return indented(text.encode(errors="backslashreplace"))


def indented(text: bytes) -> str:
    try:
        return msgspec.json.format(text).decode(errors="replace")
    except (ValueError, RecursionError):  # half a surrogate pair, or nesting without end
        return text.decode(errors="replace")
