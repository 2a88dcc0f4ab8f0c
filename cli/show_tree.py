"""A run as text: its tree beside its waterfall, then the total and the slowest node."""

from collections.abc import Iterator
from itertools import islice

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.error_origins import error_origins
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.display.text import fit, width
from tracetui.spans.display.tree_rows import outline
from tracetui.spans.display.waterfall import axis, bar
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_DEEPEST_INDENT = 12
_FIGURES = len(" 12.3k tok  4.06s ")


def tree_lines(run: Run, columns: int, *, helpers: bool) -> Iterator[str]:
    summary, rows, tokens = run.summary, outline(run, helpers=helpers), usage_by_span(run)
    heading = f"run {short_id(run.trace)}  {units.clock(summary.start, date=True)}  "
    yield fit(f"{heading}{summary.status}  {summary.asked}", columns)

    labels = [
        _lead(span, depth) + fit("".join([text for text, _ in rows.label(span)]), columns)
        for span, depth in zip(rows.spans, rows.depths, strict=True)
    ]
    label_cells = min(max(map(width, labels)), max(24, columns - _FIGURES - 20))
    bar_cells, window = max(10, columns - label_cells - _FIGURES), rows.window
    yield " " * (label_cells + _FIGURES) + axis(window, window.start, bar_cells)
    began = {span.id for span in error_origins(run)}
    for span, depth, text in zip(rows.spans, rows.depths, labels, strict=True):
        end, text = run.end_of(span), fit(text, label_cells)
        spent = f"{units.count(tokens[span.id].total)} tok" if span.id in tokens else ""
        cell, glyphs = bar(span.start, end, window, bar_cells)
        figures = f" {spent:>9} {units.duration(end - span.start):>6} "
        yield text + " " * (label_cells - width(text)) + figures + " " * cell + glyphs
        if span.error and span.id in began:
            yield fit(" " * (len(_lead(span, depth)) + 2) + span.error, columns)

    facts = [
        f"total {units.duration(window.end - window.start)}",
        units.plural(summary.spans, "span"),
    ]
    if rows.hidden:
        facts[-1] += f" ({rows.hidden:,} hidden; --helpers shows them)"
    if summary.usage:
        facts.append(units.plural(summary.usage.total, "token"))
    yield ", ".join(facts)
    if slowest := _slowest(run):
        took = run.end_of(slowest) - slowest.start
        what = "node" if slowest.kind == "node" else "span"
        share = f"{took / window.length:.0%} of the run"
        yield f"slowest {what}: {fit(slowest.name, 48)}, {units.duration(took)}, {share}"
    for span in islice(_innermost_running(run), 5):
        so_far = units.duration(run.end_of(span) - span.start)
        yield f"running now: {span.kind} {label(span)}, for {so_far}"


def _innermost_running(run: Run) -> Iterator[Span]:
    for span in run.spans:
        if span.status == "running" and all(child.status != "running" for child in span.children):
            yield span


def _lead(span: Span, depth: int) -> str:
    glyph = " " if span.status == "ok" else units.STATUS_GLYPHS[span.status]
    deeper = f"[{depth}] " if depth > _DEEPEST_INDENT else ""
    return f"{glyph} {'  ' * min(depth, _DEEPEST_INDENT)}{deeper}"


def _slowest(run: Run) -> Span | None:
    """Among the nodes that hold no other, as a subgraph's would always win; else among leaves."""
    holders: set[str | None] = set()
    for span in reversed(run.spans):
        if span.kind == "node" or span.id in holders:
            holders.add(span.parent)
    nodes = [span for span in run.spans if span.kind == "node" and span.id not in holders]
    spans = nodes or [span for span in run.spans if span.depth and not span.children]
    return max(spans, key=lambda span: run.end_of(span) - span.start, default=None)
