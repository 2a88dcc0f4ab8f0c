"""The places in a text that masking rules report."""

from collections.abc import Iterator
from typing import NamedTuple

Stretch = tuple[int, int]

QUOTE = r"""\\{0,7}+["'`]"""
"""The pattern of a quote, which is escaped where a text quotes JSON."""


class Candidate(NamedTuple):
    """A value that a rule has looked at.

    If `reach` is the end of the text, more text could change the verdict. A stream is then held
    back from `start`.
    """

    start: int
    reach: int
    secrets: list[Stretch]


def occurrences(part: str, text: str) -> Iterator[Stretch]:
    start = text.find(part)
    while start >= 0:
        yield start, start + len(part)
        start = text.find(part, start + len(part))
