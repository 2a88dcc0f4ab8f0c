"""`jsonschema`, set up to allow what tools coerce, to fetch nothing, and always to end soon."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from itertools import count, islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from pydantic_core import SchemaValidator, core_schema
from referencing import Registry

from tracetui.spans.analysis.tool_calls.arguments import is_hidden
from tracetui.spans.findings.finding import listed, quoted

_Errors = Iterator[ValidationError]
_MOST = 3
_MOST_STEPS = 50_000
"""Options that refer to each other can make a small schema take a lifetime."""
_steps: ContextVar[Iterator[int]] = ContextVar("steps")
_LONGEST_PATTERN = 1_000
_MOST_UNIQUE = 200
_TRUTHS = {"true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "0", "1"}
_STRICT = Draft202012Validator.VALIDATORS
_LENIENT_TYPES = Draft202012Validator.TYPE_CHECKER.redefine_many(
    {
        "number": lambda _, value: _as_number(value) is not None,
        "integer": lambda _, value: type(value) is int or _is_whole(_as_number(value)),
        "boolean": lambda _, value: str(value).lower() in _TRUTHS,
    }
)


def validate(args: Any, schema: dict[str, Any]) -> list[tuple[str, str]]:
    """The first few faults of `args`, each as the keyword that it fails and a few words."""
    # Left in the schema, `$schema` would switch back to a strict validator at `$ref: "#"`.
    bare = {keyword: rule for keyword, rule in schema.items() if keyword != "$schema"}
    _steps.set(count())
    try:
        validator = _lenient(str(schema.get("$schema")))(bare, registry=Registry())
        errors = map(_cause, islice(validator.iter_errors(args), _MOST))
        return list(dict.fromkeys((str(error.validator), _describe(error)) for error in errors))
    except (RecursionError, AttributeError, TypeError):  # it refers to itself, or is no schema
        return []


@cache
def _lenient(dialect: str) -> Any:
    draft: Any = Draft202012Validator
    with suppress(ValueError):
        draft = validators.validator_for({"$schema": dialect}, default=draft)
    keywords = {**draft.VALIDATORS, **_KEYWORDS}
    forgiving = {name: partial(_if_known, keyword) for name, keyword in keywords.items()}
    return validators.extend(draft, forgiving)  # type: ignore[no-untyped-call]


def _if_known(
    keyword: Callable[..., _Errors], validator: Any, rule: Any, value: Any, schema: Any
) -> _Errors:
    """Passes a masked value, and a rule that is malformed, remote or too much work."""
    if next(_steps.get()) > _MOST_STEPS:
        raise RecursionError
    if isinstance(value, str) and is_hidden(value):
        return
    try:
        yield from keyword(validator, rule, value, schema)
    except RecursionError:
        raise
    except Exception:
        return


def _type(_: Any, rule: Any, value: Any, schema: Any) -> _Errors:
    """Only this keyword is lenient: `minimum` and its kin could not compare "3" with a number."""
    names = [*_as_list(rule), *(["null"] if schema.get("nullable") else [])]
    if not any(_LENIENT_TYPES.is_type(value, name.lower()) for name in names):
        yield ValidationError("")


def _enum(_: Any, rule: Any, value: Any, schema: Any) -> _Errors:
    if value not in rule and str(value) not in map(str, rule):
        yield ValidationError("")


def _properties(validator: Any, rule: Any, value: Any, schema: Any) -> _Errors:
    """Schemas for models often leave out that an optional argument may be null."""
    required = schema.get("required", ())
    given = {key: item for key, item in value.items() if item is not None or key in required}
    return _STRICT["properties"](validator, rule, given, schema)  # type: ignore[no-any-return]


def _required(_: Any, rule: Any, value: Any, schema: Any) -> _Errors:
    if isinstance(value, dict) and isinstance(rule, list):
        yield from (ValidationError("", path=[key]) for key in rule if key not in value)


def _additional(validator: Any, rule: Any, value: Any, schema: Any) -> _Errors:
    """Strict modes forbid other arguments, and tools drop them all the same."""
    if rule is not False and "patternProperties" not in schema:
        yield from _STRICT["additionalProperties"](validator, rule, value, schema)


def _pattern(_: Any, rule: Any, value: Any, schema: Any) -> _Errors:
    if isinstance(value, str) and not _matcher(rule)(value):
        yield ValidationError("")


def _pattern_properties(validator: Any, rule: Any, value: Any, schema: Any) -> _Errors:
    for pattern, its_schema in rule.items():
        for key in filter(_matcher(pattern), value):
            yield from validator.descend(value[key], its_schema, path=key)


@lru_cache(256)
def _matcher(pattern: str) -> Callable[[str], bool]:
    """Pydantic's engine takes linear time, where `re` may backtrack for ever.

    It raises for a pattern that looks around or refers back.
    """
    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(pattern)
    schema = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
    return SchemaValidator(schema).isinstance_python


def _unique(validator: Any, rule: Any, value: Any, schema: Any) -> _Errors:
    """Objects are compared each with each."""
    if len(value) <= _MOST_UNIQUE:
        yield from _STRICT["uniqueItems"](validator, rule, value, schema)


_KEYWORDS = {
    "type": _type,
    "enum": _enum,
    "const": lambda validator, rule, value, schema: _enum(validator, [rule], value, schema),
    "properties": _properties,
    "required": _required,
    "additionalProperties": _additional,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "unevaluatedProperties": lambda *_: iter(()),  # as `_additional`; it would also run `re`
    "uniqueItems": _unique,
    "oneOf": _STRICT["anyOf"],  # with lenient types, a value may fit several
}


def _cause(error: ValidationError) -> ValidationError:
    """Of several options that all failed, the fault under the first."""
    while error.context:
        error = error.context[0]
    return error


def _describe(error: ValidationError) -> str:
    rule: Any = error.validator_value
    where = "".join(f"[{key}]" if type(key) is int else f".{key}" for key in error.absolute_path)
    where = where.removeprefix(".") or "the input"
    said = f"{where} is {quoted(error.instance, 40)}"
    match error.validator:
        case "required":
            return f"{where} is missing"
        case "type":
            return f"{said}, not of type {' or '.join(_as_list(rule))}"
        case "enum":
            return f"{said}, not one of {listed(map(quoted, rule))}"
        case "minimum" | "maximum" as bound:
            return f"{said}, {'below' if bound == 'minimum' else 'above'} the {bound} of {rule}"
    return f"{said}, which fails {error.validator or 'its schema'} {quoted(rule, 40)}"


def _as_list(rule: Any) -> list[Any]:
    return rule if isinstance(rule, list) else [rule]


def _as_number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _is_whole(number: float | None) -> bool:
    return number is not None and number.is_integer()
