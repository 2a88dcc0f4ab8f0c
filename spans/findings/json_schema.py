"""Arguments against a tool's JSON Schema, as leniently as tools take them: "3" is a number.

A strict validator would fail calls that work. What this does not know, it lets pass.
"""

from collections.abc import Iterator
from typing import Any

from tracetui.spans.analysis.tool_calls.parse import objects
from tracetui.spans.findings.finding import listed, quoted

_TRUTHS = {"true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "0", "1"}
_DEEPEST = 20


def properties_of(schema: Any) -> dict[str, dict[str, Any]]:
    declared = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(declared, dict):
        return {}
    return {key: each if isinstance(each, dict) else {} for key, each in declared.items()}


def unknown_arguments(args: Any, schema: Any) -> list[str]:
    """Those that the schema does not declare, and that a tool therefore drops."""
    declared = properties_of(schema)
    if not declared or not isinstance(args, dict) or "kwargs" in declared:
        return []
    if any(schema.get(key) for key in ("additionalProperties", "patternProperties", "allOf")):
        return []
    return [key for key, value in args.items() if key not in declared and value is not None]


def violations(value: Any, schema: Any, where: str = "", depth: int = 0) -> Iterator[str]:
    """What is wrong with `value`, in words."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return
    if isinstance(value, str) and value.startswith(("[secret:", "[email]")):
        return
    said = f"{where or 'the input'} is {quoted(value, 40)}"
    for options in (objects(schema.get("anyOf")), objects(schema.get("oneOf"))):
        faults = [next(violations(value, each, where, depth + 1), None) for each in options]
        if faults and all(faults):
            yield str(faults[0])
    types = schema.get("type")
    types = [types] if isinstance(types, str) else types if isinstance(types, list) else []
    choices = schema.get("enum")
    if types and not any(_fits(value, str(each).lower()) for each in types):
        yield f"{said}, not of type {' or '.join(map(str, types))}"
    elif isinstance(choices, list) and value not in choices and str(value) not in map(str, choices):
        yield f"{said}, not one of {listed(map(quoted, choices))}"
    elif isinstance(value, dict):
        declared, required = properties_of(schema), schema.get("required")
        for key in required if isinstance(required, list) else ():
            if str(key) not in value:
                yield f"{_joined(where, str(key))} is missing"
        for key, item in value.items():
            # Schemas for models often leave out that an optional argument may be null.
            if item is not None or (isinstance(required, list) and key in required):
                yield from violations(item, declared.get(key), _joined(where, key), depth + 1)
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from violations(item, schema.get("items"), f"{where}[{number}]", depth + 1)
    elif isinstance(value, int | float):
        if isinstance(low := schema.get("minimum"), int | float) and value < low:
            yield f"{said}, below the minimum of {low}"
        if isinstance(high := schema.get("maximum"), int | float) and value > high:
            yield f"{said}, above the maximum of {high}"


def _joined(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _fits(value: Any, kind: str) -> bool:
    if kind in ("integer", "number"):
        try:
            return float(value).is_integer() or kind == "number"
        except (TypeError, ValueError):
            return False
        except OverflowError:
            return True
    if kind == "boolean":
        return str(value).lower() in _TRUTHS
    classes: dict[str, type] = {"string": str, "array": list, "object": dict, "null": type(None)}
    return isinstance(value, classes.get(kind, object))
