"""How each type of object is shown: as a simpler value, one level at a time.

No converter runs the program's code. Fields are read from where they are stored, and a subclass of
a known class is read by that class's own methods.
"""

import dataclasses
import gc
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from tracetui.tracers.masking.structure import Suspect
from tracetui.tracers.serialize.introspect import (
    ancestry,
    bases_of,
    class_attribute,
    class_fields,
    class_name,
    dict_reader,
    has_attribute_hook,
    package_of,
    qualified_name,
    stored_fields,
)
from tracetui.tracers.serialize.messages import message_to_log

Converter = Callable[[Any], Any]
MESSAGE = "langchain_core.BaseMessage"
SCALARS = frozenset({str, int, float, bool, type(None)})
_OUTLINED_ITEMS = 32
_LARGEST_ARRAY = 1_000_000
_ZONE_PACKAGES = {"datetime", "zoneinfo", "pytz", "dateutil", "pendulum", "pydantic_core"}


@dataclasses.dataclass(frozen=True, slots=True, eq=False)
class Key:
    """Stands for a dict's key, whose own `__hash__` is the program's code."""

    value: Any


@lru_cache(maxsize=1024)
def converter_for(kind: Any) -> Converter:
    """The function that shows an object of this type."""
    bases = ancestry(kind)
    if MESSAGE in bases:
        read = dict_reader(kind)
        return lambda message: message_to_log(read(message))
    if "langchain_core.Document" in bases:
        return partial(_document, dict_reader(kind))
    for name, convert in _BY_CLASS.items():
        if name in bases:
            return partial(convert, bases[name])
    if "pydantic.BaseModel" in bases:
        return _model_converter(kind)
    if (declared := _declared_fields(kind)) is not None:
        return partial(_fields, declared, _defaults(kind, declared))
    return _library_converter(kind)


def _library_converter(kind: type) -> Converter:
    package = package_of(kind)
    if package in ("pandas", "polars", "torch") and class_attribute(kind, "shape"):
        return repr
    if package in sys.stdlib_module_names and class_name(kind) != "SimpleNamespace":
        return type_name
    return public_attributes


def type_name(value: Any) -> str:
    return f"<{class_name(type(value))}>"


def public_attributes(value: Any) -> Any:
    """The converter of an object of no known sort."""
    fields = stored_fields(value).items()
    public = {name: item for name, item in fields if type(name) is str and name[:1] != "_"}
    return public or type_name(value)


def outline(value: Any, levels: int) -> Any:
    """The top of a value. An object that is a key may lead to its dict, and so to every key."""
    kind: type = type(value)
    if kind in SCALARS or kind is bytes or kind is Suspect:
        return value
    if kind is not list and kind is not dict:
        return outline(converter_for(kind)(value), levels)
    if not levels or len(value) > _OUTLINED_ITEMS:
        return type_name(value)
    if kind is list:
        return [outline(item, levels - 1) for item in value]
    return {key: outline(item, levels - 1) for key, item in value.items() if type(key) is str}


def _model_converter(kind: Any) -> Converter:
    declared = class_attribute(kind, "__pydantic_fields__", {})
    hidden = {name for name, field in declared.items() if not field.repr}
    if hidden or class_attribute(kind, "model_config", {}).get("extra") == "allow":
        return partial(_model, hidden)
    return dict_reader(kind)


def _model(hidden: set[str], model: Any) -> dict[str, Any]:
    stored = stored_fields(model)
    fields = stored | (stored.get("__pydantic_extra__") or {})
    return {
        name: item
        for name, item in fields.items()
        if name not in hidden and not name.startswith("__pydantic_")
    }


def _declared_fields(kind: type) -> list[str] | None:
    """The fields that a dataclass or an attrs class shows in its `repr`."""
    if class_attribute(kind, "__dataclass_fields__") is not None:
        return [field.name for field in dataclasses.fields(kind) if field.repr]
    attributes = class_attribute(kind, "__attrs_attrs__")
    return None if attributes is None else [field.name for field in attributes if field.repr]


