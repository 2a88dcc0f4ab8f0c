"""A run as text: its tree beside its waterfall, then the total and the slowest node."""

from collections.abc import Iterator

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.error_origins import error_origins
from tracetui.spans.analysis.intervals import callees
from tracetui.spans.analysis.related_spans import innermost
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.display.text import fit, width
from tracetui.spans.display.tree_rows import Outline, outline
from tracetui.spans.display.waterfall import axis, bar
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run, Summary
from tracetui.spans.model.span import Span

_DEEPEST_INDENT = 12
_MOST_RUNNING = 5
_FIGURES = len(" 12.3k tok  4.06s ")


def tree_lines(run: Run, columns: int, *, helpers: bool) -> Iterator[str]:
    summary, rows = run.summary, outline(run, helpers=helpers)
    heading = f"run {short_id(run.trace)}  {units.clock(summary.start, date=True)}  "
    yield fit(f"{heading}{summary.status}  {summary.asked}", columns)
    if summary.incomplete:
        yield "! this run lost lines: spans or values are missing"
    yield from _rows(rows, columns)
    yield from _totals(rows, summary)


def _rows(rows: Outline, columns: int) -> Iterator[str]:
    run, window = rows.run, rows.window
    labels = [
        _lead(span, depth) + fit("".join([text for text, _ in rows.label(span)]), columns)
        for span, depth in zip(rows.spans, rows.depths, strict=True)
    ]
    label_cells = min(max(map(width, labels)), max(24, columns - _FIGURES - 20))
    bar_cells = max(10, columns - label_cells - _FIGURES)
    yield " " * (label_cells + _FIGURES) + axis(window, window.start, bar_cells)
    tokens, origins = usage_by_span(run), error_origins(run)
    for span, depth, text in zip(rows.spans, rows.depths, labels, strict=True):
        end, text = run.end_of(span), fit(text, label_cells)
        spent = f"{units.count(tokens[span.id].total)} tok" if span.id in tokens else ""
        cell, glyphs = bar(span.start, end, window, bar_cells)
        figures = f" {spent:>9}{units.elapsed(run, span):>7} "
        yield text + " " * (label_cells - width(text)) + figures + " " * cell + glyphs
        if span.error and span in origins:
            yield fit(" " * (len(_lead(span, depth)) + 2) + span.error, columns)


def _totals(rows: Outline, summary: Summary) -> Iterator[str]:
    run = rows.run
    hidden = f" ({rows.hidden:,} hidden; --helpers shows them)" if rows.hidden else ""
    tokens = f", {units.plural(summary.usage.total, 'token')}" if summary.usage else ""
    yield f"total {units.run_elapsed(run)}, {units.plural(summary.spans, 'span')}{hidden}{tokens}"
    if (slowest := _slowest(run)) and (took := run.duration_of(slowest)) is not None:
        what = "node" if slowest.kind == "node" else "span"
        share = f"{took / max(1, run.elapsed):.0%} of the run"
        yield f"slowest {what}: {fit(slowest.name, 48)}, {units.elapsed(run, slowest)}, {share}"
    for span in _at_work(run)[:_MOST_RUNNING]:
        yield f"running now: {span.kind} {label(span)}, for {units.elapsed(run, span)}"


def _at_work(run: Run) -> list[Span]:
    running = [span for span in run.spans if span.status == "running"]
    return [span for span in running if all(each.end for each in callees(run, span))]


def _lead(span: Span, depth: int) -> str:
    glyph = " " if span.status == "ok" else units.STATUS_GLYPHS[span.status]
    deeper = f"[{depth}] " if depth > _DEEPEST_INDENT else ""
    return f"{glyph} {'  ' * min(depth, _DEEPEST_INDENT)}{deeper}"


def _slowest(run: Run) -> Span | None:
    """Among the nodes that hold no other, as a subgraph's would always win; else among leaves."""
    nodes = innermost(run, lambda span: span.kind == "node")
    spans = nodes or [span for span in run.spans if span.depth and not span.children]
    return max(spans, key=lambda span: run.end_of(span) - span.start, default=None)
