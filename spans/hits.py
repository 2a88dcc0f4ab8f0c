"""Where words first appear in a run. A later span that only carries the text along is no hit."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Raw, Struct

from tracetui.spans.jsontext import raw
from tracetui.spans.run import Run
from tracetui.spans.span import Span
from tracetui.spans.values import Values
from tracetui.spans.words import Needle, fold

_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


class Hit(Struct, frozen=True):
    span: Span
    field: str = ""
    """Where the first of the words stands: `name`, `input`, `output`, `error`, ..."""
    line: str = ""
    """The line of text that holds it."""


def find_words(run: Run, spans: Sequence[Span], words: Sequence[str]) -> list[Hit]:
    """Those of `spans` that bring in all of the folded `words`, in the order given."""
    needles = [Needle.of([word]) for word in words]
    seen_refs: set[str] = set()
    seen_lines: set[str] = set()
    found: dict[str, dict[str, Hit]] = {}

    def look(span: Span, field: str, texts: Iterable[str], *, own: bool) -> None:
        for word, line, key in _matches(texts, words):
            if own or key not in seen_lines:
                found.setdefault(span.id, {}).setdefault(word, Hit(span, field, line))
            seen_now.add(key)

    for _, _, _, span, is_end in _moments(run, spans):
        seen_now: set[str] = set()
        for field, payload, own in _payloads(span, is_end):
            if span.values is Values.NONE and not _may_hold(payload, needles):
                continue
            look(span, field, span.values.texts(payload, set() if own else seen_refs), own=own)
        if not is_end:
            look(span, "name", [span.name, span.model or ""], own=True)
        else:
            if span.tokens and not span.raw_output:
                look(span, "output", [span.streamed], own=True)
            if span.error and all(child.error != span.error for child in span.children):
                look(span, "error", [span.error, span.traceback or ""], own=True)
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
    return sorted(moments, key=lambda moment: moment[:3])


def _payloads(span: Span, is_end: bool) -> Iterator[tuple[str, Raw, bool]]:
    """Each with whether it is the span's own work, which is a hit even if it repeats itself."""
    works = span.kind in ("tool", "retriever")
    if is_end:
        yield "output", span.raw_output, works or span.kind == "model"
        yield "interrupt", span.raw_interrupt, False
    else:
        yield "input", span.raw_input, works
        if span.meta:
            yield "meta", raw(span.meta), False


def _may_hold(payload: Raw, needles: list[Needle | None]) -> bool:
    return bool(payload) and any(n is None or n.is_in(bytes(payload)) for n in needles)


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
