"""One row of the span tree, and its bar in the waterfall."""

from collections.abc import Mapping

from tracetui.spans.display import units
from tracetui.spans.display.waterfall import bar
from tracetui.spans.findings import LEVEL_GLYPHS, Finding
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.span import CALL_KINDS, Span
from tracetui.tui.base.styled_line import Line, Piece, highlighted, spread
from tracetui.tui.state.open_run import OpenRun
from tracetui.tui.state.session import Session

CRITICAL = "◆"

_SHORT_INPUT = 400
_LABEL_ROLES = {"visit": "text", "route": "muted", "wrote": "faint"}
_LABEL_ROLES |= {"status": "muted", "logged": "warning"}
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
        if opened.outline.has_children(row):
            fold = "▸ " if opened.lines.is_folded(row) else "▾ "
        left = [(self.indent(line, width) + fold, "faint"), *_glyph(span, finding)]
        left += self._label(span, width, flagged=finding is not None and finding.serious)
        left.append(_note(span, finding, width))
        return spread(left, self._figures(span, width), width)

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
        cell, glyphs = bar(span.start, opened.run.end_of(span), self.window, width - 1)
        tone = span.kind if span.status in ("ok", "running") else span.status
        mark = CRITICAL if span.id in self.critical else " "
        return [(mark + " " * cell, "faint"), (glyphs, tone)]

    def _figures(self, span: Span, width: int) -> Line:
        usage = self._usages.get(span.id) or span.usage
        spent = ""
        if width >= 44 and (usage or (span.kind in CALL_KINDS and span.status == "ok")):
            spent = f"{units.count(usage.total) if usage else '?'} tok"
        if width >= 70 and span.id in self._costs:
            spent = f"{self._costs[span.id]} {spent:>8}"
        took = units.elapsed(self._opened.run, span)
        tone = "running" if span.status == "running" else "muted"
        return [(spent and f" {spent}", "faint"), (f" {took:>6}", tone)]


def _note(span: Span, finding: Finding | None, width: int) -> Piece:
    if finding is None or finding.span != span.id:
        return _qualifier(span), "faint"
    error = (span.error or "")[:width].partition("\n")[0] if finding.rule == "error" else ""
    return f"  {error or finding.rule}", finding.level


def _qualifier(span: Span) -> str:
    """What tells a row from others of its name: that it is a subgraph, or a call's arguments."""
    if span.kind == "graph" and span.parent:
        return "  subgraph"
    if span.kind not in ("tool", "retriever") or not 2 < len(span.raw_input) < _SHORT_INPUT:
        return ""
    if b'{"@"' in bytes(span.raw_input):  # a shared value, which may be of any size
        return ""
    given = span.input
    values = given.values() if isinstance(given, dict) else [given]
    return "  " + ", ".join(
        [v if isinstance(v, str) else dumps(v).decode(errors="replace") for v in values]
    )


def _glyph(span: Span, finding: Finding | None) -> list[Piece]:
    if span.status != "ok":
        return [(units.STATUS_GLYPHS[span.status] + " ", span.status)]
    if finding is None:
        return []
    return [(LEVEL_GLYPHS["warning" if finding.serious else "note"] + " ", f"{finding.level} bold")]
