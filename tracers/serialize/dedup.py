"""Writing each large value once per run, and a list that has grown as the old one plus the new.

`docs/format.md` specifies the `value` events and the `{"@": ref}` that stands for one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson

from tracetui.tracers.ids import new_id
from tracetui.tracers.masking import Masker
from tracetui.tracers.serialize.fast_path import encode_whole
from tracetui.tracers.serialize.introspect import ancestry
from tracetui.tracers.serialize.list_index import ListIndex, Stretch
from tracetui.tracers.serialize.snapshots import NEVER, Snapshot, matches, snapshot
from tracetui.tracers.serialize.to_json import CONTAINER, SHORT_TEXT, Serializer, are_numbers

_GROWING_TEXT = 1024
_TOOLS = "@tools"
_LONG = 4
_BULK = 64
_BULK_LIST = 16
_HEAVY_LIST = CONTAINER + 6
_HEAVY = 7 * CONTAINER


@dataclass(slots=True)
class _Written:
    ref: str
    snapshot: Snapshot
    cost: int


@dataclass(slots=True)
class _Converted:
    """A message. Most come several times: from a model, from its node, and in the history."""

    seen: Any
    plain: Any
    cost: int


class DedupSerializer(Serializer):
    """The values of one run. `emit` is given the fields of each `value` event.

    It is not re-entrant, and is of no more use after an exception.
    """

    def __init__(self, masker: Masker, emit: Callable[[str, str, Any], None]) -> None:
        super().__init__(masker)
        self._emit = emit
        self._unsent: list[tuple[str, str, Any]] = []  # the payload may yet name a secret in them
        # These only suggest what to compare with: names mean many things.
        self._lists = ListIndex()
        self._whole_by_name: dict[str, _Written] = {}
        self._text_by_opening: dict[str, tuple[str, str]] = {}  # its ref, and itself
        self._message_by_id: dict[int, _Converted] = {}
        self._shared = 0  # the part of `_spent` that went into shared values
        self._in_item = False  # an item is shared with its list, not by itself

    def serialize(self, name: str, value: Any) -> Any:
        """The payload `name` of a span, as masked JSON that may refer to shared values."""
        plain = self.payload(value, name)
        if self._unsent:
            for event in self._unsent:
                self._emit(*event)
            self._unsent.clear()
        return plain

    def _root(self, value: Any, name: str) -> Any:
        if name == "tools" and type(value) is list:  # the same on each call, so shared if short too
            return self._whole(Serializer._list, value, _TOOLS)
        return self._value(value, "")

    def _message_object(self, message: Any) -> Any:
        old = self._message_by_id.get(id(message))
        if old and matches(old.seen, message):
            self._spent += old.cost
            return old.plain
        spent, flaws = self._spent, self._flaws
        plain = Serializer._message_object(self, message)
        if self._flaws == flaws:
            self._message_by_id[id(message)] = _Converted(
                snapshot(message), plain, self._spent - spent
            )
        return plain

    def forget(self) -> None:
        super().forget()
        self._message_by_id.clear()
        self._lists.clear()
        self._whole_by_name.clear()
        self._text_by_opening.clear()

    def _start_afresh(self) -> None:
        self.forget()
        self._unsent.clear()

    def _key(self, key: str) -> str:
        return key if key.strip("@") or not key else key + "@"

    def _write(self, field: str, content: Any) -> str:
        ref = new_id()
        self._unsent.append((ref, field, content))
        return ref

    def _share(self, plain: Any) -> Any:
        return {"@": self._write("value", plain)}

    def _new_text(self, text: str) -> Any:
        if self._in_item and SHORT_TEXT <= len(text) < _GROWING_TEXT:  # shared with its list
            self._other_texts.add(text)
            self._remembered += len(text)
            return self._masker.apply(text)
        return Serializer._new_text(self, text)

    def _text(self, masked: str) -> Any:
        if len(masked) < SHORT_TEXT:
            return masked
        if len(masked) < _GROWING_TEXT:
            return self._share(masked)
        opening, kept = masked[: _GROWING_TEXT // 2], 0
        old_ref, old = self._text_by_opening.get(opening, ("", ""))
        if old:
            same = _common_characters(old, masked)
            kept = max(masked.rfind(" ", 0, same), masked.rfind("\n", 0, same)) + 1
        if kept:
            ref = self._write("join", [{"@": old_ref, "from": 0, "to": kept}, masked[kept:]])
        else:
            ref = self._write("value", masked)
        self._text_by_opening[opening] = ref, masked
        return {"@": ref}

    def _dict(self, mapping: dict[Any, Any], name: str) -> Any:
        if self._in_item or len(mapping) < (_LONG if name else _BULK):
            return Serializer._dict(self, mapping, name)
        return self._whole(Serializer._dict, mapping, name)

    def _list(self, items: list[Any], name: str) -> Any:
        kind: type = type(items[0]) if items else list
        # A single item is shared with the history that it joins. Each Send may carry a history.
        if self._in_item or len(items) < 2 or "langgraph.Send" in ancestry(kind):
            return Serializer._list(self, items, name)
        if len(items) < _LONG or (kind in (int, float) and are_numbers(items)):
            return self._whole(Serializer._list, items, name)
        try:
            self._in_item = True
            return self._long_list(items.copy(), name)
        finally:
            self._in_item = False

    def _whole(self, walk: Callable[..., Any], value: Any, name: str) -> Any:
        """A value that is shared if it is heavy, and written again whenever it changes."""
        old = self._whole_by_name.get(name)
        if old and old.snapshot.matches(value):
            self._spent += old.cost
            self._shared += old.cost
            return {"@": old.ref}
        if not old and (len(value) >= _BULK or name == _TOOLS) and (written := self._bulk(value)):
            self._whole_by_name[name] = written
            return {"@": written.ref}
        spent, shared, flaws = self._spent, self._shared, self._flaws
        plain = walk(self, value, name)
        cost = self._spent - spent
        if cost - (self._shared - shared) < _HEAVY or self._flaws > flaws:
            return plain
        self._shared = shared + cost
        ref = self._write("value", plain)
        self._whole_by_name[name] = _Written(ref, Snapshot(snapshot(value)), cost)
        self._remember(cost)
        return {"@": ref}

    def _bulk(self, value: Any) -> _Written | None:
        whole = encode_whole(value, self._masker)
        if whole is None:
            return None
        encoded, size = whole
        self._remember(7 * len(encoded))
        self._note_text(encoded)
        self._spent += size
        self._shared += size
        ref = self._write("value", orjson.Fragment(encoded))
        return _Written(ref, Snapshot(orjson.loads(encoded)), size)

    def _long_list(self, items: list[Any], name: str) -> Any:
        """A list as stretches of earlier lists, and the items between them."""
        is_bulk = len(items) >= _BULK_LIST and self._lists.is_new(items, name)
        if is_bulk and (written := self._bulk(items)):
            self._lists.add(items, name, written.ref, written.snapshot.seen)
            return {"@": written.ref}
        stretches = self._lists.stretches(items, name)
        first, _, length = stretches[0]
        grown = first if first and length == len(first.items.seen) else None
        if grown and length == len(items):
            return {"@": grown.ref}
        spent = self._spent
        parts, seen = self._parts(items, name, stretches)
        self._spent += CONTAINER + len(items)
        is_new = len(parts) == 1 and type(parts[0]) is list
        if is_new and self._spent - spent < _HEAVY_LIST:
            return parts[0]
        self._shared += self._spent - spent
        ref = self._write("value", parts[0]) if is_new else self._write("join", parts)
        self._remember(16 * self._lists.add(items, name, ref, seen, grown))
        return {"@": ref}

    def _parts(
        self, items: list[Any], name: str, stretches: list[Stretch]
    ) -> tuple[list[Any], list[Any]]:
        """The parts of a join, and a snapshot of each item."""
        parts: list[Any] = []
        seen: list[Any] = []
        for old, start, length in stretches:
            if old:
                parts.append({"@": old.ref, "from": start, "to": start + length})
                seen += old.items.seen[start : start + length]
                continue
            if not parts or type(parts[-1]) is not list:
                parts.append([])
            item, flaws = items[len(seen)], self._flaws
            parts[-1].append(plain := self._value(item, name))
            if (message := self._message_by_id.get(id(item))) and message.plain is plain:
                seen.append(message.seen)
            else:
                seen.append(snapshot(item) if self._flaws == flaws else NEVER)
        return parts, seen


def _common_characters(one: str, other: str) -> int:
    """How long the opening is that two texts share."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one.startswith(other[low:middle], low):
            low = middle
        else:
            high = middle - 1
    return low
