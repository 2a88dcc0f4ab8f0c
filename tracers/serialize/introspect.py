"""What a class and an object store, read without running any of their code.

`getattr`, `isinstance` and `vars` all can: through a descriptor, `__getattr__`,
`__getattribute__` or a `__class__` property. That code may query a database or wake a lazy proxy.
"""

import operator
import types
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from tracetui.tracers.signals import reraise_if_from_signal

bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
class_name: Callable[[type], str] = vars(type)["__name__"].__get__
qualified_name: Callable[[type], str] = vars(type)["__qualname__"].__get__
class_fields: Callable[[type], Mapping[str, Any]] = vars(type)["__dict__"].__get__
_instance_dict: Callable[[Any], dict[str, Any]] = operator.attrgetter("__dict__")
_module: Callable[[type], object] = vars(type)["__module__"].__get__


def package_of(kind: type) -> str:
    module = _module(kind)
    return module.partition(".")[0] if type(module) is str else ""


@lru_cache(maxsize=1024)
def ancestry(kind: Any) -> dict[str, Any]:
    """A class and its bases by `package.Class`, which tells a library's without importing it."""
    return {f"{package_of(base)}.{class_name(base)}": base for base in bases_of(kind)}


def is_a(value: object, name: str) -> bool:
    """As `isinstance`, with a name such as `langgraph.Send`."""
    kind: type = type(value)
    return name in ancestry(kind)


def class_attribute(kind: type, name: str, default: Any = None) -> Any:
    """What `kind` or a base stores under `name`. A descriptor comes as it is."""
    owners = (fields for fields in map(class_fields, bases_of(kind)) if name in fields)
    return next(owners, {name: default})[name]


@lru_cache(maxsize=1024)
def dict_reader(kind: Any) -> Callable[[Any], dict[str, Any]]:
    """The function that gives an instance's own `__dict__`, which is not to be changed."""
    for base in bases_of(kind):
        slot: Any = class_fields(base).get("__dict__")
        # A proxy written in C has a `__dict__` too, which it fetches from what it stands for.
        is_own = type(slot) is types.MemberDescriptorType or (
            type(slot) is types.GetSetDescriptorType
            and (base is BaseException or "instance variables" in (slot.__doc__ or ""))
        )
        if is_own:
            is_direct = class_attribute(kind, "__dict__") is slot and not has_attribute_hook(kind)
            return _instance_dict if is_direct else slot.__get__  # the first is twice as quick
    return lambda _: {}


def has_attribute_hook(kind: type) -> bool:
    return class_attribute(kind, "__getattribute__") is not object.__getattribute__


def stored_fields(value: Any) -> dict[str, Any]:
    """The attributes in an object's `__dict__` and slots."""
    kind: type = type(value)
    stored = dict_reader(kind)(value)
    fields = stored.copy() if type(stored) is dict else dict(dict.items(stored))
    for name, slot in _slots(kind):
        try:
            fields[name] = slot.__get__(value)
        except AttributeError as error:  # it is empty
            reraise_if_from_signal(error)
    return fields


@lru_cache(maxsize=1024)
def _slots(kind: Any) -> list[tuple[str, Any]]:
    return [
        (name, slot)
        for base in bases_of(kind)
        for name, slot in class_fields(base).items()
        if type(slot) is types.MemberDescriptorType and name != "__dict__"
    ]
