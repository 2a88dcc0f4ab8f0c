"""The classes that a log names. Only those that are loaded are found: nothing is imported."""

import sys
from typing import Any

from tracetui.tracers.serialize.introspect import class_fields, qualified_name


def find_class(name: str) -> Any:
    """By the name that `type_notes.name_of` gave it; None if there is none."""
    module, _, path = name.rpartition("/")
    module = module or "builtins"
    if "<locals>" in path:
        return _local_class(module, path)
    names: Any = getattr(sys.modules.get(module), "__dict__", {})
    found = None
    for part in path.split("."):
        found = names.get(part)
        if not isinstance(found, type):
            return _local_class(module, path)  # it was made by a call, or is known by another name
        names = class_fields(found)
    return found


def _local_class(module: str, path: str) -> Any:
    """A function makes its class anew in each call. The last one made is the one in use."""
    found, pending, seen = None, [object], set[int]()
    for kind in pending:
        if qualified_name(kind) == path and class_fields(kind).get("__module__") == module:
            found = kind
        new = [each for each in type.__subclasses__(kind) if id(each) not in seen]
        seen.update(map(id, new))
        pending += new
    return found
