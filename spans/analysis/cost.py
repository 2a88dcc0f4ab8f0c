"""Tokens and estimated cost, added up the tree. What is unknown stays unknown, never zero."""

from typing import TypeVar

from tracetui.spans.genai.pricing import call_costs
from tracetui.spans.model.run import Run
from tracetui.spans.model.usage import Cost, Usage

Amount = TypeVar("Amount", Usage, Cost)


def usage_by_span(run: Run) -> dict[str, Usage]:
    """By span id, the tokens of it and all below it. Spans with none known are left out."""
    return _add_up(run, {span.id: span.usage for span in run.calls.billed if span.usage})


def cost_by_span(run: Run) -> dict[str, Cost]:
    """By span id, the cost of it and all below it."""
    return _add_up(run, call_costs(run))


def _add_up(run: Run, totals: dict[str, Amount]) -> dict[str, Amount]:
    for span in reversed(run.spans) if totals else ():
        if span.id in totals and span.parent is not None and span.parent in run.by_id:
            own, above = totals[span.id], totals.get(span.parent)
            totals[span.parent] = own if above is None else above + own
    return totals
