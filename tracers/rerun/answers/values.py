"""A value, from its JSON and its type notes.

No constructor of the program's is called. An object is made empty and filled field by field, and
the standard classes are made by the parsers that are listed here.
"""

import ast
import base64
import collections
import datetime
import re
import sys
import types
import zoneinfo
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

from tracetui.tracers.rerun.answers.classes import find_class
from tracetui.tracers.serialize.introspect import (
    ancestry,
    class_attribute,
    class_name,
    dict_reader,
    package_of,
    stored_fields,
)
from tracetui.tracers.serialize.type_notes import Lost, Note, is_record, lost

MakeMessage = Callable[[Any, dict[str, Any]], Any]
"""Makes a message of its form in the log, and of its other fields."""

_FLAW = re.compile(r"\[cut: [^\]]*\]\Z|\[cycle\]\Z|<\w+, unreadable: ")
_FACTORIES = {kind.__name__: kind for kind in (list, dict, set, int, float, str)}
_KEYS: dict[str, Callable[[str], Any]] = {
    "int": int,
    "float": float,
    "bool": ast.literal_eval,
    "NoneType": ast.literal_eval,
}


class Rebuilder:
    """Its methods raise `Lost`."""

    def __init__(self, make_message: MakeMessage) -> None:
        self._make_message = make_message
        self._classes: dict[str, Any] = {}

    def value(self, plain: Any, note: Note) -> Any:
        if not note:
            _check_whole(plain)
            return plain
        note = {"type": note} if type(note) is str else note
        name = note.get("type")
        if name == "message":
            return self._make_message(plain, self.value(note.get("extras", {}), note.get("types")))
        parts = self._parts(plain, note)
        if name is None:
            return parts
        kind = self._class(name)
        try:
            return _make(kind, parts, note)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            raise lost(kind) from None  # a part was masked, or the class has changed

    def _class(self, name: str) -> Any:
        if name not in self._classes:
            self._classes[name] = find_class(name)
        if self._classes[name] is None:
            raise Lost(f"an object of a class that is not loaded, {name.replace('/', '.')}")
        return self._classes[name]

    def _parts(self, plain: Any, note: dict[str, Any]) -> Any:
        if type(plain) not in (list, dict):
            return self.value(plain, None)
        items = plain.values() if type(plain) is dict else plain
        each = note.get("each")
        parts = [self.value(item, note.get(str(at), each)) for at, item in enumerate(items)]
        if type(plain) is list:
            return parts
        keys = map(self._key, plain, note["keys"]["of"]) if "keys" in note else plain
        return dict(zip(keys, parts, strict=True))

    def _key(self, text: str, note: str | None) -> Any:
        if note not in _KEYS:
            return self.value(text, note)
        try:
            return _KEYS[note](text)
        except (SyntaxError, ValueError):
            raise Lost("a dict with a masked key") from None


def _check_whole(plain: Any) -> None:
    if type(plain) is str:
        if plain.endswith(("]", ">")) and _FLAW.search(plain[-200:]):
            raise Lost("a value that was too large or could not be read")
    elif type(plain) in (list, dict):
        for item in plain.values() if type(plain) is dict else plain:
            _check_whole(item)


def _make(kind: Any, parts: Any, note: dict[str, Any]) -> Any:
    if make := _EXACT.get(f"{package_of(kind)}.{class_name(kind)}"):
        return make(kind, parts, note)
    if class_attribute(kind, "__del__") is not None:
        raise TypeError
    bases = ancestry(kind)
    for name, make in _BY_BASE.items():
        if name in bases:
            return make(kind, parts, note)
    if not is_record(kind):
        raise TypeError
    return _record(kind, parts)


def _record(kind: Any, fields: dict[str, Any]) -> Any:
    declared = class_attribute(kind, "__dataclass_fields__")
    if declared is not None and not fields.keys() <= declared.keys():
        raise TypeError
    is_namespace = issubclass(kind, types.SimpleNamespace)
    value = (types.SimpleNamespace if is_namespace else object).__new__(kind)
    fill(value, fields)
    if declared and any(_lacks(value, name, field) for name, field in declared.items()):
        raise TypeError  # the class has gained a field
    return value


def _lacks(value: Any, name: str, field: Any) -> bool:
    kind: Any = type(value)
    has_default = class_attribute(kind, name, field) is not field
    return field._field_type.name == "_FIELD" and not (name in stored_fields(value) or has_default)


def fill(value: Any, fields: dict[str, Any]) -> None:
    """Store `fields` in an object's slots and `__dict__`, past any `__setattr__` or property."""
    kind: Any = type(value)
    for name, item in fields.items():
        slot = class_attribute(kind, name)
        if name.startswith("__"):
            raise TypeError
        if type(slot) is types.MemberDescriptorType:
            slot.__set__(value, item)
        else:
            dict_reader(kind)(value)[name] = item


