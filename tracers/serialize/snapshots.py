"""Snapshots, which tell whether a value would still be written the same.

Programs edit values in place, so identity proves nothing. `==` is quick, as a snapshot shares the
value's strings, but it takes `0` for `False` and runs the program's `__eq__`. So it is used only
once the types are known to agree. A snapshot holds none of the program's objects.
"""

import gc
import operator
from functools import lru_cache
from itertools import compress, count
from typing import Any

from tracetui.tracers.serialize.converters import MESSAGE, SCALARS, Converter, converter_for
from tracetui.tracers.serialize.introspect import ancestry, dict_reader
from tracetui.tracers.signals import reraise_if_from_signal

_MANY = 24  # from this many items on, comparing them together in C beats a loop
_GROWTH = 32
_PLAIN = SCALARS | {dict, list, bytes}
_KIND, _SEEN = operator.attrgetter("kind"), operator.attrgetter("seen")
_NESTED_FIELDS = ("content", "additional_kwargs", "tool_calls", "invalid_tool_calls")


class _Object:
    """The snapshot of what an object is converted to."""

    __slots__ = ("kind", "seen")

    def __init__(self, kind: Any, seen: Any) -> None:
        self.kind, self.seen = kind, seen


class _Message(dict[str, Any]):
    """A message's fields, which `==` compares with those of a live one.

    A history is compared on every event, and checking its types first would double that cost.
    """

    __slots__ = ()


class _Strict:
    """Within a `_Message`, a part that `==` would compare too loosely."""

    __slots__ = ("seen",)

    def __init__(self, seen: Any) -> None:
        self.seen = seen

    def __eq__(self, value: Any) -> bool:
        return _matches(self.seen, value)


class _Anything:
    def __eq__(self, value: Any) -> bool:
        return True


NEVER = _Object(None, None)
"""The snapshot that matches nothing."""
_ANYTHING = _Anything()


def snapshot(value: Any) -> Any:
    """`value` must be free of cycles."""
    kind: type = type(value)
    if kind is dict:
        return _dict_snapshot(value)
    if kind is list:
        if len(value) > 8 and SCALARS.issuperset(map(type, value)):
            return value.copy()
        return [item if type(item) in SCALARS else snapshot(item) for item in value]
    if kind in SCALARS or kind is bytes:
        return value
    if MESSAGE in ancestry(kind):
        return _message_snapshot(dict_reader(kind)(value))
    return _Object(kind, snapshot(converter_for(kind)(value)))


def _dict_snapshot(mapping: dict[Any, Any]) -> Any:
    seen = mapping.copy()  # another thread may be adding to it
    for key, item in seen.items():
        if type(key) is not str:  # it may be one of the program's objects
            return _Object(dict, snapshot(_pairs(mapping)))
        if type(item) not in SCALARS:
            seen[key] = snapshot(item)
    return seen


def _pairs(mapping: dict[Any, Any]) -> list[list[Any]]:
    return [list(mapping), list(mapping.values())]


def _message_snapshot(fields: dict[str, Any]) -> _Message:
    seen = _Message(fields)
    for name in _NESTED_FIELDS:
        value = seen.get(name)
        if value is not None and type(value) is not str:
            is_empty = type(value) in (list, dict) and not value
            seen[name] = value.copy() if is_empty else _strict(value)
    if seen.get("artifact") is not None:  # not recorded, and may be huge
        seen["artifact"] = _ANYTHING
    return seen


def _strict(value: Any) -> Any:
    kind = type(value)
    if kind is list:
        return [item if type(item) is str else _strict(item) for item in value]
    if kind is dict and {str}.issuperset(map(type, value)):
        return {key: item if type(item) is str else _strict(item) for key, item in value.items()}
    return None if value is None else _Strict(snapshot(value))


def matches(seen: Any, value: Any) -> bool:
    """Whether `seen` is a snapshot of `value` as it is now."""
    try:
        return _matches(seen, value)
    except Exception as error:  # it is being changed, or cannot be converted
        reraise_if_from_signal(error)
        return False


def _matches(seen: Any, value: Any) -> bool:
    kind: Any = type(value)
    if type(seen) is kind:
        if kind is dict:
            return _items_match([*seen, *seen.values()], [*value, *value.values()])
        return _items_match(seen, value) if kind is list else bool(seen == value)
    if type(seen) is _Message:
        return MESSAGE in ancestry(kind) and seen == dict_reader(kind)(value)
    if type(seen) is not _Object or kind is not seen.kind:
        return False
    return _matches(seen.seen, _pairs(value) if kind is dict else converter_for(kind)(value))


def _items_match(seen: list[Any], items: list[Any]) -> bool:
    if len(seen) != len(items):
        return False
    if len(seen) < _MANY:
        return all(map(operator.is_, seen, items)) or _matching_items(seen, items) == len(seen)
    return ListSnapshot(seen).matching(items) == len(seen)


