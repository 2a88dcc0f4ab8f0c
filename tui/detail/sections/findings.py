"""A finding as one sentence, with its evidence side by side."""

from itertools import zip_longest
from typing import Any

from tracetui.spans.findings.finding import LEVEL_GLYPHS, Finding
from tracetui.tui.base.styled_line import Line, Piece, cells, fitted
from tracetui.tui.base.wrapping import wrapped
from tracetui.tui.detail.document import Item
from tracetui.tui.detail.render_context import RenderContext
from tracetui.tui.detail.sections.json_inline import inline
from tracetui.tui.detail.sections.json_tree import fields, folded_field
from tracetui.tui.detail.sections.text import Slot, link

_LINES = 4
_NARROWEST = 16


def finding_item(context: RenderContext, finding: Finding) -> Item:
    slot = Slot(context, clip=8)
    inner = slot.inside()
    span = context.span
    message, _, rest = finding.message.rpartition(f": {span.error}")
    message = f"{message}." if message and not rest else finding.message  # the error shows below
    sentence = [(message, finding.level if finding.serious else "")]
    lines = wrapped(sentence, slot.room - 2)
    if cells(lines[-1]) + len(finding.rule) + 4 <= slot.room:
        lines[-1] = [*lines[-1], (f"  {finding.rule}", "faint")]
    below = [Item(line, indent=inner.indent) for line in lines[1:]]
    below += _evidence(inner, finding)
    glyph = (LEVEL_GLYPHS[finding.level] + " ", f"{finding.level} bold")
    foldable = any(item.line or item.children for item in below)
    value = {"message": finding.message, **finding.evidence}
    return Item([glyph, *lines[0]], below, 0, [glyph, *sentence] if foldable else None, value=value)


def _evidence(slot: Slot, finding: Finding) -> list[Item]:
    """The finding's values, except the span's own error, and links to the related spans."""
    run, span = slot.context.run, slot.context.span
    evidence = {
        label: value
        for label, value in finding.evidence.items()
        if value is None or value not in (span.error, span.traceback)
    }
    if 1 < len(evidence) <= slot.room // _NARROWEST:
        items = _side_by_side(slot, evidence)
    else:
        items = [folded_field(slot, label, value) for label, value in evidence.items()]
    for step in filter(None, map(run.by_id.get, finding.related[:2])):
        if step.parent:  # not just the run
            items.append(link(slot.indent, f"see the {step.kind} ", step))
    return items


def _side_by_side(slot: Slot, evidence: dict[str, Any]) -> list[Item]:
    room = (slot.room + 3) // len(evidence) - 3
    columns: list[list[Line]] = []
    cut = False
    for label, value in evidence.items():
        lines = wrapped(inline(value, (_LINES + 1) * room)[0], room)
        if len(lines) > _LINES:
            lines[_LINES - 1 :], cut = [[*lines[_LINES - 1], (" …", "faint")]], True
        columns.append([[(label.replace("_", " "), "muted")], *lines])
    widths = [min(room, max(map(cells, column))) for column in columns]
    items = []
    for row in zip_longest(*columns, fillvalue=()):
        line: list[Piece] = []
        for part, width in zip(row, widths, strict=True):
            line += [(" │ ", "faint"), *fitted(part, width)]
        items.append(Item(line[1:], indent=slot.indent))
    if cut:
        line = [("the whole values", "muted")]
        items.append(Item(line, lambda: fields(slot, evidence), slot.indent, line, open=False))
    return items
