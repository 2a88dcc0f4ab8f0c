"""What a node wrote, beside what each key held before it and after."""

from typing import Any

from msgspec.structs import replace

from tracetui.spans.analysis.state_history import state_after
from tracetui.spans.model.span import Span
from tracetui.tui.base.styled_line import Line, Piece, cells, fitted
from tracetui.tui.detail.document import NO_VALUE, Item, Many
from tracetui.tui.detail.lazy_json import LazyList
from tracetui.tui.detail.sections.json_inline import inline
from tracetui.tui.detail.sections.json_tree import key_label, value_item
from tracetui.tui.detail.sections.text import Spot

_NOTE_CELLS = 40


def changes(spot: Spot, update: dict[str, Any]) -> Item:
    reading, keys = spot.reading, list(update)
    before = reading.payload(reading.span.raw_input)
    before = before if isinstance(before, dict) else {}
    after = state_after(reading.run, reading.span, reading.payload)

    def make(index: int) -> Item:
        key = keys[index]
        old, new = before.get(key, NO_VALUE), after.get(key, NO_VALUE)
        mark, note = _effect(reading.span, key, old, update[key], new)
        inner = replace(spot.inside([mark, *key_label(key)]), lead=2)
        return _noted(inner, value_item(inner, update[key]), note)

    folded = [*spot.label, *inline(update, spot.room)[0]]
    return Item(spot.label, Many(len(keys), make), folded=folded, value=update)


def _effect(span: Span, key: str, old: Any, written: Any, new: Any) -> tuple[Piece, Line]:
    """A write goes through a reducer, so only the next step's input tells what it came to."""
    if key not in (span.wrote or ()):
        by_subgraph = any(child.kind == "graph" for child in span.children[:8])
        if key in (span.dropped or ()) and not by_subgraph:
            return ("✗ ", "error"), [("dropped: the state has no such key", "error")]
        return ("  ", ""), [("not written", "faint")]
    if old is NO_VALUE:
        return ("+ ", "added"), ()
    if type(old) is type(new) and old == new:
        return ("= ", "muted"), [("no change", "faint")]
    note: Line = [("was ", "muted"), *_short(old)]
    if isinstance(old, list | LazyList):
        note = [(f"held {len(old):,}", "muted")]
        if isinstance(new, list | LazyList):
            note = [*note, (f", now {len(new):,}", "muted")]
    elif new is not NO_VALUE and new != written:
        note = [*note, (", now ", "muted"), *_short(new)]
    return ("~ ", "warning"), note


def _short(value: Any) -> Line:
    line = inline(value, _NOTE_CELLS)[0]
    return fitted(line, min(_NOTE_CELLS, cells(line)))


def _noted(spot: Spot, item: Item, note: Line) -> Item:
    """The note goes at the end of the item's line, or under the item."""
    if not note:
        return item
    if item.line and spot.indent + 5 + cells([*item.line, *note]) <= spot.reading.width:
        return replace(item, line=[*item.line, (" · ", "faint"), *note])
    return Item(below=[item, Item(note, indent=spot.indent + 2)])