def _model(kind: Any, fields: dict[str, Any], note: dict[str, Any]) -> Any:
    declared = class_attribute(kind, "__pydantic_fields__")
    extra = {
        name: item for name, item in fields.items() if name not in declared and name[:1] != "_"
    }
    takes_extra = class_attribute(kind, "model_config").get("extra") == "allow"
    if not declared.keys() <= fields.keys() or (extra and not takes_extra):
        raise TypeError  # the class has changed
    unset = note.get("unset", ())
    model = object.__new__(kind)
    dict_reader(kind)(model).update({name: fields[name] for name in fields if name not in extra})
    given = {name for at, name in enumerate(fields) if at not in unset}
    object.__setattr__(model, "__pydantic_fields_set__", given)
    if not class_attribute(kind, "__pydantic_root_model__"):
        object.__setattr__(model, "__pydantic_extra__", extra if takes_extra else None)
        object.__setattr__(model, "__pydantic_private__", None)
    return model


def _member(kind: Any, value: Any, _: Any) -> Any:
    members = class_attribute(kind, "_member_map_").values()
    equal = [member for member in members if member._value_ == value]
    # As the key of a dict, a number has become text.
    return (equal or [member for member in members if str(member._value_) == value])[0]


def _tuple(kind: Any, parts: Any, _: Any) -> Any:
    if type(parts) is dict and tuple(parts) != class_attribute(kind, "_fields"):
        raise TypeError
    return tuple.__new__(kind, parts.values() if type(parts) is dict else parts)


def _filled(base: Any) -> Callable[[Any, Any, Any], Any]:
    def make(kind: Any, parts: Any, note: dict[str, Any]) -> Any:
        value = base.__new__(kind)
        base.__init__(value, parts)
        return value

    return make


def _datetime(kind: Any, text: str, note: dict[str, Any]) -> Any:
    moment = kind.fromisoformat(text)
    return moment.astimezone(zoneinfo.ZoneInfo(note["zone"])) if "zone" in note else moment


def _timedelta(kind: Any, text: str, _: Any) -> Any:
    days, _, rest = text.rpartition(", ")
    hours, minutes, seconds = map(float, rest.split(":"))
    return kind(int(days.partition(" ")[0] or 0), seconds, minutes=minutes, hours=hours)


def _array(_: Any, items: Any, note: dict[str, Any]) -> Any:
    return sys.modules["numpy"].array(items, dtype=note["dtype"]).reshape(note["shape"])


def _bytes(kind: Any, url: str, _: Any) -> Any:
    return kind(base64.b64decode(url.partition(",")[2], validate=True))


def _called(kind: Any, parts: Any, _: Any) -> Any:
    return kind(parts)


_PARSED = """builtins.float builtins.complex decimal.Decimal fractions.Fraction uuid.UUID
    pathlib.PurePosixPath pathlib.PureWindowsPath ipaddress.IPv4Address
    ipaddress.IPv6Address ipaddress.IPv4Interface ipaddress.IPv6Interface collections.Counter
    numpy.float16 numpy.float32 numpy.float64 numpy.int32 numpy.int64 numpy.bool""".split()  # noqa: SIM905
_EXACT: dict[str, Callable[[Any, Any, dict[str, Any]], Any]] = {
    **dict.fromkeys(_PARSED, _called),
    "builtins.int": lambda _, number, __: int(number, 0) if type(number) is str else number,
    # As this system's kind of path: a teammate may have made the recording on another.
    "pathlib.PosixPath": lambda _, text, __: Path(text),
    "pathlib.WindowsPath": lambda _, text, __: Path(PureWindowsPath(text).as_posix()),
    "builtins.bytes": _bytes,
    "builtins.bytearray": _bytes,
    "datetime.datetime": _datetime,
    "datetime.date": lambda _, text, __: datetime.date.fromisoformat(text),
    "datetime.time": lambda _, text, __: datetime.time.fromisoformat(text),
    "datetime.timedelta": _timedelta,
    "collections.deque": lambda kind, items, note: kind(items, note.get("maxlen")),
    "collections.defaultdict": lambda kind, d, n: kind(_FACTORIES.get(n.get("default", "")), d),
    "numpy.ndarray": _array,
    "langchain_core.Document": lambda kind, fields, _: kind(**fields),
    "langgraph.Command": lambda kind, fields, _: kind(**fields),
    "langgraph.Send": lambda kind, fields, _: kind(fields["send"], fields["arg"]),
}
_BY_BASE: dict[str, Callable[[Any, Any, dict[str, Any]], Any]] = {
    "enum.Enum": _member,
    "pydantic.BaseModel": _model,
    "builtins.tuple": _tuple,
    "builtins.frozenset": lambda kind, items, _: frozenset.__new__(kind, items),
    "builtins.str": lambda kind, text, _: str.__new__(kind, text),
    "builtins.set": _filled(set),
    "builtins.list": _filled(list),
    "collections.OrderedDict": _filled(collections.OrderedDict),
    "builtins.dict": _filled(dict),
}
