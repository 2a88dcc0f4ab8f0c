"""A finding, and the words that rules share to write one."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from tracetui.spans.display import units
from tracetui.spans.display.text import fit
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.span import Span

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")
"""The worst first."""
LEVEL_GLYPHS: dict[Level, str] = {"error": "✗", "warning": "!", "note": "i"}


class Finding(Struct, frozen=True, omit_defaults=True):
    """Something wrong with a run, or worth knowing about it."""

    trace: str
    span: str
    """The id of the span where the trouble is."""
    rule: str
    level: Level
    message: str
    """One plain sentence on one line. It holds traced text, so it is never markup."""
    evidence: dict[str, Any] = {}
    """Whole values by label, such as `asked` and `received`, for a view to put side by side."""
    related: tuple[str, ...] = ()
    """The ids of other spans that bear on it, such as the model call that asked."""

    @property
    def serious(self) -> bool:
        """Whether it makes the run wrong."""
        return self.level != "note"


def found(span: Span, level: Level, message: str, *related: Span, **evidence: Any) -> Finding:
    """What a rule yields. `check` adds the rule's name."""
    others = tuple([other.id for other in related if other is not span])
    return Finding(span.trace, span.id, "", level, fit(message, 400), evidence, others)


def quoted(value: Any, cells: int = 80) -> str:
    """A value as JSON, cut to fit in a sentence."""
    return fit(dumps(value)[: 8 * cells].decode(errors="ignore"), cells)


def listed(names: Iterable[str], most: int = 6) -> str:
    """`a, b and c`."""
    shown = [fit(name, 40) for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def suggestion(given: str, known: Iterable[str]) -> str:
    """The end of a sentence that offers the likeliest of `known`; empty if none is like it."""
    return f"; did you mean {quoted(close)}?" if (close := closest(given, known)) else ""


def closest(given: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(given[:100], sorted(known), n=1, cutoff=0.7)), None)


def reason(span: Span) -> str:
    """Why a span failed, on one line."""
    error = " ".join((span.error or "")[:1000].split())
    status = f"HTTP {span.http_status}" if span.http_status else "no message was logged"
    return fit(error or status, 200)


def spent(micros: int, tokens: int) -> str:
    """`1.20s and 166 tokens`; just the time where no tokens are known."""
    return units.duration(micros) + (f" and {units.plural(tokens, 'token')}" if tokens else "")
