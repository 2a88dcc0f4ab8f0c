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
    given = {
        key: [leaf for leaf in leaves(value) if leaf and leaf is not True]
        for key, value in received.items()
        if value != declared.get(key, {}).get("default")
    }
    added = [leaf for key in given if key not in asked for leaf in given[key]]
    moved = list(leaves(asked))

    def replaced(key: str, value: Any) -> bool:
        own = list(leaves(value))
        text = " ".join(map(str, own)).casefold()
        stand_ins = given.get(key, []) if received.get(key) else added
        fresh = [leaf for leaf in stand_ins if leaf not in moved]
        fresh = [leaf for leaf in fresh if str(leaf).casefold() not in text]
        if fresh and declared and key and key not in received:
            return True  # under other names, and known not to be defaults
        return max(map(_exactness, fresh), default=0) > min(map(_exactness, own), default=2)

    return all(replaced(key, value) for key, value in missing.items())


def _exactness(leaf: Any) -> int:
    """0 for words, 1 for words with digits, 2 for figures. Rewriting goes upwards."""
    text = str(leaf)
    return 0 if not _DIGIT.search(text) else 1 if _LETTERS.search(text) else 2
