"""A test's id without its secrets. There a parameter has lost the name that shows it to be one."""

import re
from collections.abc import Iterator
from typing import Any

import pytest

from tracetui.tracers.masking import Masker
from tracetui.tracers.masking.looks import SHORTEST_SOUGHT
from tracetui.tracers.serialize.converters import outline
from tracetui.tracers.serialize.to_json import Serializer
from tracetui.tracers.signals import reraise_if_from_signal

_LEVELS = 3
"""Of a parameter, from which a function in `ids` may have made its id."""
_BARE = Masker(False)


def masked_id(item: pytest.Item, test: str, masker: Masker) -> str:
    """`test` is the item's id, or its end."""
    function, bracket, given = test.partition("[")
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if masks := dict(_masks(parameters, masker)):
        longest_first = sorted(masks, key=len, reverse=True)
        given = re.sub("|".join(map(_pattern, longest_first)), lambda m: masks[m[0]], given)
    return masker.text(function + bracket + given)


def _masks(parameters: dict[str, Any], masker: Masker) -> Iterator[tuple[str, str]]:
    """Each text that masking changes, as it is and as pytest escapes it, and what it becomes."""
    tops = {name: _top(value) for name, value in parameters.items()}
    for text, masked in _changes(Serializer(_BARE).payload(tops), Serializer(masker).payload(tops)):
        yield text, masked
        yield text.encode("unicode_escape").decode(), masked


def _top(value: Any) -> Any:
    try:
        return value.decode("latin-1") if type(value) is bytes else outline(value, _LEVELS)
    except Exception as error:  # a value that cannot be read must not fail its test
        reraise_if_from_signal(error)
        return None


def _changes(plain: Any, masked: Any) -> Iterator[tuple[str, str]]:
    if type(plain) is type(masked) is dict:
        plain, masked = list(plain.values()), list(masked.values())
    if type(plain) is type(masked) is list:
        for pair in zip(plain, masked, strict=False):
            yield from _changes(*pair)
    elif plain != masked and plain != "":
        yield str(plain), str(masked)


def _pattern(text: str) -> str:
    """A short text, such as the password `a`, counts only as a whole word."""
    escaped = re.escape(text)
    return escaped if len(text) >= SHORTEST_SOUGHT else rf"(?<![^\W_]){escaped}(?![^\W_])"
