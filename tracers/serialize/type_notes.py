"""The types within a value, which its JSON does not show. A rerun rebuilds the value from both.

A note is None for plain JSON, and else the name of a class, or an object: `type`, the notes of its
parts by position (or `each`, if all are alike), and `keys`. It never repeats a key or a text of the
value, because those may be masked.
"""

import math
from collections.abc import Container
from typing import Any

from tracetui.tracers.masking import Masker
from tracetui.tracers.serialize import converters
from tracetui.tracers.serialize.converters import MESSAGE, SCALARS, Key, converter_for
from tracetui.tracers.serialize.fast_path import encode_whole
from tracetui.tracers.serialize.introspect import (
    ancestry,
    class_attribute,
    class_name,
    dict_reader,
    is_a,
    package_of,
    qualified_name,
    stored_fields,
)
from tracetui.tracers.serialize.to_json import MAX_DEPTH

Note = Any

MESSAGE_CLASSES = {
    "user": "HumanMessage",
    "assistant": "AIMessage",
    "system": "SystemMessage",
    "tool": "ToolMessage",
    "remove": "RemoveMessage",
}
_MESSAGE_EXTRAS = ("additional_kwargs", "response_metadata", "usage_metadata", "artifact")
_SHOWN_IN_PART = ("langchain_core.Document", "langgraph.Command", "langgraph.Send")
_NEVER_WHOLE = (
    *("pydantic._SecretBase", "langchain_core.Runnable", "builtins.BaseException"),
    *("sqlalchemy.Row", "sqlalchemy.RowMapping"),
)
_ALWAYS_PLAIN = frozenset({str, bool, type(None)})
_MANY = 64
_BARE = Masker(False)


class Lost(Exception):
    """A value that a log cannot hold. The argument says what it is: `a lock`."""


def lost(kind: type) -> Lost:
    name = class_name(kind)
    return Lost(f"{'an' if name[:1].lower() in 'aeiou' else 'a'} {name}")


def name_of(kind: type) -> str:
    return f"{kind.__module__}/{qualified_name(kind)}".removeprefix("builtins/")


def is_record(kind: type) -> bool:
    """Whether an object is nothing but its fields, so that one can be made by setting them."""
    if class_attribute(kind, "__del__") is not None:
        return False
    is_declared = any(
        class_attribute(kind, fields) is not None
        for fields in ("__pydantic_fields__", "__dataclass_fields__", "__attrs_attrs__")
    )
    return is_declared or converter_for(kind) is converters.public_attributes


def message_extras(message: Any) -> dict[str, Any]:
    """The fields of a message that its form in the log leaves out, if they hold anything."""
    fields = stored_fields(message)
    extras = {name: fields.get(name) for name in _MESSAGE_EXTRAS}
    return {
        name: value
        for name, value in extras.items()
        if value is not None and (name == "artifact" or value)
    }


def note_of(value: Any, replies: Container[str] = ()) -> Note:
    """Raises `Lost`. The messages with an id among `replies` have their notes elsewhere."""
    return None if type(value) in _ALWAYS_PLAIN else _Noter(replies).note(value, 0)


