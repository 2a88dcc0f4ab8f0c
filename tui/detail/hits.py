"""Finding the searched words in an outline, folded parts included, a little at a time."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from tracetui.tui.base.styled_line import highlighted
from tracetui.tui.detail.document import NO_VALUE, Item, Many, Path

_STRIDE = 128
_FEW = 32
_LARGE = 200_000


def hits(
    root: Item, words: Sequence[str], start: Path = (), step: int = 1
) -> Iterator[Path | None]:
    """The rows that hold a word, going from `start`, with None wherever a caller may pause."""
    from tracetui.spans.search.prefilter import Needle  # searching is slow to import

    needles = [Needle.of([word]) for word in words]

    def may_hold(value: Any) -> bool:
        try:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        except (TypeError, RecursionError):  # a lazy list, or binary data
            return True
        data = text.encode(errors="replace")
        return any(needle is None or needle.is_in(data) for needle in needles)

    def worth_opening(item: Item) -> bool:
        return item.value is NO_VALUE or _is_large(item.value) or may_hold(item.value)

    def walk(item: Item, path: Path, start: Path | None) -> Iterator[Path | None]:
        """`start` is None once the walk has left the way to where it began."""
        yield None
        line = highlighted(item.line or (), words)
        is_hit = start != () and any(roles.endswith("hit") for _, roles in line)
        if is_hit and step > 0 and start is None:
            yield path
        if (start != () or step > 0) and item.below and worth_opening(item):
            yield from walk_children(item, path, start or None)
        if is_hit and step < 0:
            yield path

    def walk_children(item: Item, path: Path, start: Path | None) -> Iterator[Path | None]:
        children = item.children
        sample = children.sample if isinstance(children, Many) and len(children) > _FEW else None
        first = start[0] if start else 0 if step > 0 else len(children) - 1
        indexes = range(first, len(children)) if step > 0 else range(first, -1, -1)
        for at in range(0, len(indexes), _STRIDE):
            stretch = indexes[at : at + _STRIDE]
            if sample and not may_hold(sample(min(stretch), max(stretch) + 1)):
                yield None
                continue
            for index in stretch:
                inner = start[1:] if start and index == first else None
                if inner or not sample or may_hold(sample(index, index + 1)):
                    yield from walk(children[index], (*path, index), inner)

    return walk_children(root, (), start or None)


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
