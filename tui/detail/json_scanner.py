"""The members of a long JSON list or object, found a little at a time and left undecoded."""

import re
from array import array
from collections.abc import Iterator

from msgspec import Raw

# The next bracket or comma that is not inside a string.
_MARK = re.compile(rb'(?:[^"\[\]{},]++|"(?:[^"\\]++|\\.)*+")*+(?:(,)|([\[{])|[\]}])', re.DOTALL)
_COMMA, _OPENING = 1, 2
_BYTES_A_STEP = 30_000


class JsonScanner:
    """A sequence of the members found so far. An object's member reads `"key": value`."""

    def __init__(self, raw: Raw) -> None:
        """`raw` is valid JSON, and not empty."""
        self.whole = False
        self._text = memoryview(raw)
        self._marks: Iterator[re.Match[bytes]] = _MARK.finditer(self._text)
        self._starts = array("Q", [next(self._marks).end()])
        self._depth = self._reached = 0

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> Raw:
        text = self._text[self._starts[index] : self._starts[index + 1] - 1]
        return Raw(bytes(text).strip())

    def scan(self) -> None:
        """Find more members, for a millisecond or two."""
        depth, starts = self._depth, self._starts
        stop = self._reached + _BYTES_A_STEP
        for mark in self._marks:
            at = self._reached = mark.end()
            if (kind := mark.lastindex) == _OPENING:
                depth += 1
            elif not depth:
                starts.append(at)
            elif kind != _COMMA:
                depth -= 1
            if at > stop:
                break
        else:
            self.whole = True
        self._depth = depth
