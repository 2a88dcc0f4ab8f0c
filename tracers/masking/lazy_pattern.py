"""Patterns that are compiled when they are first used.

Compiling them all would double the time that the masker takes to import, and most programs never
have a text that passes the screen.
"""

import re
from typing import Any, cast

_END_OF_POSSESSIVE_GROUP = re.compile(r"(?<!\\)(?=\)(?:[*+]|\{[\d,]+\})\+)")


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Before Python 3.11.5 (Debian 12 has 3.11.2), a possessive group keeps the text that its
        # last, failed round took. An alternative that always fails gives that back.
        source = _END_OF_POSSESSIVE_GROUP.sub("|(?!)", self._source)
        found = vars(self)[name] = getattr(re.compile(source, self._flags), name)
        return found


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _LazyPattern(source, flags))
