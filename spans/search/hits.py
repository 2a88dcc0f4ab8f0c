"""Where words first appear in a run. A later span that only carries the text along is no hit."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Raw, Struct

from tracetui.spans.model.json_codec import loads, raw
from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import Span
from tracetui.spans.search.prefilter import Needle, fold

_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


class Hit(Struct, frozen=True):
    span: Span
    field: str = ""
    """Where the first of the words stands: `name`, `input`, `output`, `error`, ..."""
    line: str = ""
    """The line of text that holds it."""


def find_words(run: Run, spans: Sequence[Span], words: Sequence[str]) -> list[Hit]:
    """Those of `spans` that bring in all of the folded `words`, in the order given."""
    may_hold = _sieve(tuple(words))
    named = {name for span in spans for name in (span.name, span.model or "")}
    named = {name for name in named if any(_matches([name], words))}
    seen_refs: set[str] = set()
    seen_lines: set[str] = set()
    seen_metas: set[int] = set()
    found: dict[str, dict[str, Hit]] = {}

    def look(span: Span, field: str, texts: Iterable[str], *, own: bool) -> None:
        for word, line, key in _matches(texts, words):
            if own or key not in seen_lines:
                found.setdefault(span.id, {}).setdefault(word, Hit(span, field, line))
            seen_now.add(key)

    for _, _, _, span, is_end in _moments(run, spans):
        seen_now: set[str] = set()
        for field, payload, own in _payloads(span, is_end, seen_metas):
            for piece in span.values.pieces(payload, set() if own else seen_refs):
                if may_hold(piece):
                    look(span, field, _texts(piece, shares=span.values is not Values.NONE), own=own)
        if not is_end:
            if named:
                look(span, "name", named.intersection([span.name, span.model]), own=True)
        else:
            if span.tokens and not span.raw_output:
                look(span, "output", [span.streamed], own=True)
            if span.error and all(child.error != span.error for child in span.children):
                look(span, "error", [span.error], own=True)
            if span.traceback:
                look(span, "error", [span.traceback], own=False)
        seen_lines |= seen_now
    wanted = len(set(words))
    return [found[span.id][words[0]] for span in spans if len(found.get(span.id, ())) == wanted]


def _moments(run: Run, spans: Sequence[Span]) -> list[tuple[int, int, int, Span, bool]]:
    """Each span's start and end in time: at one instant, inner ends first, then outer starts."""
    moments = []
    for number, span in enumerate(spans):
        end = run.end_of(span)
        moments.append((span.start, 1, number, span, False))
        moments.append((end, 0 if end > span.start else 2, -number, span, True))
    return sorted(moments)  # no two agree in their first three parts


def _payloads(span: Span, is_end: bool, seen_metas: set[int]) -> Iterator[tuple[str, Raw, bool]]:
    """Each with whether it is the span's own work, which is a hit even if it repeats itself."""
    works = span.kind in ("tool", "retriever")
    if is_end:
        yield "output", span.raw_output, works or span.kind == "model"
        yield "interrupt", span.raw_interrupt, False
    else:
        yield "input", span.raw_input, works
        if span.meta and id(span.meta) not in seen_metas:  # most spans share their parent's
            seen_metas.add(id(span.meta))
            yield "meta", raw(span.meta), False


@lru_cache(maxsize=8)
def _sieve(words: tuple[str, ...]) -> Callable[[bytes], bool]:
    """A quick test of whether some JSON may hold any of `words`."""
    needles = [Needle.of([word]) for word in words]
    if len(needles) == 1 and needles[0]:
        return needles[0].is_in
    return lambda piece: any(needle is None or needle.is_in(piece) for needle in needles)


def _texts(piece: bytes, *, shares: bool) -> Iterator[str]:
    """The keys, strings and numbers in some JSON, in order, but for references to shared values."""
    pending = [loads(piece)]
    while pending:
        value = pending.pop()
        if type(value) is str:
            yield value
        elif type(value) is list:
            pending += value[::-1]
        elif type(value) is dict and not (shares and "@" in value):
            yield from value
            pending += reversed(value.values())
        elif type(value) in (int, float):
            yield str(value)


def _matches(texts: Iterable[str], words: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Each word with each line that holds it, as it is and folded."""
    for text in texts:
        if "\\u" in text:  # JSON inside a string
            text = _ESCAPES.sub(lambda match: json.loads(f'"{match[0]}"'), text)
        folded = fold(text)
        for word in words:
            if word in folded:
                for line, key in zip(text.split("\n"), folded.split("\n"), strict=True):
                    if word in key:
                        yield word, line, key
