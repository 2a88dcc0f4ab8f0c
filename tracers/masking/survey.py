"""A quick look at a large plain value, which spares most of them the masking walk.

It goes a level at a time and in C. Python's loops see only what has a telling name in it.
"""

import gc
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Any, NamedTuple

from tracetui.tracers.masking.names import secret_test
from tracetui.tracers.masking.structure import (
    NAME_KEYS,
    VALUE_KEYS,
    entry_test,
    is_secret,
    suspect_items,
)

_MOST_LEVELS = 32
_PARENTS = ("", "headers")
"""All that the rules tell apart in the key above a value, which is not known here."""


class Level(NamedTuple):
    """All the parts of a value that lie at one depth."""

    items: list[Any]
    kinds: set[type]

    def of(self, kind: type) -> list[Any]:
        if kind not in self.kinds:
            return []
        if len(self.kinds) == 1:
            return self.items
        return [item for item in self.items if type(item) is kind]


def levels_of(value: Any) -> Iterator[Level]:
    """From `value` itself downwards. Raises `RecursionError` if it is deep, or has a cycle."""
    items = [value]
    for _ in range(_MOST_LEVELS):
        yield Level(items, set(map(type, items)))
        if not (items := gc.get_referents(*items)):
            return
    raise RecursionError


def texts_to_mask(levels: Iterable[Level]) -> list[str] | None:
    """A value's keys and texts. None if a part of it may be a secret by its place.

    It errs towards None. An object may stand for any value, as a log's references do.
    """
    texts: list[str] = []
    for level in levels:
        dicts = level.of(dict)
        keys: set[str] = set().union(*dicts)
        if _has_suspect_entry(dicts, keys) or any(map(_has_suspect_item, level.of(list))):
            return None
        texts += [*keys, *level.of(str)]
    return texts


def _has_suspect_item(items: list[Any]) -> bool:
    if len(items) < 2 or type(items[0]) is not str:
        return False
    return dict in map(type, items) or suspect_items(items, "headers") is not items


def _has_suspect_entry(dicts: list[dict[str, Any]], keys: set[str]) -> bool:
    names = set(filter(secret_test, keys))
    if not keys.isdisjoint(NAME_KEYS):
        names |= keys & VALUE_KEYS
    return bool(names) and any(
        _may_be_secret(mapping, key)
        for mapping in filterfalse(names.isdisjoint, dicts)
        for key in names.intersection(mapping)
    )


def _may_be_secret(mapping: dict[str, Any], key: str) -> bool:
    value = mapping[key]
    if value is None or type(value) is bool or not entry_test(mapping, key, ""):
        return False
    tests = filter(None, (entry_test(mapping, key, parent) for parent in _PARENTS))
    return type(value) in (dict, list) or any(is_secret(test, value) for test in tests)
