"""A foldable document whose rows are built lazily, only where they are visible.

A row is known by its path, not by a number: counting the rows of a 20 MB value would mean
wrapping all of it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, NamedTuple

from msgspec import Struct

from tracetui.tui.base.styled_line import Line

Path = tuple[int, ...]
NO_VALUE: Final = object()


class LazyItems(Struct, eq=False):
    """Children that are made one at a time, and not kept."""

    count: int
    make: "Callable[[int], Item]"
    sample: Callable[[int, int], Any] | None = None
    """The data of the children in a range, so that a search can skip them without building them."""

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> "Item":
        return self.make(index)

    def part(self, start: int, end: int) -> "LazyItems":
        make, sample = self.make, self.sample
        return LazyItems(
            end - start,
            lambda index: make(start + index),
            (lambda low, high: sample(start + low, start + high)) if sample else None,
        )


Children = Sequence["Item"] | LazyItems


class Item(Struct, eq=False):
    """A line and its children. With no `line`, only its children show."""

    line: Line | None = None
    below: Children | Callable[[], Children] = ()
    indent: int = 0
    folded: Line | None = None
    """The line that shows while it is folded; None if it cannot be folded."""
    open: bool = True
    value: Any = NO_VALUE
    """What is copied, saved and searched."""
    jump: str | None = None
    """The id of the span that it leads to."""
    source: str | None = None
    """The `path:line` that it names."""

    @property
    def children(self) -> Children:
        if callable(self.below):
            self.below = self.below()
        return self.below


class Row(NamedTuple):
    path: Path
    line: Line


class Document:
    """A tree of items. `folds` holds what the user opened or closed, and survives a rebuild."""

    def __init__(self, root: Item, folds: dict[Path, bool]) -> None:
        self.root, self.folds = root, folds

    def is_open(self, item: Item, path: Path) -> bool:
        return item.folded is None or self.folds.get(path, item.open)

    def rows_from(self, path: Path = ()) -> Iterator[Row]:
        """The row at `path`, or the folded row that hides it, and all rows after it."""
        return self._after(self.root, (), path)

    def rows_before(self, path: Path | None = None) -> Iterator[Row]:
        """The rows before `path`, the nearest first; with no `path`, all rows from the end."""
        return self._before(self.root, (), path)

    def trail(self, path: Path) -> list[tuple[Path, Item]]:
        """The items along `path`, the innermost first."""
        trail: list[tuple[Path, Item]] = [((), self.root)]
        for depth, index in enumerate(path, 1):
            children = trail[-1][1].children
            if index >= len(children):
                break
            trail.append((path[:depth], children[index]))
        return trail[::-1]

    def longest(self, path: Path) -> tuple[Path, int]:
        """The prefix of `path` whose last step has the most siblings, and their number."""
        levels = [(len(item.children), len(at)) for at, item in self.trail(path[:-1])]
        count, depth = max(levels)
        return path[: depth + 1], count

    def _after(self, item: Item, path: Path, start: Path) -> Iterator[Row]:
        is_open = self.is_open(item, path)
        if not (start and is_open):
            yield from _row(item, path, is_open)
        if is_open and (children := item.children):
            for index in range(start[0] if start else 0, len(children)):
                yield from self._after(children[index], (*path, index), start[1:])
                start = ()

    def _before(self, item: Item, path: Path, stop: Path | None) -> Iterator[Row]:
        is_open = self.is_open(item, path)
        if stop == () or (stop and not is_open):
            return
        if is_open and (children := item.children):
            for index in reversed(
                range(min(len(children), stop[0] + 1 if stop else len(children)))
            ):
                inner = stop[1:] if stop and index == stop[0] else None
                yield from self._before(children[index], (*path, index), inner)
        yield from _row(item, path, is_open)


def _row(item: Item, path: Path, is_open: bool) -> tuple[Row, ...]:
    line = item.line if is_open else item.folded
    if line is None:
        return ()
    marker = "  " if item.folded is None else "▾ " if is_open else "▸ "
    return (Row(path, [(" " * item.indent + marker, "faint"), *line]),)
