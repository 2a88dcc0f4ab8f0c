"""Arguments against a tool's JSON Schema, as leniently as tools take them: "3" is a number.

A strict validator would fail calls that work. What cannot be checked passes.
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

_ANNOTATIONS = {"title", "description", "default", "examples", "format", "$schema", "$defs"}
_TYPES: dict[type, set[str]] = {
    str: {"string"},
    int: {"integer", "number"},
    float: {"number"},
    bool: {"boolean"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}
_COMMON_KEYWORDS: dict[str, Callable[[Any, Any], bool]] = {
    "type": lambda rule, value: any(name in rule for name in _TYPES[type(value)]),
    "enum": lambda rule, value: value in rule,
    "minimum": lambda rule, value: value >= rule,
    "maximum": lambda rule, value: value <= rule,
    **dict.fromkeys(("minLength", "minItems"), lambda rule, value: len(value) >= rule),
    **dict.fromkeys(("maxLength", "maxItems"), lambda rule, value: len(value) <= rule),
    "required": lambda rule, value: all(key in value for key in rule),
    "anyOf": lambda rule, value: any(_plainly_fits(value, each) for each in rule),
    "items": lambda rule, value: all(_plainly_fits(item, rule) for item in value),
    "properties": lambda rule, value: all(_plainly_fits(value[k], rule.get(k, {})) for k in value),
    "additionalProperties": lambda rule, _: isinstance(rule, bool),
}


class Violation(Struct, frozen=True):
    keyword: str
    text: str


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
    if any(map(schema.get, ("additionalProperties", "patternProperties", "allOf"))):
        return []
    return [key for key, value in args.items() if key not in declared and value is not None]


def violations(args: Any, schema: Any) -> list[Violation]:
    """The first few things that are wrong with `args`."""
    if not isinstance(schema, dict) or _plainly_fits(args, schema):
        return []
    from tracetui.spans.findings.lenient_validator import validate  # `jsonschema` is slow to import

    return [Violation(*each) for each in validate(args, schema)]


def _plainly_fits(value: Any, schema: Any) -> bool:
    """True for nearly every call, which spares `check` the validator. False only means unsure."""
    try:
        keywords = schema.keys() - _ANNOTATIONS
        return all(_COMMON_KEYWORDS[keyword](schema[keyword], value) for keyword in keywords)
    except (LookupError, TypeError, AttributeError, RecursionError):
        return False
