"""A run as text: its tree beside its waterfall, then the total and the slowest node."""

from collections.abc import Iterator
from functools import cache

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.error_origins import error_origins
from tracetui.spans.analysis.intervals import callees
from tracetui.spans.analysis.related_spans import innermost
from tracetui.spans.display import units
from tracetui.spans.display.labels import label, rerun_of, stop_line, tested
from tracetui.spans.display.row_notes import NOTED_KINDS, row_note
from tracetui.spans.display.text import fit, padded, printable, width, wrap
from tracetui.spans.display.tree_rows import Outline, outline
from tracetui.spans.display.waterfall import axis, bar
from tracetui.spans.findings import LEVEL_GLYPHS, Finding, check
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run, Summary
from tracetui.spans.model.span import Span

_DEEPEST_INDENT = 12
_MOST_RUNNING = 5
_REMARK_LINES = 4
_FIGURES = len(" 12.3k tok  4.06s ")
_USUAL_BAR, _SHORTEST_BAR = 20, 10

Marks = dict[str, list[Finding]]
"""By span id, the worst finding first."""


def tree_lines(run: Run, columns: int, *, helpers: bool) -> Iterator[str]:
    summary = run.summary
    marks: Marks = {}
    for finding in check(run):
        marks.setdefault(finding.span, []).append(finding)
    rows = outline(run, helpers=helpers, also=marks)
    heading = f"run {short_id(run.trace)}  {units.clock(summary.start, date=True)}  "
    facts = [summary.status, tested(summary), rerun_of(run), summary.asked]
    yield fit(heading + "  ".join(filter(None, facts)), columns)
    if summary.incomplete:
        yield "! this run lost lines: spans or values are missing"
    yield from _rows(rows, marks, columns)
    yield from _totals(rows, summary)


def _rows(rows: Outline, marks: Marks, columns: int) -> Iterator[str]:
    run, window = rows.run, rows.window
    labels, cells = _labels(rows, marks, columns - _FIGURES)
    bar_cells = max(_SHORTEST_BAR, columns - cells - _FIGURES)
    yield " " * (cells + _FIGURES) + axis(window, window.start, bar_cells)
    tokens, origins = usage_by_span(run), error_origins(run)
    for span, depth, text in zip(rows.spans, rows.depths, labels, strict=True):
        spent = f"{units.count(tokens[span.id].total)} tok" if span.id in tokens else ""
        cell, glyphs = bar(span.start, rows.end_of(span), window, bar_cells)
        yield f"{padded(text, cells)} {spent:>9}{rows.elapsed(span):>7} {' ' * cell}{glyphs}"
        if span.status != "ok" or span.id in marks:
            indent = " " * (len(_indent(depth)) + 3)
            for remark in _remarks(span, marks.get(span.id, []), is_origin=span in origins):
                yield from (indent + line for line in _clipped(remark, columns - len(indent)))


def _labels(rows: Outline, marks: Marks, room: int) -> tuple[list[str], int]:
    """Each row's text, and their column's width: the bars give way to names, but not to notes."""
    run, labels, longest_name = rows.run, [], 0
    for span, depth in zip(rows.spans, rows.depths, strict=True):
        glyph = " " if span.status == "ok" and span.id not in marks else _glyph(span, marks)
        (name, _), *rest = rows.label(span)
        text = f"{glyph}{_indent(depth)}{name[: 4 * room]}"
        if len(text) > longest_name or not text.isascii():
            longest_name = max(longest_name, width(printable(text)))
        for piece, _ in rest:
            text += piece
        if span.kind in NOTED_KINDS and (note := row_note(run, span, span.values.decode)):
            text += f"  {note}"
        labels.append(text)
    for_notes = min(max(map(len, labels)), room - _USUAL_BAR)
    return labels, max(for_notes, min(longest_name, max(24, room - _SHORTEST_BAR)))


def _glyph(span: Span, marks: Marks) -> str:
    if span.status != "ok":
        return units.STATUS_GLYPHS[span.status]
    return LEVEL_GLYPHS["warning" if marks[span.id][0].serious else "note"]


def _remarks(span: Span, findings: list[Finding], *, is_origin: bool) -> Iterator[str]:
    """What goes under a row: its error, where it hangs, and its findings."""
    shows_error = is_origin and bool(span.error)
    if shows_error:
        yield span.error or ""
    told = [each for each in findings if not (shows_error and each.rule == "error")]
    where = stop_line(span) if shows_error or not span.error else ""
    if where and not any(where in finding.message for finding in told):
        yield stop_line(span, with_code=True)
    for finding in told:
        yield f"{LEVEL_GLYPHS[finding.level]} {finding.rule}: {finding.message}"


def _clipped(remark: str, cells: int) -> list[str]:
    return wrap(fit(remark, _REMARK_LINES * cells), cells)


def _totals(rows: Outline, summary: Summary) -> Iterator[str]:
    run = rows.run
    hidden = f" ({rows.hidden:,} hidden; --helpers shows them)" if rows.hidden else ""
    tokens = f", {units.plural(summary.usage.total, 'token')}" if summary.usage else ""
    yield f"total {units.run_elapsed(run)}, {units.plural(summary.spans, 'span')}{hidden}{tokens}"
    if (slowest := _slowest(run)) and (took := run.duration_of(slowest)) is not None:
        what = "node" if slowest.kind == "node" else "span"
        share = f"{took / max(1, run.elapsed):.0%} of the run"
        yield f"slowest {what}: {label(slowest, 120)}, {units.elapsed(run, slowest)}, {share}"
    for span in _at_work(run)[:_MOST_RUNNING]:
        yield f"running now: {span.kind} {label(span, 120)}, for {units.elapsed(run, span)}"


def _at_work(run: Run) -> list[Span]:
    running = [span for span in run.spans if span.status == "running"]
    return [span for span in running if all(each.end for each in callees(run, span))]


@cache
def _indent(depth: int) -> str:
    deeper = f"[{depth}] " if depth > _DEEPEST_INDENT else ""
    return f" {'  ' * min(depth, _DEEPEST_INDENT)}{deeper}"


def _slowest(run: Run) -> Span | None:
    """Among the nodes that hold no other, as a subgraph's would always win; else among leaves."""
    nodes = innermost(run, lambda span: span.kind == "node")
    spans = nodes or [span for span in run.spans if span.depth and not span.children]
    return max(spans, key=lambda span: run.end_of(span) - span.start, default=None)
