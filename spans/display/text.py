"""Traced text made safe to print, measured and aligned. All views print through this."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

# Controls, bidi overrides, line separators and half surrogate pairs.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)

# All but Latin, Greek, Cyrillic, punctuation and our own glyphs, which need no table of widths.
_MAYBE_NOT_ONE_CELL = re.compile("[^ -\u00ac\u00ae-\u02ff\u0370-\u0482‐-‧€←-⇿∀-⋿─-◼✓✗]")


def printable(text: str) -> str:
    """One line of `text`, with whatever a terminal would obey spelled out, as in `\\x1b`."""
    return text if text.isprintable() else _UNSAFE.sub(_spell, text)


def printable_lines(text: str) -> list[str]:
    """The lines of `text`, each one printable."""
    return [printable(line) for line in text.replace("\r\n", "\n").split("\n")]


def _spell(match: re.Match[str]) -> str:
    return "    " if match[0] == "\t" else ascii(match[0])[1:-1]


def _is_narrow(text: str) -> bool:
    return text.isascii() or not _MAYBE_NOT_ONE_CELL.search(text)


def width(text: str) -> int:
    """Terminal cells taken by printable `text`."""
    if _is_narrow(text):
        return len(text)
    from rich.cells import cell_len  # the explorer's own measure

    return cell_len(text)


def fit(text: str, cells: int) -> str:
    """`text`, printable and on one line, cut to `cells` with an ellipsis if it is wider."""
    text = printable(text[: 4 * cells + 1])
    if _is_narrow(text):
        return text if len(text) <= cells else text[: cells - 1] + "…" if cells > 0 else ""
    if width(text) <= cells:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text, cells - 1).rstrip() + "…" if cells > 0 else ""


def padded(text: str, cells: int) -> str:
    """As `fit`, and filled up with spaces."""
    start = text[: cells + 1]
    if start.isprintable() and _is_narrow(start) and cells > 0:
        return start.ljust(cells) if len(start) <= cells else start[: cells - 1] + "…"
    text = fit(text, cells)
    return text + " " * (cells - width(text))


def line_breaks(text: str, cells: int) -> Iterator[tuple[int, int]]:
    """The start and end of each line of printable `text`: at spaces, or anywhere if it has none."""
    reach: Sequence[int] = range(len(text) + 1)
    if not _is_narrow(text):
        from rich.cells import get_character_cell_size

        reach = list(accumulate(map(get_character_cell_size, text), initial=0))
    start, cells = 0, max(2, cells)
    while reach[-1] - reach[start] > cells:
        end = bisect_right(reach, reach[start] + cells) - 1
        space = text.rfind(" ", start + (end - start) // 2, end + 1)
        yield start, space if space > start else end
        start = space + 1 if space > start else end
    if start < len(text) or not text:
        yield start, len(text)


def wrap(text: str, cells: int) -> list[str]:
    """`text` as printable lines of at most `cells`."""
    lines = printable_lines(text)
    return [line[start:end] for line in lines for start, end in line_breaks(line, cells)]


def table(heading: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> list[str]:
    """Aligned lines. `align` has a `<` or a `>` for each column."""
    columns = columns_of([heading, *rows])
    return aligned(columns, list(map(widest, columns)), align)


def columns_of(rows: Iterable[Sequence[str]]) -> list[Sequence[str]]:
    """With printable cells."""
    return [
        column if "".join(column).isprintable() else list(map(printable, column))
        for column in zip(*rows, strict=True)
    ]


def widest(column: Sequence[str]) -> int:
    return max(map(len if _is_narrow("".join(column)) else width, column))


def aligned(columns: Sequence[Sequence[str]], widths: Sequence[int], align: str) -> list[str]:
    """As `table`, for some rows of one whose columns have these `widths`."""
    filled = list(columns)
    for number, (column, cells, side) in enumerate(zip(columns, widths, align, strict=True)):
        if side == ">" or number < len(columns) - 1:
            pad = str.rjust if side == ">" else str.ljust
            if _is_narrow("".join(column)):
                filled[number] = [pad(cell, cells) for cell in column]
            else:
                filled[number] = [pad(cell, len(cell) + cells - width(cell)) for cell in column]
    return list(map("  ".join, zip(*filled, strict=True)))
