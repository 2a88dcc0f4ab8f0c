"""Telling a value that was rewritten on purpose, as a city into coordinates, from a lost one.

A loss leaves nothing in the value's place, or a default, a piece of it, or another of its sort.
"""

import re
from typing import Any

from tracetui.spans.analysis.tool_calls.arguments import leaves

_LETTERS = re.compile(r"[^\W\d_]{2}")  # one alone may be part of a time or a bearing
_DIGIT = re.compile(r"\d")


def rewritten(asked: Any, missing: dict[str, Any], received: Any, declared: dict[str, Any]) -> bool:
    """Whether something was worked out in place of each `missing` value.

    `declared` are the tool's parameters, where the log has them.
    """
    asked = asked if isinstance(asked, dict) else {}
    received = received if isinstance(received, dict) else {"": received}
    given = {key: _chosen(value, declared.get(key, {})) for key, value in received.items()}
    added = [leaf for key in given if key not in asked for leaf in given[key]]
    return all(
        _is_replaced(
            value,
            _unlike(asked, value, given[key] if received.get(key) else added),
            renamed=bool(declared and key) and key not in received,
        )
        for key, value in missing.items()
    )


def _chosen(value: Any, schema: dict[str, Any]) -> list[Any]:
    """The leaves of an argument that somebody must have set."""
    if value == schema.get("default"):
        return []
    return [leaf for leaf in leaves(value) if leaf and leaf is not True]


def _unlike(asked: dict[str, Any], value: Any, stand_ins: list[Any]) -> list[Any]:
    """Those that are neither a piece of `value` nor another argument in its place."""
    others, text = list(leaves(asked)), " ".join(map(str, leaves(value))).casefold()
    return [leaf for leaf in stand_ins if leaf not in others and str(leaf).casefold() not in text]


def _is_replaced(value: Any, fresh: list[Any], *, renamed: bool) -> bool:
    """`renamed` if the `fresh` leaves have other names, and are known not to be defaults."""
    if fresh and renamed:
        return True
    return max(map(_exactness, fresh), default=0) > min(map(_exactness, leaves(value)), default=2)


def _exactness(leaf: Any) -> int:
    """0 for words, 1 for words with digits, 2 for figures. Rewriting goes upwards."""
    text = str(leaf)
    return 0 if not _DIGIT.search(text) else 1 if _LETTERS.search(text) else 2
