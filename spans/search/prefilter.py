"""Finding words in any case and any script: in text, and in the raw bytes of a log."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import stringzilla  # lower-casing and searching a log with it is five times as fast as with `bytes`

from tracetui.spans.search.imported_words import may_be_imported

# No part of a needle: what some encoder of JSON escapes, what folding makes of `ß`, and the joints
# of a text such as `KeyError: city` or `llm.model_name`, which another tool's file has in pieces.
_UNRELIABLE = re.compile(r'["\\/<>&\'=+`:.,{}[\]\x00-\x20\x7f]|s{2,}')

_Finder = Callable[[bytes, int], int]
_LOWER_CASE = bytes(range(256)).lower()


def fold(text: str) -> str:
    """`text` in the form in which words are compared."""
    text = text.lower()
    return (
        text
        if text.isascii()
        else text.replace("ß", "ss").replace("ς", "σ").replace("i\u0307", "i")
    )


def places(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Where the folded `words` stand in `text`, for highlighting."""
    folded = fold(text)
    origin: list[int] | range = range(len(text))
    if len(folded) != len(text):
        origin = [index for index, char in enumerate(text) for _ in fold(char)]
    found = (match for word in words for match in re.finditer(re.escape(word), folded))
    return sorted((origin[m.start()], origin[min(m.end(), len(origin)) - 1] + 1) for m in found)


def first_place(text: str, words: Sequence[str]) -> int:
    """Where the first of `places` begins; 0 if there is none."""
    if len(words) == 1 and len(folded := fold(text)) == len(text):
        return max(0, folded.find(words[0]))
    return min(places(text, words), default=(0, 0))[0]


class Needle:
    """Tells from bytes of JSON that a word cannot be in them, so that they need no decoding."""

    def __init__(self, piece: str) -> None:
        self.may_be_imported = may_be_imported(piece)
        """If so, another tool's line can hold the word without these bytes."""
        if piece.isascii():
            plain = piece.encode()
            # `İ` is the one letter that people type and that folds into ASCII.
            spellings = [plain, b"\xc4", rb"\u0130"] if "i" in piece else [plain]
            self._finders = list(map(_plain_finder, spellings))
        else:
            # A search is quick only if its pattern begins with fixed bytes, hence one for each.
            rest = b"".join(b"(?:%s)" % b"|".join(_spellings(char)) for char in piece[1:12])
            self._finders = [_finder(re.compile(first + rest)) for first in _spellings(piece[0])]

    @classmethod
    def of(cls, words: Iterable[str]) -> "Needle | None":
        """For the most telling part of the folded `words`; None if no part will do."""
        piece = max(
            (part for word in words for part in _UNRELIABLE.split(word)), key=len, default=""
        )
        return cls(piece) if piece else None

    def is_in(self, data: bytes) -> bool:
        data = stringzilla.translate(data, _LOWER_CASE)
        for find in self._finders:  # noqa: SIM110 (a generator would double the time)
            if find(data, 0) >= 0:
                return True
        return False

    def lines(self, data: bytes) -> list[tuple[int, int]]:
        """The start and end of each line that may hold the word.

        One line that names a `langgraph_node` comes too: the index then knows that spans' kinds
        depend on their whole run.
        """
        data = stringzilla.translate(data, _LOWER_CASE)
        lines = set(islice(_lines_found(data, _plain_finder(b'"langgraph_node"')), 1))
        return sorted(lines.union(*[_lines_found(data, find) for find in self._finders]))


def _lines_found(data: bytes, find: _Finder) -> Iterator[tuple[int, int]]:
    end = 0
    while (at := find(data, end)) >= 0:
        end = data.find(b"\n", at) + 1 or len(data)
        yield data.rfind(b"\n", 0, at) + 1, end


def _plain_finder(plain: bytes) -> _Finder:
    return lambda data, at: stringzilla.find(data, plain, at)


def _finder(pattern: re.Pattern[bytes]) -> _Finder:
    return lambda data, at: match.start() if (match := pattern.search(data, at)) else -1


def _spellings(char: str) -> list[bytes]:
    """Patterns for a folded character in JSON whose ASCII letters are in lower case."""
    cases = {char, char.upper(), char.title(), {"σ": "ς", "i": "İ"}.get(char, char)}
    patterns = set()
    for case in (case for case in cases if len(case) == 1):
        patterns.add(re.escape(case.encode(errors="replace").lower()))
        if not case.isascii():
            units = case.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
            # JSON inside a string has its backslashes doubled.
            patterns.add(b"".join(rb"\\\\*u" + unit.encode() for unit in units))
    return sorted(patterns)