class _Noter:
    def __init__(self, replies: Container[str]) -> None:
        self._replies = replies
        self._done: dict[int, tuple[Any, Note]] = {}  # a value may hold a part many times

    def note(self, value: Any, depth: int) -> Note:
        kind: type = type(value)
        if kind in SCALARS:
            return _scalar_note(value)
        if depth > MAX_DEPTH // 2:
            raise Lost("a value that holds itself or is nested too deeply")
        if id(value) not in self._done:
            is_bare = kind is list or kind is dict
            note = (self._parts if is_bare else self._object)(value, depth + 1)
            self._done[id(value)] = value, note or None
        return self._done[id(value)][1]

    def _parts(self, value: Any, depth: int) -> dict[str, Note]:
        if len(value) >= _MANY and encode_whole(value, _BARE):
            return {}
        parts = {}
        for at, item in enumerate(list(value.values()) if type(value) is dict else value):
            if type(item) not in _ALWAYS_PLAIN and (note := self.note(item, depth)):
                parts[str(at)] = note
        if len(parts) > 1 and list(parts.values()).count(parts.get("0")) == len(value):
            parts = {"each": parts["0"]}
        if type(value) is dict and not {str}.issuperset(map(type, value)):
            keys = [key.value if type(key) is Key else key for key in value]
            parts["keys"] = {"of": [self._key(key, depth) for key in keys]}
        return parts

    def _key(self, key: Any, depth: int) -> Note:
        if type(key) in SCALARS:
            return None if type(key) is str else class_name(type(key))
        note = self.note(key, depth)
        kind: type = type(key)
        if type(note) is not str or type(converter_for(kind)(key)) not in (str, int):
            raise Lost(f"a dict with {lost(type(key))} for a key")
        return note

    def _object(self, value: Any, depth: int) -> Note:
        kind: type = type(value)
        bases = ancestry(kind)
        if MESSAGE in bases:
            return self._message(value, depth)
        if bases.get("langchain_core.Document") is kind and not self.note(value.metadata, depth):
            return name_of(kind)  # a short cut, as a retriever returns many
        shown = converter_for(kind)(value)
        if not _is_whole(value, shown):
            raise lost(kind)
        more = self._parts(shown, depth) if type(shown) in (list, dict) else {}
        more |= _settings(value, shown)
        return {"type": name_of(kind)} | more if more else name_of(kind)

    def _message(self, message: Any, depth: int) -> Note:
        kind: type = type(message)
        is_standard = class_name(kind) in MESSAGE_CLASSES.values()
        if not is_standard or self.note(message.content, depth):
            raise lost(kind)
        extras = {} if message.id in self._replies else message_extras(message)
        if not extras:
            return "message"
        return {"type": "message", "extras": extras, "types": self.note(extras, depth)}


def _scalar_note(value: Any) -> Note:
    if type(value) is float:
        return None if math.isfinite(value) else "float"
    return "int" if type(value) is int and value.bit_length() > 64 else None


def _is_whole(value: Any, shown: Any) -> bool:
    """Whether `shown` has all that `value` holds."""
    kind: type = type(value)
    if not ancestry(kind).keys().isdisjoint(_NEVER_WHOLE):
        return False
    if f"{package_of(kind)}.{class_name(kind)}" in _SHOWN_IN_PART or is_a(value, "enum.Enum"):
        return True
    if not is_record(kind) or isinstance(value, dict | list | tuple):
        is_only_named = type(shown) is str and shown.startswith("<")
        is_the_programs = package_of(kind) not in ("uuid", "pathlib", "fractions", "ipaddress")
        return not is_only_named and not (is_the_programs and dict_reader(kind)(value))
    stored = stored_fields(value)
    held = {name for name in stored if not name.startswith("__")}
    return type(shown) is dict and held <= shown.keys() and not stored.get("__pydantic_private__")


def _settings(value: Any, shown: Any) -> dict[str, Any]:
    """What some classes have besides their parts."""
    if is_a(value, "pydantic.BaseModel") and not is_a(value, "langchain_core.Document"):
        given = stored_fields(value)["__pydantic_fields_set__"]
        unset = [at for at, name in enumerate(shown) if name not in given]
        return {"unset": unset} if unset else {}
    if is_a(value, "numpy.ndarray"):
        return {"dtype": value.dtype.str, "shape": list(value.shape)}
    if is_a(value, "collections.defaultdict") and value.default_factory:
        if value.default_factory not in (list, dict, set, int, float, str):
            raise lost(type(value))
        return {"default": value.default_factory.__name__}
    if is_a(value, "collections.deque") and value.maxlen is not None:
        return {"maxlen": value.maxlen}
    if is_a(value, "datetime.datetime") and is_a(value.tzinfo, "zoneinfo.ZoneInfo"):
        return {"zone": value.tzinfo.key}
    return {}
