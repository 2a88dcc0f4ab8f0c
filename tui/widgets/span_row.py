"""One row of the span tree, and its bar in the waterfall."""

from collections.abc import Mapping
from typing import Any

from msgspec import Raw

from tracetui.spans.display import units
from tracetui.spans.display.labels import called, stop_line
from tracetui.spans.display.row_notes import NOTED_KINDS, row_note
from tracetui.spans.display.waterfall import bar
from tracetui.spans.findings import LEVEL_GLYPHS, Finding
from tracetui.spans.model.span import CALL_KINDS, Span
from tracetui.tui.base.payload_weight import is_light
from tracetui.tui.base.styled_line import Line, Piece, cells, highlighted, spread
from tracetui.tui.state.open_run import OpenRun
from tracetui.tui.state.session import Session

CRITICAL = "◆"
TIME_CELLS = len("  4.06s")

_DEEPEST_MEASURED, _LONGEST_NAME = 12, 200
_LABEL_ROLES = {"visit": "text", "route": "muted", "wrote": "faint"}
_LABEL_ROLES |= {"status": "muted", "logged": "warning", "live": "warning bold"}
_NAME_ROLES = {"graph": "bold", "node": "bold", "function": "text"}


class RowRenderer:
    """Draws the lines of one frame. `marks` holds the worst finding of each line."""

    def __init__(self, session: Session, opened: OpenRun, marks: Mapping[int, Finding]) -> None:
        analysis, search = session.analysis, session.search
        self._opened, self._marks, self._usages = opened, marks, session.usages
        self._costs = analysis.costs if analysis and analysis.cost.priced else {}
        self._hits = search.by_run.get(opened.run.trace, ()) if search else ()
        self._words = search.query.words if search else ()
        self.critical = (
            analysis.critical if analysis and not opened.outline.running else frozenset()
        )
        self.window = opened.window

    def indent(self, line: int, width: int) -> str:
        """A row's indent. Past half of the width, the depth is shown as a number."""
        depth = self._opened.outline.depths[self._opened.lines.row(line)]
        return "  " * depth if 2 * depth <= width // 2 - 8 else f"{depth} ".rjust(width // 2 - 6)

    def tree(self, line: int, width: int) -> Line:
        opened = self._opened
        row = opened.lines.row(line)
        span, finding = opened.outline.spans[row], self._marks.get(line)
        fold = "  "
        if span.id in opened.outline.series.calls:
            fold = "▸ "
        elif opened.outline.has_children(row):
            fold = "▸ " if opened.lines.is_folded(row) else "▾ "
        left = [(self.indent(line, width) + fold, "faint"), *_glyph(span, finding)]
        left += self._label(span, width, flagged=finding is not None and finding.serious)
        left += _note(opened, span, finding, width)
        *spent, took = self._figures(span, width)
        has_room = self.name_cells(line) + cells([*spent, took]) <= width
        return spread(left, [*spent, took] if has_room else [took], width)

    def name_cells(self, line: int) -> int:
        """How far a row's name reaches, with its indent and marks."""
        opened = self._opened
        row = opened.lines.row(line)
        span = opened.outline.spans[row]
        has_glyph = span.status != "ok" or line in self._marks
        indent = 2 * min(opened.outline.depths[row], _DEEPEST_MEASURED) + 2 + 2 * has_glyph
        return indent + cells([(called(span)[:_LONGEST_NAME], "")])

    def _label(self, span: Span, width: int, *, flagged: bool) -> Line:
        name_roles = _NAME_ROLES.get(span.kind, span.kind)
        label = [
            (text[:width], _LABEL_ROLES.get(part, name_roles))
            for text, part in self._opened.outline.label(span)
            if part != "wrote" or not flagged
        ]
        if span.id not in self._hits:
            return label
        marked = highlighted(label, self._words)
        return marked if len(marked) > len(label) else [(label[0][0], "hit"), *label[1:]]

    def waterfall(self, line: int, width: int) -> Line:
        """The first cell is for the mark of the critical path."""
        opened = self._opened
        span = opened.outline.spans[opened.lines.row(line)]
        cell, glyphs = bar(span.start, opened.outline.end_of(span), self.window, width - 1)
        tone = span.kind if span.status in ("ok", "running") else span.status
        mark = CRITICAL if span.id in self.critical else " "
        return [(mark + " " * cell, "faint"), (glyphs, tone)]

    def _figures(self, span: Span, width: int) -> Line:
        usage = self._usages.get(span.id) or span.usage
        spent = ""
        if width >= 44 and (usage or (span.kind in CALL_KINDS and span.status == "ok")):
            spent = f"{units.count(usage.total) if usage else '?'} tok"
        has_note = span.kind in NOTED_KINDS and span.parent is not None
        if width >= (100 if has_note else 70) and span.id in self._costs:
            spent = f"{self._costs[span.id]} {spent:>8}"
        took = self._opened.outline.elapsed(span)
        tone = "running" if span.status == "running" else "muted"
        return [(spent and f" {spent}", "faint"), (f" {took:>6}", tone)]


def _note(opened: OpenRun, span: Span, finding: Finding | None, width: int) -> Line:
    """What is wrong with the span and where it hangs, or else what tells it from its like."""
    where = [(f"  {line}", "warning")] if span.stack and (line := stop_line(span)) else []
    if finding is not None and finding.span == span.id:
        error = (span.error or "")[:width].partition("\n")[0] if finding.rule == "error" else ""
        problem = (f"  {error or finding.rule}", finding.level)
        return [*where, problem, *([] if finding.serious else _qualifier(opened, span))]
    return where or _qualifier(opened, span)


def _qualifier(opened: OpenRun, span: Span) -> Line:
    def decode(raw: Raw) -> Any:
        return span.values.decode(raw) if is_light(span.values, raw, set()) else None

    if span.kind not in NOTED_KINDS:
        return ()
    if span.id not in opened.notes:
        opened.notes[span.id] = row_note(opened.run, span, decode)
    return [(f"  {opened.notes[span.id]}", "muted" if span.kind == "model" else "faint")]


def _glyph(span: Span, finding: Finding | None) -> list[Piece]:
    if span.status != "ok":
        return [(units.STATUS_GLYPHS[span.status] + " ", span.status)]
    if finding is None:
        return []
    return [(LEVEL_GLYPHS["warning" if finding.serious else "note"] + " ", f"{finding.level} bold")]
