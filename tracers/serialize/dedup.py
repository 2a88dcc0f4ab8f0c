"""Writing each large value once per run, and a list that has grown as the old one plus the new.

`docs/format.md` specifies the `value` events and the `{"@": ref}` that stands for one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any

import orjson

from tracetui.tracers.ids import new_id
from tracetui.tracers.masking import Masker
from tracetui.tracers.serialize.fast_path import encode_whole
from tracetui.tracers.serialize.introspect import ancestry
from tracetui.tracers.serialize.snapshots import (
    NEVER,
    common_characters,
    common_items,
    comparable,
    item_snapshot,
    matches,
    snapshot,
)
from tracetui.tracers.serialize.to_json import CONTAINER, SHORT_TEXT, Serializer, are_numbers

_GROWING_TEXT = 1024
_LONG = 4
_BULK = 64
_HEAVY_LIST = CONTAINER + 6
_HEAVY = 7 * CONTAINER
_NO_REPLY: tuple[Any, Any, Any] = (NEVER, None, None)


@dataclass(slots=True)
class _Written:
    ref: str
    seen: Any
    """Its snapshot; for a long list, one for each item."""
    cost: int = 0


class DedupSerializer(Serializer):
    """The values of one run. `emit` is given the fields of each `value` event."""

    def __init__(self, masker: Masker, emit: Callable[[str, str, Any], None]) -> None:
        super().__init__(masker)
        self._emit = emit
        # These only suggest what to compare with: ids are reused, and names mean many things.
        self._place_by_id: dict[int, tuple[_Written, int]] = {}
        self._list_by_name: dict[str, _Written] = {}
        self._whole_by_name: dict[str, _Written] = {}
        self._text_by_opening: dict[str, _Written] = {}
        self._reply = _NO_REPLY
        self._shared = 0  # the part of `_spent` that went into shared values
        self._in_item = False  # an item is shared with its list, not by itself

    def serialize(self, name: str, value: Any) -> Any:
        """The payload `name` of a span, as masked JSON that may refer to shared values."""
        kind: type = type(value)
        if name == "tools":
            return self.tools(value)
        if kind is not dict and "langchain_core.AIMessage" in ancestry(kind):
            return self.reply(value)
        return self.payload(value)

    def tools(self, tools: list[Any]) -> Any:
        """A payload that is the same from call to call, and so is shared however short it is."""
        self._spent = 0
        plain = self._whole(Serializer._list, tools, "@tools")
        self._forget_depths()
        return plain

    def reply(self, message: Any) -> Any:
        """A model's output. It is about to come twice more: from its node, and in the history."""
        flaws = self._flaws
        plain = self.payload(message)
        self._reply = (
            (item_snapshot(message), plain, type(message)) if self._flaws == flaws else _NO_REPLY
        )
        return plain

    def forget(self) -> None:
        super().forget()
        self._reply = _NO_REPLY
        self._place_by_id.clear()
        self._list_by_name.clear()
        self._whole_by_name.clear()
        self._text_by_opening.clear()

    def _key(self, key: str) -> str:
        return key if key.strip("@") or not key else key + "@"

    def _write(self, field: str, content: Any) -> str:
        ref = new_id()
        self._emit(ref, field, content)
        return ref

    def _new_text(self, text: str) -> Any:
        if self._in_item and SHORT_TEXT <= len(text) < _GROWING_TEXT:  # shared with its list
            return self._masker.text(text)
        return Serializer._new_text(self, text)

    def _text(self, masked: str) -> Any:
        if len(masked) < SHORT_TEXT:
            return masked
        if len(masked) < _GROWING_TEXT:
            return {"@": self._write("value", masked)}
        opening, kept = masked[: _GROWING_TEXT // 2], 0
        if old := self._text_by_opening.get(opening):
            same = common_characters(old.seen, masked)
            kept = max(masked.rfind(" ", 0, same), masked.rfind("\n", 0, same)) + 1
        if old and kept:
            ref = self._write("join", [{"@": old.ref, "from": 0, "to": kept}, masked[kept:]])
        else:
            ref = self._write("value", masked)
        self._text_by_opening[opening] = _Written(ref, masked)
        return {"@": ref}

    def _dict(self, mapping: dict[Any, Any], name: str) -> Any:
        if self._in_item or len(mapping) < (_LONG if name else _BULK):
            return Serializer._dict(self, mapping, name)
        return self._whole(Serializer._dict, mapping, name)

    def _list(self, items: list[Any], name: str) -> Any:
        if (
            len(items) == 1
            and type(items[0]) is self._reply[2]
            and matches(self._reply[0], items[0].__dict__)
        ):
            return [self._reply[1]]
        first: type = type(items[0]) if items else list
        # A single item is shared with the history that it joins. Each Send may carry a history.
        if self._in_item or len(items) < 2 or "langgraph.Send" in ancestry(first):
            return Serializer._list(self, items, name)
        if len(items) < _LONG or are_numbers(items):
            return self._whole(Serializer._list, items, name)
        try:
            self._in_item = True
            return self._long_list(items.copy(), name)
        finally:
            self._in_item = False

    def _whole(self, walk: Callable[..., Any], value: Any, name: str) -> Any:
        """A value that is shared if it is heavy, and written again whenever it changes."""
        old = self._whole_by_name.get(name)
        if old and matches(old.seen, value):
            self._spent += old.cost
            self._shared += old.cost
            return {"@": old.ref}
        if not old and len(value) >= _BULK and (written := self._bulk(value)):
            self._whole_by_name[name] = written
            return {"@": written.ref}
        spent, shared, flaws = self._spent, self._shared, self._flaws
        plain = walk(self, value, name)
        cost = self._spent - spent
        if cost - (self._shared - shared) < _HEAVY or self._flaws > flaws:
            return plain
        self._shared = shared + cost
        ref = self._write("value", plain)
        self._remember(cost)
        self._whole_by_name[name] = _Written(ref, snapshot(value), cost)
        return {"@": ref}

    def _bulk(self, value: Any) -> _Written | None:
        whole = encode_whole(value, self._masker)
        if whole is None:
            return None
        encoded, size = whole
        self._remember(8 * len(encoded))
        self._spent += size
        self._shared += size
        ref = self._write("value", orjson.Fragment(encoded))
        return _Written(ref, orjson.loads(encoded), size)

    def _long_list(self, items: list[Any], name: str) -> Any:
        """A list as stretches of earlier lists, and the items between them."""
        spent, live = self._spent, comparable(items)
        namesake = self._list_by_name.get(name)
        if namesake and len(namesake.seen) == len(live) and matches(namesake.seen, live):
            return {"@": namesake.ref}
        is_unseen = not namesake and id(items[0]) not in self._place_by_id
        if is_unseen and len(items) >= _BULK and (written := self._bulk(items)):
            self._register(items, name, written, None)
            return {"@": written.ref}
        parts: list[Any] = []
        seen: list[Any] = []
        fresh: list[int] = []  # the places in `seen` that are still to fill
        first: _Written | None = None
        while (at := len(seen)) < len(items):
            place = self._place_by_id.get(id(items[at]))
            old, start, length = _stretch(live, at, place, namesake) if place or namesake else _NEW
            if old is None:
                flaws = self._flaws
                if not parts or type(parts[-1]) is not list:
                    parts.append([])
                if type(items[at]) is self._reply[2] and matches(self._reply[0], live[at]):
                    parts[-1].append(self._reply[1])
                    seen.append(self._reply[0])
                    continue
                parts[-1].append(self._value(items[at], name))
                if self._flaws == flaws:
                    fresh.append(at)
                seen.append(NEVER)
                continue
            if not at and length == len(old.seen):
                if length == len(items):
                    return {"@": old.ref}
                first = old
            parts.append({"@": old.ref, "from": start, "to": start + length})
            seen += old.seen[start : start + length]
        self._spent += CONTAINER + len(items)
        is_new = len(parts) == 1 and type(parts[0]) is list
        if is_new and self._spent - spent < _HEAVY_LIST:
            return parts[0]
        self._shared += self._spent - spent
        for at in fresh:
            seen[at] = item_snapshot(items[at])
        ref = self._write("value", parts[0]) if is_new else self._write("join", parts)
        self._register(items, name, _Written(ref, seen), first)
        return {"@": ref}

    def _register(self, items: list[Any], name: str, new: _Written, first: _Written | None) -> None:
        known = 0
        if first:  # it has only grown, so the places of its old items still hold
            known = len(first.seen)
            first.ref, first.seen, new = new.ref, new.seen, first
        places = zip(repeat(new), count(known))
        self._place_by_id.update(zip(map(id, items[known:]), places, strict=False))
        self._list_by_name[name] = new
        self._remember(16 * (len(items) - known))


_NEW = (None, 0, 0)


def _stretch(
    live: list[Any], at: int, place: tuple[_Written, int] | None, namesake: _Written | None
) -> tuple[_Written | None, int, int]:
    """The earlier list that has the items from `at` on, where they start, and how many."""
    old, start = place or (namesake, at)
    length = common_items(old.seen, start, live, at) if old else 0
    if length < _LONG and namesake and (old is not namesake or start != at):
        in_place = common_items(namesake.seen, at, live, at)
        if in_place > length:
            old, start, length = namesake, at, in_place
    # One small item is shorter than a reference to it.
    if length > 1 or (length and type(live[at]) not in (str, int, bool, float)):
        return old, start, length
    return _NEW