def _defaults(kind: type, names: list[str]) -> dict[str, Any]:
    """The values that only the class holds. A descriptor is no value."""
    held = {name: class_attribute(kind, name, property()) for name in names}
    return {name: item for name, item in held.items() if not class_attribute(type(item), "__get__")}


def _fields(names: list[str], defaults: dict[str, Any], value: Any) -> dict[str, Any]:
    """A field that has no value yet, such as a relationship that is not loaded, is left out."""
    stored = defaults | stored_fields(value)
    # A descriptor usually keeps its value under the field's name with an underscore.
    places = {name: name if name in stored else "_" + name for name in names}
    return {name: stored[place] for name, place in places.items() if place in stored}


def _field(name: str) -> Callable[[Any, Any], Any]:
    return lambda _, value: stored_fields(value)[name]


def _method(name: str) -> Callable[[Any, Any], Any]:
    return lambda base, value: getattr(base, name)(value)


def _text(base: Any, value: Any) -> str:
    """For a class written in Python, whose `__str__` would go through a subclass's hook."""
    return type_name(value) if has_attribute_hook(type(value)) else str(base.__str__(value))


def _time(base: Any, time: Any) -> str:
    """The offset of a time zone that the program has written is its code, and is left out."""
    zone = base.tzinfo.__get__(time)
    if zone is None or package_of(type(zone)) in _ZONE_PACKAGES:
        return str(base.isoformat(time))
    parts = ("year", "month", "day", "hour", "minute", "second", "microsecond")
    naive = base(*[getattr(base, part).__get__(time) for part in parts if hasattr(base, part)])
    return f"{naive.isoformat()} {type_name(zone)}"


def _mapping(base: Any, mapping: Any) -> dict[Any, Any]:
    items = list(dict.items(mapping))
    if any(type(key) not in SCALARS for key, _ in items):
        return {key if type(key) in SCALARS else Key(key): item for key, item in items}
    return dict(base.items(mapping))  # an OrderedDict has an order of its own


def _chain_map(_: Any, chain: Any) -> Any:
    maps = stored_fields(chain)["maps"]
    if any(type(each) is not dict for each in maps):
        return maps
    return {key: item for each in reversed(maps) for key, item in _mapping(dict, each).items()}


def _items(base: Any, items: Any) -> list[Any]:
    return list(base.__iter__(items))


def _tuple(_: Any, value: Any) -> Any:
    items = list(tuple.__iter__(value))
    names = None if type(value) is tuple else class_attribute(type(value), "_fields")
    is_named = type(names) is tuple and len(names) == len(items) > 0
    return dict(zip(names or (), items, strict=True)) if is_named else items


def _set(base: Any, value: Any) -> list[Any]:
    items = _items(base, value)
    return sorted(items) if set(map(type, items)) in ({str}, {int}) else items


def _array(base: Any, array: Any) -> Any:
    if base.size.__get__(array) > _LARGEST_ARRAY:
        return f"[cut: an array of shape {base.shape.__get__(array)}]"
    return (type(array) if package_of(type(array)) == "numpy" else base).tolist(array)


def _exception(base: Any, error: Any) -> Any:
    """Its type and its arguments, which is what its message is unless its class says otherwise."""
    kind, arguments = type(error), base.args.__get__(error)
    if any(type(argument) not in SCALARS for argument in arguments):
        return {"error": class_name(kind), "args": arguments}
    if not arguments and type(fields := public_attributes(error)) is dict:
        return {"error": class_name(kind)} | fields
    builtins = (class_fields(each) for each in bases_of(kind) if package_of(each) == "builtins")
    describe = next(fields["__str__"] for fields in builtins if "__str__" in fields)
    return f"{class_name(kind)}: {describe(error)}"


def _validation_error(base: Any, error: Any) -> str:
    """Its own message calls `repr` on the values that failed."""
    problems = base.errors(error, include_url=False, include_context=False, include_input=False)
    lines = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in problems]
    return "ValidationError: " + "; ".join(lines)


def _document(read: Converter, document: Any) -> dict[str, Any]:
    fields = read(document)
    shown = {"page_content": fields["page_content"], "metadata": fields["metadata"]}
    return shown if fields.get("id") is None else shown | {"id": fields["id"]}


