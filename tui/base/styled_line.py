"""A line of the screen as plain data: pieces of text, each with its roles from `theme.py`."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rich.segment import Segment
from textual.strip import Strip

from tracetui.spans.display.text import fit, printable, width
from tracetui.spans.search.prefilter import places
from tracetui.tui.base.theme import style

Piece = tuple[str, str]
Line = Sequence[Piece]


def cells(line: Line) -> int:
    return sum([width(printable(text)) for text, _ in line])


def fitted(line: Line, room: int, fill: Piece = (" ", "")) -> list[Piece]:
    """`line`, printable and exactly `room` cells wide: cut with an ellipsis, or filled up."""
    pieces = []
    for text, roles in line:
        if room <= 0:
            break
        shown = fit(text, room)
        room -= width(shown)
        pieces.append((shown, roles))
        if shown != text and shown.endswith("…"):
            break
    if room > 0:
        pieces.append((fill[0] * room, fill[1]))
    return pieces


def spread(left: Line, right: Line, room: int, fill: Piece = (" ", "")) -> list[Piece]:
    """`left` and `right` at the two ends of `room` cells. `left` is cut if they do not fit."""
    taken = min(room, cells(right))
    return fitted(left, room - taken, fill) + fitted(right, taken)


def highlighted(line: Line, words: Sequence[str]) -> Line:
    """`line` with the folded `words` marked as hits."""
    if not words:
        return line
    pieces = []
    for text, roles in line:
        at = 0
        for start, end in places(text, words):
            if end > at:
                pieces += [(text[at:start], roles), (text[max(at, start) : end], f"{roles} hit")]
                at = end
        pieces.append((text[at:], roles))
    return pieces


def dotted(*texts: str) -> Line:
    """The texts that are not empty, with dots between them."""
    return [(" · ".join(filter(None, texts)), "muted")] if any(texts) else ()


def on(ground: str, line: Iterable[Piece]) -> list[Piece]:
    """`line` on another background."""
    return [(text, f"{ground} {roles}") for text, roles in line]


class _Strip(Strip):
    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        # Textual caches an undivided strip within itself: a cycle for each line that is drawn.
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


@lru_cache(maxsize=1024)
def strip(line: tuple[Piece, ...], dark: bool, plain: bool) -> Strip:
    """What Textual draws. Text is never parsed as markup, and never reaches it unsanitised."""
    segments = [
        Segment(printable(text), style(roles, dark=dark, plain=plain))
        for text, roles in line
        if text
    ]
    return _Strip(Segment.simplify(segments))
