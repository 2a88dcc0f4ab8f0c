"""Finding the searched words in a document, folded parts included, a little at a time."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from tracetui.spans.search.prefilter import Needle
from tracetui.tui.base.styled_line import highlighted
from tracetui.tui.detail.document import NO_VALUE, Children, Item, LazyItems, Path

_STRIDE = 128
_FEW = 32
_LARGE = 200_000

Hits = Iterator[Path | None]
"""The paths of rows that hold a word, with None wherever a caller may pause."""


class HitFinder:
    """Walks a document forwards, or backwards if `step` is -1."""

    def __init__(self, words: Sequence[str], step: int = 1) -> None:
        self._words, self._forwards = words, step > 0
        self._needles = [Needle.of([word]) for word in words]

    def under(self, item: Item, path: Path = (), start: Path | None = None) -> Hits:
        """The hits among `item`'s descendants that come after the row at `start`."""
        children = item.children
        indexes = range(len(children)) if self._forwards else range(len(children))[::-1]
        if start:
            indexes = range(start[0], indexes.stop, indexes.step)
        for at in range(0, len(indexes), _STRIDE):
            stretch = indexes[at : at + _STRIDE]
            if not self._may_be_among(children, min(stretch), max(stretch) + 1):
                yield None
                continue
            for index in stretch:
                inner = start[1:] if start and index == start[0] else None
                if inner or self._may_be_among(children, index, index + 1):
                    yield from self._walk(children[index], (*path, index), inner)

    def _walk(self, item: Item, path: Path, start: Path | None) -> Hits:
        """`start` is the rest of the way to where the walk began, or None once it is past that."""
        yield None
        is_hit = any(
            roles.endswith("hit") for _, roles in highlighted(item.line or (), self._words)
        )
        if is_hit and self._forwards and start is None:
            yield path
        if start == () and not self._forwards:
            return
        if self._is_worth_opening(item):
            yield from self.under(item, path, start)
        if is_hit and not self._forwards:
            yield path

    def _is_worth_opening(self, item: Item) -> bool:
        value = item.value
        return bool(item.below) and (value is NO_VALUE or _is_large(value) or self._may_hold(value))

    def _may_be_among(self, children: Children, low: int, high: int) -> bool:
        if isinstance(children, LazyItems) and children.sample and len(children) > _FEW:
            return self._may_hold(children.sample(low, high))
        return True

    def _may_hold(self, value: Any) -> bool:
        try:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        except (TypeError, RecursionError):  # a lazy list, or binary data
            return True
        data = text.encode(errors="replace")
        return any(needle is None or needle.is_in(data) for needle in self._needles)


def _is_large(value: Any) -> bool:
    """Whether ruling it out as a whole would take too long for one step."""
    weight, pending = 0, [value]
    while pending and weight < _LARGE:
        value = pending.pop()
        if isinstance(value, str):
            weight += len(value)
        elif isinstance(value, list | dict) and (weight := weight + 100 * len(value)) < _LARGE:
            pending += value.values() if isinstance(value, dict) else value
    return weight >= _LARGE
