"""Which spans hold some words, and where a word first appears."""

import math
from collections.abc import Container, Iterable, Sequence

from msgspec import Struct

from tracetui.spans.analysis.error_origins import error_origins
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import FIELDS, Span, Trait
from tracetui.spans.search.matches import Matches, WordFinder
from tracetui.spans.search.prefilter import fold

_KNOWN_AT_START = {field.key for field in FIELDS if Trait.AT_START in field.traits}
OWN_WORK = {"tool": ("input", "output"), "retriever": ("input", "output"), "model": ("output",)}


class Hit(Struct, frozen=True):
    span: Span
    field: str = ""
    """Where the first of the words stands: `name`, `input`, `output`, `error`, ..."""
    line: str = ""
    """The line of text that holds it."""


def holders(spans: Iterable[Span], word: str) -> list[Hit]:
    """Those of one run's `spans` that hold the folded `word` anywhere."""
    firsts = [(span, *fields[0]) for span, fields in _found(spans, word).items()]
    return [Hit(span, key, matches.first_line) for span, key, matches in firsts]


def _found(spans: Iterable[Span], word: str) -> dict[Span, list[tuple[str, Matches]]]:
    find = WordFinder(word).find
    return {span: fields for span in spans if (fields := find(span))}


def first_appearances(run: Run, spans: Sequence[Span], word: str) -> list[Hit]:
    """Those of `spans` that bring in a line with the folded `word`, and do not just carry it.

    Spans that lack the word have no say, so a run that was built without them gives the same hits.
    """
    found = _found(spans, word)
    origins = error_origins(run, among=list(found))
    seen = _SeenLines()
    hits: dict[Span, Hit] = {}
    for span, is_start in _moments(list(found)):
        for key, matches in found[span]:
            # Each function of a file has a new `source`, though a word in its path is no news.
            if (key in _KNOWN_AT_START) != is_start or (key == "source" and hits):
                continue
            if line := seen.add(matches) or _own_line(span, key, matches, origins):
                hits.setdefault(span, Hit(span, key, line))
    return list(filter(None, map(hits.get, found)))


def _own_line(span: Span, key: str, matches: Matches, origins: Container[Span]) -> str:
    """What a span is called, logs and does itself is a hit even if it repeats an earlier line."""
    own = ("name", "model", "logs", *OWN_WORK.get(span.kind, ()))
    return matches.first_line if key in own or (key == "error" and span in origins) else ""


class _SeenLines:
    def __init__(self) -> None:
        self._seen: set[str | Matches] = set()

    def add(self, matches: Matches) -> str:
        """Returns the first of its lines that is new; empty if none is."""
        first_new = ""
        pending: list[str | Matches] = [matches]
        while pending:
            match = pending.pop()
            key = fold(match) if isinstance(match, str) else match
            if key in self._seen:
                continue
            self._seen.add(key)
            if isinstance(match, str):
                first_new = first_new or match
            else:
                pending += [inner for _, _, inner in reversed(match.entries)]
        return first_new


def _moments(spans: list[Span]) -> list[tuple[Span, bool]]:
    """Each span's start (True) and end in time: at one instant, inner ends, then outer starts."""
    depths: dict[str | None, int] = {}
    for span in spans:
        depths[span.id] = depths.get(span.parent, -1) + 1
    ends = {span: math.inf if span.end is None else span.end for span in spans}
    # Ties go by id, since the order of lines differs from one form of a log to another.
    outer_first = sorted(spans, key=lambda s: (s.start, -ends[s], depths[s.id], s.id))
    moments: list[tuple[float, int, int, Span, bool]] = []
    for rank, span in enumerate(outer_first):
        moments.append((span.start, 1, rank, span, True))
        moments.append((ends[span], 0 if ends[span] > span.start else 2, -rank, span, False))
    return [moment[3:] for moment in sorted(moments)]  # no two agree in their first three parts
