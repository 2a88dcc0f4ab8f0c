"""Snapshots: `snapshot(value) == value` for as long as the value would be written the same.

Programs edit values in place, so identity proves nothing. A snapshot shares the value's strings,
which lets Python compare a whole history in C, mostly by pointer. It holds none of the program's
objects.
"""

import operator
from functools import lru_cache
from itertools import compress, count
from typing import Any

from tracetui.tracers.serialize.converters import Secret, all_fields, converter_for
from tracetui.tracers.serialize.introspect import ancestry
from tracetui.tracers.serialize.to_json import are_numbers
from tracetui.tracers.signals import reraise_if_from_signal

_MESSAGE = "langchain_core.BaseMessage"
NEVER = object()
"""The snapshot that equals nothing."""


class _Object:
    __slots__ = ("kind", "seen", "view")

    def __init__(self, value: Any) -> None:
        kind: type = type(value)
        self.kind, self.view = kind, converter_for(kind)
        self.seen = snapshot(self.view(value))

    def __eq__(self, other: Any) -> Any:
        return type(other) is self.kind and self.seen == self.view(other)


class _Exactly:
    """For 0, 1 and the booleans, which equal each other."""

    __slots__ = ("value",)

    def __init__(self, value: float) -> None:
        self.value = value

    def __eq__(self, other: Any) -> Any:
        return type(other) is type(self.value) and other == self.value


class _Anything:
    def __eq__(self, other: Any) -> bool:
        return True


def snapshot(value: Any) -> Any:
    """`value` must be free of cycles."""
    kind = type(value)
    if kind is dict:
        seen = value.copy()  # another thread may be adding to it
        for key, item in seen.items():
            if type(item) is not str:
                seen[key] = snapshot(item)
        return seen
    if kind is list:
        if len(value) > 8 and are_numbers(value) and 0 not in value and 1 not in value:
            return value.copy()
        return [item if type(item) is str else snapshot(item) for item in value]
    if kind is str or value is None or kind is bytes or kind is Secret:
        return value
    if kind is int or kind is float or kind is bool:
        return _Exactly(value) if value in (0, 1) else value
    return _Object(value)


def comparable(items: list[Any]) -> list[Any]:
    """A list as `item_snapshot` sees it: a message or a model is its fields, which C compares."""
    kinds = set(map(type, items))
    opened = {kind for kind in kinds if _fields_to_copy(kind) is not None}
    if not opened:
        return items
    if opened == kinds:
        return list(map(all_fields, items))
    return [item.__dict__ if type(item) in opened else item for item in items]


def item_snapshot(item: Any) -> Any:
    """The snapshot of one item of a `comparable` list."""
    kind: type = type(item)
    names = None if kind is str else _fields_to_copy(kind)
    if names is None:
        return snapshot(item)
    fields = item.__dict__.copy()
    for name in names:
        value = fields.get(name)
        if value is None or type(value) is str:
            continue
        if name == "artifact" and _MESSAGE in ancestry(kind):  # not recorded, and may be huge
            fields[name] = _Anything()
        elif type(value) in (list, dict) and not value:
            fields[name] = value.copy()
        else:
            fields[name] = snapshot(value)
    return fields


@lru_cache(maxsize=1024)
def _fields_to_copy(kind: Any) -> tuple[str, ...] | None:
    """Of a type that can be compared by its fields, those that need more than their reference."""
    if "pydantic.BaseModel" not in ancestry(kind) or not hasattr(kind, "model_fields"):
        return None
    fields = kind.model_fields
    if _MESSAGE in ancestry(kind):
        recorded = ("content", "additional_kwargs", "tool_calls", "invalid_tool_calls", "artifact")
        return tuple(name for name in recorded if name in fields)
    if converter_for(kind) is not all_fields:
        return None
    numbers = (bool, int, float)
    return tuple(name for name, field in fields.items() if field.annotation not in numbers)


def matches(seen: Any, value: Any) -> bool:
    try:
        return (seen == value) is True
    except Exception:  # an array has come where a number was
        return False


def common_items(seen: list[Any], start: int, live: list[Any], live_start: int) -> int:
    """How many items match from these two places on."""
    if start == live_start == 0 and matches(seen, live[: len(seen)]):  # it has only grown
        return len(seen)
    one, other, length = iter(seen), iter(live), count()
    one.__setstate__(start)  # type: ignore[attr-defined]
    other.__setstate__(live_start)  # type: ignore[attr-defined]
    try:
        return next(compress(length, map(operator.ne, one, other)))
    except Exception:  # the end of either, or an item that cannot be compared
        return next(length) - 1


def common_characters(one: str, other: str) -> int:
    """How long the opening is that two texts share."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one.startswith(other[low:middle], low):
            low = middle
        else:
            high = middle - 1
    return low


def are_same(one: Any, other: Any) -> bool:
    """Whether two of the program's values would be written the same."""
    try:
        return one is other or matches(snapshot(one), other)
    except Exception as error:  # it has a cycle
        reraise_if_from_signal(error)
        return False
