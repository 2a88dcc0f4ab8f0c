"""Budgets: limits on a run's time, tokens, cost and model calls, which a user sets."""

from collections.abc import Iterator

from msgspec import Struct

from tracetui.spans.analysis.cost import run_cost
from tracetui.spans.analysis.intervals import run_time
from tracetui.spans.display import units
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.run import Run


class Budgets(Struct, frozen=True):
    duration: float | None = None
    """Microseconds."""
    tokens: float | None = None
    cost: float | None = None
    """US dollars."""
    model_calls: int | None = None


def over_budget(run: Run, budgets: Budgets) -> Iterator[Finding]:
    """An error for each budget that the run exceeds, and a warning for each that it might."""
    root, calls = run.root, run.calls

    def over(what: str, limit: str) -> Finding:
        return found(root, "budget", "error", f"The run {what}, over its budget of {limit}.")

    def unsure(budget: str, number: int, lacking: str) -> Finding:
        lack = f"{units.plural(number, 'model call')} had no {lacking}"
        return found(root, "budget", "warning", f"The {budget} budget cannot be checked: {lack}.")

    if budgets.duration is not None and (took := run_time(run)) > budgets.duration:
        yield over(f"took {units.duration(took)}", units.duration(budgets.duration))
    if budgets.model_calls is not None and len(calls.models) > budgets.model_calls:
        made = units.plural(len(calls.models), "model call")
        yield over(f"made {made}", f"{budgets.model_calls:,}")
    if budgets.tokens is not None:
        if calls.usage and calls.usage.total > budgets.tokens:
            yield over(f"used {calls.usage.total:,} tokens", f"{budgets.tokens:,.0f}")
        elif (uncounted := sum(c.status == "ok" for c in calls.models) - len(calls.billed)) > 0:
            yield unsure("token", uncounted, "token counts")
    if budgets.cost is not None:
        cost = run_cost(run)
        if cost.dollars > budgets.cost:
            yield over(f"cost {cost}", f"${budgets.cost:f}".rstrip("0").rstrip("."))
        elif cost.unknown:
            yield unsure("cost", cost.unknown, "known price")
