"""The places where two texts differ: by line, and within a long line by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile

from msgspec import Struct

from tracetui.spans.diff.volatile_values import WORD, Noise

_CONTEXT_WORDS = 4
# Matching is quadratic. It skips common items above the first size, and stops at the second.
_MANY, _TOO_MANY = 1_000, 20_000


class Hunk(Struct, frozen=True):
    line: int
    """Where it begins in the second text, from 1."""
    removed: list[str]
    added: list[str]


def hunks(old: str, new: str, noise: tuple[Noise, Noise], width: int) -> Iterator[Hunk]:
    """An edited line of more than `width` characters gives a hunk for each edit in it."""
    olds, news = old.split("\n"), new.split("\n")
    for was, now in _edits(olds, news, noise, context=0):
        removed, added = olds[was], news[now]
        if len(removed) != len(added) or max(map(len, removed + added)) <= width:
            yield Hunk(now.start + 1, removed, added)
            continue
        for line, pair in enumerate(zip(removed, added, strict=True), now.start + 1):
            yield from _within_line(line, *pair, noise)


def _within_line(line: int, old: str, new: str, noise: tuple[Noise, Noise]) -> Iterator[Hunk]:
    olds, news = _words(old), _words(new)
    for was, now in _edits(olds, news, noise, context=_CONTEXT_WORDS):
        yield Hunk(line, [_excerpt(olds, was)], [_excerpt(news, now)])


def _words(line: str) -> list[str]:
    """Of a very long line, the last of them is all the rest."""
    return [word for word in re.split(f"({WORD.pattern})", line, maxsplit=_TOO_MANY) if word]


def _excerpt(words: list[str], part: slice) -> str:
    before = "…" if part.start > 0 else ""
    after = "…" if part.stop < len(words) else ""
    return before + "".join(words[part]) + after


def _edits(
    old: list[str], new: list[str], noise: tuple[Noise, Noise], *, context: int
) -> Iterator[tuple[slice, slice]]:
    """The stretches that differ, each with `context` equal items on either side."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    ends = len(old) - tail, len(new) - tail
    if (size := max(ends) - head) > _TOO_MANY:
        stretches = [(0, ends[0] - head, 0, ends[1] - head)]
    else:
        olds = list(map(noise[0].blank, old[head : ends[0]]))
        news = list(map(noise[1].blank, new[head : ends[1]]))
        groups = SequenceMatcher(None, olds, news, autojunk=size > _MANY).get_grouped_opcodes
        edits = [[edit for edit in group if edit[0] != "equal"] for group in groups(context)]
        stretches = [(each[0][1], each[-1][2], each[0][3], each[-1][4]) for each in edits]

    def widened(low: int, high: int) -> slice:
        return slice(max(0, head + low - context), head + high + context)

    return ((widened(a, b), widened(c, d)) for a, b, c, d in stretches)


def _common_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
