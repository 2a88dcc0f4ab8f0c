"""What a node wrote, beside what each key held before it and after."""

from typing import Any

from msgspec.structs import replace

from tracetui.spans.analysis.state_history import state_after
from tracetui.spans.model.span import Span
from tracetui.tui.base.styled_line import Line, Piece, cells, fitted
from tracetui.tui.detail.document import NO_VALUE, Item, LazyItems
from tracetui.tui.detail.lazy_json import LazyList
from tracetui.tui.detail.sections.json_inline import inline
from tracetui.tui.detail.sections.json_tree import key_label, value_item
from tracetui.tui.detail.sections.text import Slot

_NOTE_CELLS = 40


def changes(slot: Slot, update: dict[str, Any]) -> Item:
    context, keys = slot.context, list(update)
    before = context.payload(context.span.raw_input)
    before = before if isinstance(before, dict) else {}
    after = state_after(context.run, context.span, context.payload)

    def make(index: int) -> Item:
        key = keys[index]
        old, new = before.get(key, NO_VALUE), after.get(key, NO_VALUE)
        mark, note = _effect(context.span, key, old, update[key], new)
        inner = replace(slot.inside([mark, *key_label(key)]), lead=2)
        return _with_note(inner, value_item(inner, update[key]), note)

    folded = [*slot.label, *inline(update, slot.room)[0]]
    return Item(slot.label, LazyItems(len(keys), make), folded=folded, value=update)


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
    return ("~ ", "warning"), _change(old, written, new)


def _change(old: Any, written: Any, new: Any) -> Line:
    if isinstance(old, list | LazyList):
        now = f", now {len(new):,}" if isinstance(new, list | LazyList) else ""
        return [(f"held {len(old):,}{now}", "muted")]
    if new is NO_VALUE or new == written:
        return [("was ", "muted"), *_short(old)]
    return [("was ", "muted"), *_short(old), (", now ", "muted"), *_short(new)]


def _short(value: Any) -> Line:
    line = inline(value, _NOTE_CELLS)[0]
    return fitted(line, min(_NOTE_CELLS, cells(line)))


def _with_note(slot: Slot, item: Item, note: Line) -> Item:
    """The note goes at the end of the item's line, or under the item."""
    if not note:
        return item
    if item.line and slot.indent + 5 + cells([*item.line, *note]) <= slot.context.width:
        return replace(item, line=[*item.line, (" · ", "faint"), *note])
    return Item(below=[item, Item(note, indent=slot.indent + 2)])
