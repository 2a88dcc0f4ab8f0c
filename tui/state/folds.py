"""What is folded in an outline, and the lines that remain of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, count

from tracetui.spans.display.tree_rows import Outline

_NO_LEVEL = 1 << 29


class Folded:
    """Spans from the depth `level` down are folded, unless `chosen` says otherwise by their ids.

    A level is one number, and not a fold for each of its spans, of which there may be 100,000.
    Each change gives a new `Folded`.
    """

    def __init__(
        self, outline: Outline, level: int = _NO_LEVEL, chosen: Mapping[str, bool] | None = None
    ) -> None:
        self._outline, self._level, self._chosen = outline, level, dict(chosen or {})
        self._rows = self._remaining()

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, line: int) -> int:
        return self._rows[line] if self._rows else 0

    def line(self, row: int) -> int:
        """For a row that is folded away, the line of the span that hides it."""
        return max(0, bisect_right(self._rows, row) - 1)

    def is_folded(self, row: int) -> bool:
        outline = self._outline
        return self._chosen.get(outline.spans[row].id, outline.depths[row] >= self._level)

    def over(self, outline: Outline) -> "Folded":
        """The same folds, in a newer outline of the run."""
        return Folded(outline, self._level, self._chosen)

    def with_spans(self, ids: Iterable[str], *, folded: bool) -> "Folded":
        chosen = self._chosen | dict.fromkeys(ids, folded)
        if self._level == _NO_LEVEL:
            chosen = {key: True for key in chosen if chosen[key]}
        return self if chosen == self._chosen else Folded(self._outline, self._level, chosen)

    def level_folded(self) -> "Folded":
        """A copy with the deepest open level folded."""
        level = max(map(self._outline.depths.__getitem__, self._rows), default=0) - 1
        if level < 0:
            return self
        chosen = {key: folded for key, folded, depth in self._choices() if folded or depth < level}
        return Folded(self._outline, min(level, self._level), chosen)

    def level_unfolded(self) -> "Folded":
        """A copy with the shallowest folded level unfolded."""
        choices = self._choices()
        top = min([self._level, *(depth for _, folded, depth in choices if folded)])
        level = max(self._level, top + 1)
        if level >= max(self._outline.depths, default=0):
            level = _NO_LEVEL
        chosen = {key: folded for key, folded, depth in choices if not folded or depth > top}
        return Folded(self._outline, level, chosen)

    def _choices(self) -> list[tuple[str, bool, int]]:
        """The choices that apply to rows of this outline, each with the row's depth."""
        rows, depths = self._outline.rows, self._outline.depths
        return [(key, to, depths[rows[key]]) for key, to in self._chosen.items() if key in rows]

    def _remaining(self) -> Sequence[int]:
        outline = self._outline
        if self._level != _NO_LEVEL:
            rows = list(compress(count(), map(self._level.__ge__, outline.depths)))
        elif any(self._chosen.values()):
            rows = list(range(len(outline)))
        else:
            return range(len(outline))
        for row in sorted([outline.rows[key] for key in self._chosen if key in outline.rows]):
            below = bisect_right(rows, row)
            if rows[below - 1] != row:
                continue
            if self.is_folded(row):
                del rows[below : bisect_left(rows, outline.ends[row])]
            elif outline.depths[row] >= self._level:
                rows[below:below] = outline.children(row)
        return rows
