"""Which parts of a dict or a list are secrets by their place in it.

Each function marks parts of one level as `Suspect`. The serializer's walk does the rest.
"""

from dataclasses import dataclass
from typing import Any

from tracetui.tracers.masking.commands import secret_in_argument
from tracetui.tracers.masking.lazy_pattern import lazy_pattern
from tracetui.tracers.masking.looks import (
    SCHEMES,
    Test,
    is_authorization,
    is_cookie,
    is_given,
    is_no_path,
    is_no_sentence,
    is_random,
)
from tracetui.tracers.masking.names import inner_test, secret_test

VALUE_KEYS = frozenset({"value", "Value", "ParameterValue"})
"""The keys whose value is named by a sibling, as in `{"name": "DB_PASSWORD", "value": ...}`."""
NAME_KEYS = ("name", "Name", "key", "Key", "header", "ParameterKey")
_LONGEST_COMMAND = 200
_FIELD_NAME = lazy_pattern(r"(?:[^\W\d]|[ .?:-])*")
_SCHEME = lazy_pattern(f"(?i:{SCHEMES}|none|oauth2|oidc|saml|password)")


@dataclass(frozen=True, slots=True, eq=False)
class Suspect:
    """A value that is a secret if `test` says so of it, or of its parts. With no test, it is."""

    value: Any
    test: Test | None = None


def entry_test(mapping: dict[Any, Any], key: str, parent: str) -> Test | None:
    """The test of `mapping[key]`. `parent` is the key that `mapping` is under."""
    if key not in VALUE_KEYS:
        return _in_context(secret_test(key), parent)
    names = (name for name in map(mapping.get, NAME_KEYS) if type(name) is str)
    return _in_context(next(filter(None, map(secret_test, names)), None), parent)


def _in_context(test: Test | None, parent: str) -> Test | None:
    is_header = test in (is_authorization, is_cookie) and parent.lower().endswith("headers")
    return is_given if is_header else test


def is_secret(test: Test, value: Any) -> bool:
    """Whether a text, bytes or a number passes `test`. Only a password can be a number."""
    if type(value) is bytes:
        return test(value.decode("latin-1"))
    return test(value) if type(value) is str else test in (is_given, is_no_sentence)


def suspect_parts(test: Test, value: dict[Any, Any] | list[Any]) -> Any:
    """A copy of a value under a secret's name, in which each part has its own test."""
    if isinstance(value, dict):
        return {
            key: item if _has_own_test(value, key) else _suspect(item, test, key)
            for key, item in value.copy().items()
        }
    if test is is_authorization and is_login(value):
        return [value[0], Suspect(value[1], is_given)]
    return [_suspect(item, test, "") for item in value]


def _has_own_test(mapping: dict[Any, Any], key: Any) -> bool:
    return type(key) is str and entry_test(mapping, key, "") in (
        is_given,
        is_no_sentence,
        is_no_path,
    )


def _suspect(item: Any, outer: Test, key: Any) -> Any:
    test = inner_test(outer, key if type(key) is str else "")
    return item if test is None else Suspect(item, test)


def is_login(items: list[Any]) -> bool:
    """Whether these, given as `auth`, are a user and a password, and not two methods."""
    is_pair = len(items) == 2 and type(items[0]) is type(items[1]) is str
    return is_pair and not any(map(_SCHEME.fullmatch, items))


def suspect_items(items: list[Any], parent: str) -> list[Any]:
    """`items`, or a copy if it is a header's name and value, or a command, with a secret.

    The first item is a text or bytes.
    """
    first = items[0]
    if len(first) >= 100:
        return items
    if len(items) == 2 and (test := _pair_test(first, items[1], parent)):
        return [first, Suspect(items[1], test)]
    if type(first) is bytes or " " in first or len(items) > _LONGEST_COMMAND:
        return items
    return _suspect_arguments(items)


def _suspect_arguments(command: list[Any]) -> list[Any]:
    marked = command
    for at, option in enumerate(command[:-1], 1):
        if type(option) is str and option[:1] == "-" and type(command[at]) is str:
            program = " ".join(word for word in command[:2] if type(word) is str)
            if secret_in_argument(program, option, command[at]):
                marked = [*marked[:at], Suspect(command[at]), *marked[at + 1 :]]
    return marked


def _pair_test(name: Any, value: Any, parent: str) -> Test | None:
    if type(name) is type(value) is bytes:
        name, value = name.decode("latin-1"), value.decode("latin-1")
    if not (type(name) is type(value) is str and secret_test(name)):
        return None
    test = _in_context(secret_test(name), parent)
    if test is None or parent.lower().endswith("headers"):
        return test
    if test is is_authorization and _SCHEME.fullmatch(value.partition(" ")[0]) and " " in value:
        return is_given  # as a pair it is a header, even if its credential reads as a word
    return None if is_second_name(test, value) else test


def is_second_name(test: Test, value: str) -> bool:
    """Whether what follows a secret's name in a list is only another name."""
    return (
        test is not is_authorization and bool(_FIELD_NAME.fullmatch(value)) and not is_random(value)
    )
