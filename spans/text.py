"""Traced text made safe to print, measured and aligned. Every view's text passes here."""

import re
from collections.abc import Iterable, Sequence

# Controls, bidi overrides, line separators and half surrogate pairs.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """One line of `text`, with whatever a terminal would obey spelled out, as in `\\x1b`."""
    return text if text.isprintable() else _UNSAFE.sub(_spell, text)


def printable_lines(text: str) -> list[str]:
    """The lines of `text`, each one printable."""
    return [printable(line) for line in text.replace("\r\n", "\n").split("\n")]


def _spell(match: re.Match[str]) -> str:
    return "    " if match[0] == "\t" else ascii(match[0])[1:-1]


def width(text: str) -> int:
    """Terminal cells taken by printable `text`."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # the explorer's own measure

    return cell_len(text)


def fit(text: str, cells: int) -> str:
    """`text`, printable and on one line, cut to `cells` with an ellipsis if it is wider."""
    text = printable(text[: 4 * cells + 1])
    if width(text) <= cells:
        return text
    if text.isascii():
        return text[: cells - 1] + "…" if cells > 0 else ""
    from rich.cells import set_cell_size

    return set_cell_size(text, cells - 1).rstrip() + "…" if cells > 0 else ""


def table(heading: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> list[str]:
    """Aligned lines. `align` has a `<` or a `>` for each column."""
    cells = [[printable(cell) for cell in column] for column in zip(heading, *rows, strict=True)]
    for number, (column, side) in enumerate(zip(cells, align, strict=True)):
        if side == ">" or number < len(cells) - 1:
            widths = list(map(width, column))
            widest = max(widths)
            pads = [" " * (widest - own) for own in widths]
            cells[number] = list(
                map(str.__add__, *((pads, column) if side == ">" else (column, pads)))
            )
    return ["  ".join(row) for row in zip(*cells, strict=True)]
