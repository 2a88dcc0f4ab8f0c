"""Tokens and estimated cost, added up the tree. What is unknown stays unknown, never zero."""

from functools import lru_cache
from typing import TypeVar

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Cost as Cost
from tracetui.spans.model.usage import Usage

Amount = TypeVar("Amount", Usage, Cost)


def usage_by_span(run: Run) -> dict[str, Usage]:
    """By span id, the tokens of it and all below it. Spans with none known are left out."""
    return _add_up(run, {span.id: span.usage for span in run.calls.billed if span.usage})


def cost_by_span(run: Run) -> dict[str, Cost]:
    """By span id, the cost of it and all below it. The first call loads the price list, slowly."""
    return _add_up(run, call_costs(run))


def _add_up(run: Run, totals: dict[str, Amount]) -> dict[str, Amount]:
    for span in reversed(run.spans) if totals else ():
        if span.id in totals and span.parent is not None and span.parent in run.by_id:
            own, above = totals[span.id], totals.get(span.parent)
            totals[span.parent] = own if above is None else above + own
    return totals


def run_cost(run: Run) -> Cost:
    return sum(call_costs(run).values(), Cost())


def call_costs(run: Run) -> dict[str, Cost]:
    """By span id, the cost of each call. One that failed with no usage is taken to be free."""
    costs = {span.id: _cost(span) for span in run.calls.billed}
    for span in run.calls.models:
        if span.id not in costs and span.status != "error":
            billed_above = span.usage is None and any(s.id in costs for s in run.ancestors(span))
            if not billed_above:
                costs[span.id] = Cost(unknown=1)
    return costs


def _cost(span: Span) -> Cost:
    dollars = None
    if span.usage and _is_priced(model := span.model or span.name):
        dollars = _price(model, span.usage.input, span.usage.output, span.usage.cached or 0)
    return Cost(unknown=1) if dollars is None else Cost(dollars, priced=1)


@lru_cache(maxsize=256)
def _is_priced(model: str) -> bool:
    return _price(model, 1, 1, 0) is not None


@lru_cache(maxsize=4096)
def _price(model: str, read: int, written: int, cached: int) -> float | None:
    import genai_prices  # offline, but slow to import

    usage = genai_prices.Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached)
    try:
        return float(genai_prices.calc_price(usage, model).total_price)
    except (LookupError, ValueError):
        return None
