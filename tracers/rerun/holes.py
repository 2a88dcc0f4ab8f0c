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
        if type(value) is str:
            return HOLE.sub(lambda m: self.new.get(m[0], m[0]), value) if self.new else value
        if type(value) is list:
            return [self.swap(item) for item in value]
        if type(value) is dict:
            return {self._swap_key(k, value): self._swap_entry(k, v) for k, v in value.items()}
        return value

    def _swap_entry(self, key: str, value: Any) -> Any:
        is_an_id = key in ID_KEYS and type(value) is str
        return (is_an_id and self.ids.get(value)) or self.swap(value)

    def _swap_key(self, key: str, holder: dict[str, Any]) -> str:
        new = self.new.get(key, key) if self.new else key
        return key if new in holder else new
