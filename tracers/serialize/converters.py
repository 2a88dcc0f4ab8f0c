"""How each type of object is shown: as a simpler value, one level at a time.

No view calls the `__repr__` of the program's classes, which may take a lock, query a database or
use up an iterator.
"""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import ipaddress
import operator
import pathlib
import sys
import types
import uuid
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from tracetui.tracers.masking.secret_patterns import is_secret_header
from tracetui.tracers.serialize.introspect import ancestry
from tracetui.tracers.serialize.messages import message_view

View = Callable[[Any], Any]
all_fields: View = operator.attrgetter("__dict__")
_OBJECT_LEVELS = 4  # a client or a logger leads to half of the heap


@dataclasses.dataclass(frozen=True, slots=True)
class Secret:
    """The view of a value that its type marks as secret."""

    value: Any


@lru_cache(maxsize=1024)
def converter_for(kind: Any) -> View:
    """The function that shows an object of this type."""
    for name, view in _FRAMEWORK_VIEWS.items():
        if name in ancestry(kind):
            return view
    for bases, view in _VIEWS:
        if issubclass(kind, bases):
            return view
    if "pydantic.BaseModel" in ancestry(kind) and hasattr(kind, "model_fields"):
        hidden = {name for name, field in kind.model_fields.items() if not field.repr}
        is_simple = not hidden and kind.model_config.get("extra") != "allow"
        return all_fields if is_simple else partial(_model, hidden)
    if dataclasses.is_dataclass(kind):
        return partial(_fields, [field.name for field in dataclasses.fields(kind) if field.repr])
    if hasattr(kind, "__attrs_attrs__"):
        return partial(_fields, [field.name for field in kind.__attrs_attrs__ if field.repr])
    library = str(kind.__module__).partition(".")[0]
    if library == "pydantic" and hasattr(kind, "get_secret_value"):
        return _secret
    if library == "numpy" and hasattr(kind, "tolist"):
        return _array
    if library in ("pandas", "polars", "torch") and hasattr(kind, "shape"):
        return repr
    if library in sys.stdlib_module_names and kind is not types.SimpleNamespace:
        return _type_name
    return _attributes


def _type_name(value: Any) -> str:
    return f"<{type(value).__name__}>"


def _secret(value: Any) -> Secret:
    return Secret(value.get_secret_value())


def _array(value: Any) -> Any:
    return value.tolist() if value.size <= 1_000_000 else f"[cut: an array of shape {value.shape}]"


def _model(hidden: set[str], model: Any) -> Any:
    fields = model.__dict__ | (model.__pydantic_extra__ or {})
    return {name: value for name, value in fields.items() if name not in hidden}


def _fields(names: list[str], value: Any) -> dict[str, Any]:
    return {name: getattr(value, name, None) for name in names}


def _tuple(value: Any) -> Any:
    items = list(tuple.__iter__(value))
    names = getattr(type(value), "_fields", None)
    if names:
        return dict(zip(names, items, strict=True))
    if len(items) == 2 and is_secret_header(*items):
        return [items[0], Secret(items[1])]
    return items


def _set(value: Any) -> list[Any]:
    items = list(value)
    return sorted(items) if set(map(type, items)) in ({str}, {int}) else items


def _document(document: Any) -> dict[str, Any]:
    view = {"page_content": document.page_content, "metadata": document.metadata}
    return view if document.id is None else view | {"id": document.id}


def _command(command: Any) -> dict[str, Any]:
    view = _fields(["update", "goto", "resume", "graph"], command)
    return {
        name: value for name, value in view.items() if value is not None and not _is_unset(value)
    }


def _is_unset(goto: Any) -> bool:
    return type(goto) is tuple and not goto


def _attributes(value: Any, levels: int = _OBJECT_LEVELS) -> Any:
    public = {name: _pruned(item, levels - 1) for name, item in _stored(value) if name[:1] != "_"}
    return public or _type_name(value)


def _stored(value: Any) -> Iterator[tuple[str, Any]]:
    """An object's attributes, read past its properties and `__getattr__`."""
    for base in type(value).__mro__:
        for name, slot in vars(base).items():
            is_dict = name == "__dict__" and type(slot) is types.GetSetDescriptorType
            if is_dict or type(slot) is types.MemberDescriptorType:
                try:
                    item = slot.__get__(value)
                except AttributeError:
                    continue
                yield from list(item.items()) if name == "__dict__" else [(name, item)]


def _pruned(value: Any, levels: int) -> Any:
    kind: type = type(value)
    if kind not in (dict, list, tuple) and converter_for(kind) is not _attributes:
        return value
    if not levels:
        return _type_name(value)
    if kind is dict:
        return {key: _pruned(item, levels - 1) for key, item in list(value.items())}
    if kind in (list, tuple):
        return [_pruned(item, levels - 1) for item in value]
    return _attributes(value, levels)


_AS_TEXT = (
    complex,
    range,
    datetime.timedelta,
    decimal.Decimal,
    fractions.Fraction,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    pathlib.PurePath,
    uuid.UUID,
)
_FRAMEWORK_VIEWS: dict[str, View] = {
    "langchain_core.BaseMessage": message_view,
    "langchain_core.Document": _document,
    "langchain_core.ChatPromptValue": lambda prompt: prompt.messages,
    "langchain_core.StringPromptValue": lambda prompt: prompt.text,
    "langchain_core.Runnable": _type_name,  # a model holds its client, and so its keys
    "langgraph.Send": lambda send: {"send": send.node, "arg": send.arg},
    "langgraph.Command": _command,
    "pydantic.AnyUrl": str,
    "pydantic._SecretBase": _secret,
}
_VIEWS: list[tuple[type | tuple[type, ...], View]] = [
    (enum.Enum, lambda member: member._value_),
    (str, str.__str__),
    (int, int.__int__),
    (float, float.__float__),
    ((bytes, bytearray, memoryview), lambda data: bytes(memoryview(data))),
    (dict, lambda mapping: dict(dict.items(mapping))),
    ((types.MappingProxyType, collections.ChainMap), dict),
    ((collections.UserDict, collections.UserList, collections.UserString), lambda user: user.data),
    (list, list.copy),
    (tuple, _tuple),
    ((set, frozenset), _set),
    ((collections.deque, type({}.keys()), type({}.values()), type({}.items())), list),
    ((datetime.date, datetime.time), lambda time: time.isoformat()),
    (_AS_TEXT, str),
    (BaseException, lambda error: f"{type(error).__name__}: {error}"),
    (
        (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType),
        lambda function: f"<{getattr(function, '__qualname__', 'function')}>",
    ),
]