def _send(base: Any, send: Any) -> dict[str, Any]:
    return {"send": base.node.__get__(send), "arg": base.arg.__get__(send)}


def _command(_: Any, command: Any) -> dict[str, Any]:
    fields = _fields(["update", "goto", "resume", "graph"], {}, command)
    return {
        name: item
        for name, item in fields.items()
        if item is not None and (type(item) is not tuple or item)
    }


def _database_row(_: Any, row: Any) -> Any:
    """By column name, unless some column has none of its own."""
    keys = row._key_to_index.items()
    names = {at: key for key, at in keys if isinstance(key, str) and not key.startswith("%(")}
    items = list(row._data)
    return {names[n]: item for n, item in enumerate(items)} if len(names) == len(items) else items


def _secret(_: Any, secret: Any) -> Suspect:
    return Suspect(stored_fields(secret)["_secret_value"])


def _function(_: Any, function: Any) -> str:
    return f"<{function.__qualname__}>"


# The first that is among an object's classes decides. Each is given that class, and the object.
_BY_CLASS: dict[str, Callable[[Any, Any], Any]] = {
    "langchain_core.ChatPromptValue": _field("messages"),
    "langchain_core.StringPromptValue": _field("text"),
    "langchain_core.Runnable": lambda _, runnable: type_name(runnable),  # a model holds its keys
    "langgraph.Send": _send,
    "langgraph.Command": _command,
    "pydantic._SecretBase": _secret,
    "pydantic.SecretField": _secret,  # of pydantic.v1
    "pydantic._BaseUrl": _field("_url"),
    "pydantic._BaseMultiHostUrl": _field("_url"),
    "pydantic_core.Url": _method("__str__"),
    "pydantic_core.MultiHostUrl": _method("__str__"),
    "pydantic_core.ValidationError": _validation_error,
    **dict.fromkeys(["sqlalchemy.Row", "sqlalchemy.RowMapping"], _database_row),
    "numpy.ndarray": _array,
    "numpy.generic": _array,
    "enum.Enum": _field("_value_"),
    "builtins.str": _method("__str__"),
    "builtins.int": _method("__int__"),
    "builtins.float": _method("__float__"),
    "builtins.complex": _method("__repr__"),
    "builtins.range": _method("__repr__"),
    "builtins.bytes": _method("__bytes__"),
    "builtins.bytearray": lambda base, data: bytes(base.copy(data)),
    "builtins.memoryview": _method("tobytes"),
    "collections.OrderedDict": _mapping,
    "builtins.dict": _mapping,
    "builtins.mappingproxy": lambda _, proxy: gc.get_referents(proxy)[0],
    "collections.ChainMap": _chain_map,
    **dict.fromkeys(
        ["collections.UserDict", "collections.UserList", "collections.UserString"], _field("data")
    ),
    "builtins.list": _method("copy"),
    "builtins.tuple": _tuple,
    "builtins.set": _set,
    "builtins.frozenset": _set,
    "collections.deque": _items,
    **dict.fromkeys(["builtins.dict_keys", "builtins.dict_values", "builtins.dict_items"], _items),
    "datetime.datetime": _time,
    "datetime.time": _time,
    "datetime.date": _method("isoformat"),
    "datetime.timedelta": _method("__str__"),
    "decimal.Decimal": _method("__str__"),
    **dict.fromkeys(["fractions.Fraction", "pathlib.PurePath", "uuid.UUID"], _text),
    **dict.fromkeys(["ipaddress.IPv4Interface", "ipaddress.IPv6Interface"], _text),
    **dict.fromkeys(["ipaddress.IPv4Address", "ipaddress.IPv6Address"], _text),
    "builtins.BaseException": _exception,
    "builtins.type": lambda _, kind: f"<{qualified_name(kind)}>",
    "builtins.function": _function,
    "builtins.builtin_function_or_method": _function,
    "builtins.method": lambda _, method: method.__func__,
    "tracetui.Key": _field("value"),
    "tracetui.Suspect": _field("value"),
}
