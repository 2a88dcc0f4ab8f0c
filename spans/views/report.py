"""A report as lines of text, which a command prints and the explorer scrolls."""

from typing import Literal

from msgspec import Struct

from tracetui.spans.span import Span
from tracetui.spans.text import fit

Style = Literal["", "heading", "dim", "added", "removed", "warning", "error"]
_EIGHTHS = " ▏▎▍▌▋▊▉"


class Line(Struct, frozen=True, gc=False):
    """`text` is printable. `trace` and `span` say where the line leads, if anywhere."""

    text: str = ""
    style: Style = ""
    trace: str | None = None
    span: str | None = None


def label(span: Span) -> str:
    """What a span is called in a sentence: a model goes by the model's name, not its class."""
    return fit(span.model or span.name if span.kind == "model" else span.name, 48)


def step_title(kind: str, name: str, model: str | None, *places: str | None) -> str:
    """`node tools in payer`. `places` are what it ran in, the outermost first."""
    place = " › ".join([fit(each, 32) for each in places if each])
    return f"{kind} {fit(model or name, 48)}" + (f" in {place}" if place else "")


def bar(share: float, cells: int) -> str:
    """A share between 0 and 1, padded to `cells`. Nothing above 0 vanishes."""
    whole, rest = divmod(max(round(share * cells * 8), share > 0), 8)
    return ("█" * whole + _EIGHTHS[rest].strip()).ljust(cells)