def _matching_items(seen: list[Any], items: list[Any]) -> int:
    """Of two lists of one length, how many items match before the first that does not."""
    for at, old in enumerate(seen):
        if old is not items[at] and not _matches(old, items[at]):
            return at
    return len(seen)


class Snapshot:
    """The snapshot of a dict or a list that is compared often, such as a model's tools."""

    __slots__ = ("_types", "seen")

    def __init__(self, seen: Any) -> None:
        self.seen = seen
        self._types: list[list[type]] = []

    def matches(self, value: Any) -> bool:
        types = self._types = self._types or _types_by_level([self.seen])
        if not _PLAIN.issuperset(types[-1]):
            return matches(self.seen, value)
        is_equal = _has_types([value], types) and self.seen == value
        return is_equal and (type(value) is list or list(self.seen) == list(value))


class ListSnapshot:
    """The snapshots of a list's items, which are compared together in C where that is exact."""

    __slots__ = ("_comparable", "_kind", "_types", "seen")

    def __init__(self, seen: list[Any]) -> None:
        self.seen = seen
        self._comparable: list[Any] | None = None
        self._kind: Any = None
        self._types: list[list[type]] = []

    def common(self, start: int, items: list[Any], at: int) -> int:
        """How many snapshots from `start` on match the items from `at` on."""
        seen, length = self.seen, 0
        most = min(len(seen) - start, len(items) - at)
        try:
            if most == len(seen) and at <= 2:  # most lists have only grown, or gained a preamble
                return self.matching(items[at : at + most])
            if most > 0 and _matches(seen[start], items[at]):
                length, window = 1, _GROWTH
            while length and (window := min(window, most - length)):
                old, new = start + length, at + length
                matching = ListSnapshot(seen[old : old + window]).matching(
                    items[new : new + window]
                )
                length += matching
                window = _GROWTH * window if matching == window else 0
        except Exception as error:  # it is being changed, or cannot be converted
            reraise_if_from_signal(error)
        return length

    def matching(self, items: list[Any]) -> int:
        """Of as many items as it has, how many match before the first that does not."""
        differences = self.differences(items)
        if differences is None:
            return _matching_items(self.seen, items)
        return differences[0] if differences else len(items)

    def differences(self, items: list[Any]) -> list[int] | None:
        """Of as many items as it has, where they do not match; None if C cannot tell."""
        if self.seen[0] is items[0] and all(map(operator.is_, self.seen, items)):
            return []  # texts or numbers, which a snapshot shares
        try:
            if (live := self._as_comparable(items)) is None:
                return None
            if self._comparable == live:
                return []
            return list(compress(count(), map(operator.ne, self._comparable or (), live)))
        except Exception as error:  # one cannot be converted
            reraise_if_from_signal(error)
            return None

    def _as_comparable(self, items: list[Any]) -> list[Any] | None:
        """`items` in the form that `==` compares exactly with `_comparable`, if they have one."""
        if self._comparable is None:
            self._prepare()
        if self._kind is _Message:
            read = _reader_of_messages(frozenset(map(type, items)))
            return list(map(read, items)) if read else None
        if self._kind is not None:
            if set(map(type, items)) != {self._kind}:
                return None
            items = list(map(converter_for(self._kind), items))
        return items if _has_types(items, self._types) else None

    def _prepare(self) -> None:
        seen, kinds = self.seen, set(map(type, self.seen))
        if kinds == {_Message}:
            self._comparable, self._kind = seen, _Message
            return
        if kinds == {_Object} and set(map(_KIND, seen)) == {seen[0].kind} - {dict, None}:
            self._kind, seen = seen[0].kind, list(map(_SEEN, seen))
        self._types, self._comparable = _types_by_level(seen), seen


@lru_cache(maxsize=256)
def _reader_of_messages(kinds: frozenset[type]) -> Converter | None:
    readers = {dict_reader(kind) if MESSAGE in ancestry(kind) else None for kind in kinds}
    return readers.pop() if len(readers) == 1 else None


def _types_by_level(seen: list[Any]) -> list[list[type]]:
    """It ends at a level with a snapshot's own classes. They are in no value, so none passes."""
    levels = []
    while seen:
        levels.append(types := list(map(type, seen)))
        seen = gc.get_referents(*seen) if _PLAIN.issuperset(types) else []
    return levels


def _has_types(items: list[Any], levels: list[list[type]]) -> bool:
    for types in levels:
        if list(map(type, items)) != types:
            return False
        items = gc.get_referents(*items)
    return not items


def are_same(one: Any, other: Any) -> bool:
    """Whether two of the program's values would be written the same."""
    try:
        return one is other or matches(snapshot(one), other)
    except Exception as error:  # it has a cycle
        reraise_if_from_signal(error)
        return False
