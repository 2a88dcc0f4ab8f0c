"""The long lists that a run has written, and which of them has a stretch of a new one."""

from dataclasses import dataclass
from itertools import count, repeat
from typing import Any

from tracetui.tracers.serialize.converters import SCALARS
from tracetui.tracers.serialize.snapshots import ListSnapshot

_SHORT = 4  # a stretch below this may be bettered by another list


@dataclass(slots=True, eq=False)
class WrittenList:
    ref: str
    items: ListSnapshot


Stretch = tuple[WrittenList | None, int, int]
"""An earlier list, where the items start in it, and how many they are."""
_NEW: Stretch = (None, 0, 0)


class ListIndex:
    """It only suggests what to compare with: ids are reused, and names mean many things."""

    def __init__(self) -> None:
        self._place_by_id: dict[int, tuple[WrittenList, int]] = {}
        self._by_name: dict[str, WrittenList] = {}

    def is_new(self, items: list[Any], name: str) -> bool:
        return name not in self._by_name and id(items[0]) not in self._place_by_id

    def stretches(self, items: list[Any], name: str) -> list[Stretch]:
        """`items` from end to end, as stretches of earlier lists and single new items."""
        namesake = self._by_name.get(name)
        if namesake and len(namesake.items.seen) == len(items):
            edits = namesake.items.differences(items)
            if edits == []:
                return [(namesake, 0, len(items))]
            if edits is not None and self._are_in_place(edits, items):
                return _around(edits, namesake, len(items))
        if not namesake and self._place_by_id.keys().isdisjoint(map(id, items)):
            return [_NEW] * len(items)
        stretches, at = [], 0
        while at < len(items):
            stretches.append(stretch := self._stretch(items, at, name))
            at += stretch[2] or 1
        return stretches

    def _are_in_place(self, edits: list[int], items: list[Any]) -> bool:
        """Whether no other list is worth a search: few items differ, or none of them has moved."""
        is_few = 4 * len(edits) <= len(items)
        return is_few or self._place_by_id.keys().isdisjoint([id(items[at]) for at in edits])

    def _stretch(self, items: list[Any], at: int, name: str) -> Stretch:
        best = _NEW
        for old, start in self._places(items, at, name):
            length = old.items.common(start, items, at)
            if length >= _SHORT:
                return old, start, length
            if length > best[2]:
                best = old, start, length
        # One small item is shorter than a reference to it.
        return _NEW if best[2] == 1 and type(items[at]) in SCALARS else best

    def _places(self, items: list[Any], at: int, name: str) -> tuple[tuple[WrittenList, int], ...]:
        """Where the item at `at` may have been before, the likeliest first."""
        namesake, by_id = self._by_name.get(name), self._place_by_id.get(id(items[at]))
        if not namesake or at >= len(namesake.items.seen) or by_id == (namesake, at):
            return (by_id,) if by_id else ()
        if not by_id:
            return ((namesake, at),)
        is_likely_same = not at and len(namesake.items.seen) == len(items)
        return ((namesake, at), by_id) if is_likely_same else (by_id, (namesake, at))

    def add(
        self,
        items: list[Any],
        name: str,
        ref: str,
        seen: list[Any],
        grown: WrittenList | None = None,
    ) -> int:
        """Returns how many items are new. `grown` is the list that it begins with, if any."""
        new, known = WrittenList(ref, ListSnapshot(seen)), 0
        if grown:  # the places of its old items still hold
            known = len(grown.items.seen)
            grown.ref, grown.items, new = ref, new.items, grown
        places = zip(repeat(new), count(known))
        self._place_by_id.update(zip(map(id, items[known:]), places, strict=False))
        self._by_name[name] = new
        return len(items) - known

    def clear(self) -> None:
        self._place_by_id.clear()
        self._by_name.clear()


def _around(edits: list[int], old: WrittenList, size: int) -> list[Stretch]:
    """The stretches of a list that is `old` but for the items at `edits`."""
    stretches: list[Stretch] = []
    start = 0
    for edit in [*edits, size]:
        if edit > start:
            stretches.append((old, start, edit - start))
        stretches.append(_NEW)
        start = edit + 1
    return stretches[:-1]
