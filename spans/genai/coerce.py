"""Reading JSON whose shape nobody promised: any value may be of any type, or JSON in a string."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterable
from typing import Any

from tracetui.spans.model.json_codec import dumps, loads

Object = dict[str, Any]

MISFIT = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What code raises when it meets a value of a shape that it did not expect."""

_LONGEST_LITERAL = 1 << 20
_UNDERSCORE = re.compile(r"_([a-z])")


def is_empty(value: Any) -> bool:
    """Whether `value` says nothing. Zero and false say something."""
    return not value and not isinstance(value, int | float)


def filled(fields: Object) -> Object:
    return {key: value for key, value in fields.items() if not is_empty(value)}


def camel(fields: Object) -> Object:
    """Python's SDKs and protobuf's own JSON may spell an API's names with underscores."""
    return {_UNDERSCORE.sub(lambda m: m[1].upper(), key): value for key, value in fields.items()}


def as_object(value: Any) -> Object:
    """`value` if it is an object, or the object in its text; else an empty one."""
    value = unwrap(value)
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Object]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str | None:
    if is_empty(value):
        return None
    return value if isinstance(value, str) else dumps(value).decode()


def as_count(value: Any) -> int | None:
    """A whole number that is not negative, however it is spelled."""
    if type(value) is not int:
        try:
            value = int(float(value))
        except (ValueError, TypeError, OverflowError):
            return None
    return value if 0 <= value < 2**63 else None


def first(fields: Object, *keys: str) -> Any:
    """The first of these fields that is not empty."""
    for key in keys:
        if key in fields and not is_empty(fields[key]):
            return fields[key]
    return None


def take(fields: Object, *keys: str) -> Any:
    """As `first`, and remove it, with those that only repeat it under another name."""
    found = None
    for key in keys:
        if key in fields and (found is None or fields[key] == found):
            value = fields.pop(key)
            found = None if value == "" else value
    return found


def take_under(fields: Object, prefix: str) -> Object:
    """Remove the fields whose keys begin with `prefix`, and return them without it."""
    keys = [key for key in fields if key.startswith(prefix)]
    return {key[len(prefix) :]: fields.pop(key) for key in keys}


def take_list(fields: Object, name: str) -> list[Any]:
    """Remove a list that was flattened to `name.0.key`, and return it nested again."""
    cut = len(name) + 1
    keys = [key for key in fields if key.startswith(name + ".") and key[cut : cut + 1].isdecimal()]
    found = _nest((key[cut:], fields.pop(key)) for key in keys)
    return found if isinstance(found, list) else [found] if found else []


def _nest(fields: Iterable[tuple[str, Any]]) -> Any:
    groups: dict[str, list[tuple[str, Any]]] = {}
    nested: Object = {}
    for key, value in fields:
        head, dot, rest = key.partition(".")
        if dot:
            groups.setdefault(head, []).append((rest, value))
        else:
            nested[key] = value
    for head, group in groups.items():
        nested[f"{head}." if head in nested else head] = _nest(group)
    if nested and all(map(str.isdecimal, nested)):
        return [nested[key] for key in sorted(nested, key=int)]
    return nested


def unwrap(value: Any) -> Any:
    """The object, list or string that is JSON in `value`, even twice over; else `value`."""
    while isinstance(value, str) and value[:16].lstrip()[:1] in ("{", "[", '"'):
        try:
            value = loads(value.encode())
        except (ValueError, RecursionError):
            break
    return value


def from_repr(value: Any) -> Any:
    """As `unwrap`, and also what Python's `str` makes of plain values."""
    value = unwrap(value)
    if isinstance(value, str) and value.startswith(("{'", "['", "'")):
        with contextlib.suppress(SyntaxError, MemoryError, *MISFIT), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of unknown escapes
            if len(value) <= _LONGEST_LITERAL:
                return loads(dumps(ast.literal_eval(value)))
    return value
