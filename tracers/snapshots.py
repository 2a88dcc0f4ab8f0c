"""Snapshots: `snapshot(value) == value` for as long as the value would be written the same.

Programs edit values in place, so identity proves nothing. A snapshot shares the value's strings,
which lets Python compare a whole history in C, mostly by pointer. It holds none of the program's
objects.
"""

from collections.abc import Sequence
from typing import Any

from langchain_core import messages

from tracetui.tracers.plain import are_numbers
from tracetui.tracers.views import Secret, view_for

_MESSAGES = {
    messages.AIMessage,
    messages.HumanMessage,
    messages.SystemMessage,
    messages.ToolMessage,
}
_UNRECORDED = ("response_metadata", "usage_metadata")

NEVER = object()
"""The snapshot that equals nothing."""


class _Object:
    __slots__ = ("kind", "seen", "view")

    def __init__(self, value: Any) -> None:
        kind: type = type(value)
        self.kind = kind
        self.view = view_for(kind)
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
    if kind is str or value is None or kind is bytes or kind is Secret:
        return value
    if kind is dict:
        seen = value.copy()  # another thread may be adding to it
        for key, item in seen.items():
            if type(item) is not str:
                seen[key] = snapshot(item)
        return seen
    if kind is list:
        if len(value) > 8 and are_numbers(value) and 0 not in value and 1 not in value:
            return value.copy()
        return [snapshot(item) for item in value]
    if kind is int or kind is float or kind is bool:
        return _Exactly(value) if value in (0, 1) else value
    return _Object(value)


def comparable(items: list[Any]) -> list[Any]:
    """A list as `item_snapshot` sees it: a message is its fields, which C can compare."""
    return [item.__dict__ if type(item) in _MESSAGES else item for item in items]


def item_snapshot(item: Any) -> Any:
    """The snapshot of one item of a `comparable` list."""
    if type(item) not in _MESSAGES:
        return snapshot(item)
    fields = item.__dict__.copy()
    for name, value in fields.items():
        if name == "artifact" and value is not None:
            fields[name] = _Anything()
        elif value is not None and type(value) is not str and name not in _UNRECORDED:
            fields[name] = snapshot(value)
    return fields


def matches(seen: Any, value: Any) -> bool:
    try:
        return (seen == value) is True
    except Exception:  # an array has come where a number was
        return False


def common_length(seen: Sequence[Any], start: int, live: Sequence[Any], live_start: int) -> int:
    """How many items match from these two places on."""
    most = min(len(seen) - start, len(live) - live_start)
    done, step = 0, 1  # the first alone, as most mismatches are there; then all that is left
    while done < most and step:
        step = min(step, most - done)
        here, there = start + done, live_start + done
        if matches(seen[here : here + step], live[there : there + step]):
            done += step
            step = step if done > 1 else _STRIDE
        else:
            most = done + step - 1
            step //= 2
    return done


_STRIDE = 4096  # bounds what a mismatch wastes on slicing
