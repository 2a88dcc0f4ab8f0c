"""Ids, times and masked texts: what may differ from the recording, and is swapped in answers."""

import re
from collections import ChainMap
from typing import Any

from tracetui.tracers.serialize import volatile

HOLE = re.compile(
    f"(?P<label>{volatile.LABEL})|(?P<uuid>{volatile.UUID})|(?P<time>{volatile.TIME})"
)
ID_KEYS = frozenset(["id", "tool_call_id", "call_id", "tool_use_id"])


class Holes:
    """Each recorded value, with the one that stands in its place now."""

    def __init__(self, known: "Holes | None" = None) -> None:
        """What is learned on top of `known` is only a trial, until `keep` is called."""
        self._known = known
        self.new: ChainMap[str, str] = known.new.new_child() if known else ChainMap()
        self.ids: ChainMap[str, str] = known.ids.new_child() if known else ChainMap()
        self.old: ChainMap[str, str] = known.old.new_child() if known else ChainMap()

    def keep(self) -> None:
        assert self._known is not None
        self._known.ids.update(self.ids.maps[0])
        self._known.new.update(self.new.maps[0])
        self._known.old.update(self.old.maps[0])

    def pair(self, old: str, new: str) -> bool:
        """False if either already stands for another."""
        if self.new.get(old, new) != new or self.old.get(new, old) != old:
            return False
        self.new[old], self.old[new] = new, old
        return True

    def rename(self, old: str, new: str) -> None:
        """Note the id that a message or a tool call has now."""
        if old != new or old in self.ids:
            self.ids[old], self.old[new] = new, old

    def fill(self, old: str, new: str) -> None:
        """Note the latest value. One label stands for all emails, so two leave it as it is."""
        is_shared = old[0] == "[" and ":" not in old and self.new.get(old, new) != new
        self.new[old] = old if is_shared else new

    def swap(self, value: Any) -> Any:
        """A copy of recorded JSON, with the values of now."""
        new = self.new if any(self.new.maps) else None

        def swapped(value: Any, key: str = "") -> Any:
            kind = type(value)
            if kind is dict:
                entries = {key: swapped(item, key) for key, item in value.items()}
                return entries if new is None else self._with_keys_swapped(entries)
            if kind is list:
                return [swapped(item) for item in value]
            if kind is str and key in ID_KEYS and value in self.ids:
                return self.ids[value]
            if kind is str and new is not None:
                return HOLE.sub(lambda hole: new.get(hole[0], hole[0]), value)
            return value

        return swapped(value)

    def _with_keys_swapped(self, entries: dict[str, Any]) -> dict[str, Any]:
        keys = [self.new.get(key, key) for key in entries]
        return (
            dict(zip(keys, entries.values(), strict=True)) if len({*keys}) == len(keys) else entries
        )
