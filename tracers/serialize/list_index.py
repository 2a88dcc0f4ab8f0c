"""The long lists that a run has written, and which of them has a stretch of a new one."""

from dataclasses import dataclass
from itertools import count, repeat
from typing import Any

from tracetui.tracers.serialize.converters import SCALARS
from tracetui.tracers.serialize.snapshots import ListSnapshot

_SHORT = 4  # a stretch below this may be bettered by another list
_NONE = (None, 0, 0)


@dataclass(slots=True, eq=False)
class WrittenList:
    ref: str
    items: ListSnapshot


class ListIndex:
    """It only suggests what to compare with: ids are reused, and names mean many things."""

    def __init__(self) -> None:
        self._place_by_id: dict[int, tuple[WrittenList, int]] = {}
        self._by_name: dict[str, WrittenList] = {}

    def is_new(self, items: list[Any], name: str) -> bool:
        return name not in self._by_name and id(items[0]) not in self._place_by_id

    def stretch(self, items: list[Any], at: int, name: str) -> tuple[WrittenList | None, int, int]:
        """The earlier list that has the items from `at` on, where they start, and how many."""
        namesake, by_id = self._by_name.get(name), self._place_by_id.get(id(items[at]))
        places = [by_id] if by_id else []
        if namesake and (namesake, at) != by_id:
            is_likely_same = not at and len(namesake.items.seen) == len(items)
            places.insert(0 if is_likely_same else 1, (namesake, at))
        best: tuple[WrittenList | None, int, int] = _NONE
        for old, start in places:
            length = old.items.common(start, items, at)
            if length > best[2]:
                best = old, start, length
            if length >= _SHORT:
                break
        # One small item is shorter than a reference to it.
        return _NONE if best[2] == 1 and type(items[at]) in SCALARS else best

    def add(
        self, items: list[Any], name: str, new: WrittenList, grown: WrittenList | None = None
    ) -> int:
        """Returns how many items are new. `grown` is the list that it begins with, if any."""
        known = 0
        if grown:  # the places of its old items still hold
            known = len(grown.items.seen)
            grown.ref, grown.items, new = new.ref, new.items, grown
        places = zip(repeat(new), count(known))
        self._place_by_id.update(zip(map(id, items[known:]), places, strict=False))
        self._by_name[name] = new
        return len(items) - known

    def clear(self) -> None:
        self._place_by_id.clear()
        self._by_name.clear()
