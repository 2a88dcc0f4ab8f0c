"""A finding as one sentence, with its evidence side by side."""

from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from tracetui.spans.findings.finding import LEVEL_GLYPHS, Finding
from tracetui.tui.base.styled_line import Line, Piece, cells, fitted
from tracetui.tui.base.wrapping import wrapped
from tracetui.tui.detail.document import Item
from tracetui.tui.detail.render_context import RenderContext
from tracetui.tui.detail.sections.json_inline import inline
from tracetui.tui.detail.sections.json_tree import fields, key_label, value_item
from tracetui.tui.detail.sections.text import Spot, link

_LINES = 4
_NARROWEST = 16


def finding_item(reading: RenderContext, finding: Finding) -> Item:
    spot = Spot(reading, clip=8)
    inner = spot.inside()
    span = reading.span
    said, _, error = finding.message.rpartition(f": {span.error}")
    said = f"{said}." if said and not error else finding.message  # the error has a line of its own
    sentence = [(said, finding.level if finding.serious else "")]
    lines = wrapped(sentence, spot.room - 2)
    if cells(lines[-1]) + len(finding.rule) + 4 <= spot.room:
        lines[-1] = [*lines[-1], (f"  {finding.rule}", "faint")]
    below = [Item(line, indent=inner.indent) for line in lines[1:]]
    evidence = {
        label: value
        for label, value in finding.evidence.items()
        if value is None or value not in (span.error, span.traceback)
    }
    if 1 < len(evidence) <= inner.room // _NARROWEST:
        below += _side_by_side(inner, evidence)
    else:
        below += [_folded(inner, label, value) for label, value in evidence.items()]
    related = filter(None, map(reading.run.by_id.get, finding.related[:2]))
    steps = [other for other in related if other.parent]  # not just the run
    below += [link(inner.indent, f"see the {step.kind} ", step) for step in steps]
    glyph = (LEVEL_GLYPHS[finding.level] + " ", f"{finding.level} bold")
    foldable = any(item.line or item.children for item in below)
    value = {"message": finding.message, **finding.evidence}
    return Item([glyph, *lines[0]], below, 0, [glyph, *sentence] if foldable else None, value=value)


def _folded(spot: Spot, label: str, value: Any) -> Item:
    return replace(value_item(spot.then(*key_label(label)), value), open=False)


def _side_by_side(spot: Spot, evidence: dict[str, Any]) -> list[Item]:
    room = (spot.room + 3) // len(evidence) - 3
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
        items.append(Item(line[1:], indent=spot.indent))
    if cut:
        said = [("the whole values", "muted")]
        items.append(Item(said, lambda: fields(spot, evidence), spot.indent, said, open=False))
    return items
