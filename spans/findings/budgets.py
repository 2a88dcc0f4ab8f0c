"""Budgets: limits on a run's time, tokens, cost and model calls, which a user sets."""

from collections.abc import Iterator

from msgspec import Struct

from tracetui.spans.analysis.stray_usage import calls_without_usage, largest_total, returned_tokens
from tracetui.spans.display import units
from tracetui.spans.findings.finding import Finding
from tracetui.spans.genai.pricing import run_cost, span_cost
from tracetui.spans.model.run import Run


class Budgets(Struct, frozen=True):
    duration: float | None = None
    """Microseconds."""
    tokens: float | None = None
    cost: float | None = None
    """US dollars."""
    model_calls: int | None = None


class _Spending(Struct, frozen=True):
    amount: float
    said: str
    """The amount in words, after "The run"."""
    limit: str
    doubt: str = ""
    """Why the amount may be too low."""


def over_budget(run: Run, budgets: Budgets) -> Iterator[Finding]:
    """An error for each budget that the run exceeds, and a warning for each that it might."""
    for name, limit, measure in [
        ("time", budgets.duration, _duration),
        ("model call", budgets.model_calls, _model_calls),
        ("token", budgets.tokens, _tokens),
        ("cost", budgets.cost, _cost),
    ]:
        if limit is None:
            continue
        spending = measure(run, limit)
        if spending.amount > limit:
            message = f"The run {spending.said}, over its budget of {spending.limit}."
            yield Finding(run.trace, run.root.id, "budget", "error", message)
        elif doubt := "the run lost lines" if run.root.incomplete else spending.doubt:
            message = f"The {name} budget cannot be checked: {doubt}."
            yield Finding(run.trace, run.root.id, "budget", "warning", message)


def _duration(run: Run, limit: float) -> _Spending:
    return _Spending(run.elapsed, f"took {units.run_elapsed(run)}", units.duration(limit))


def _model_calls(run: Run, limit: float) -> _Spending:
    made = len(run.calls.models)
    return _Spending(made, f"made {units.plural(made, 'model call')}", f"{limit:,}")


def _tokens(run: Run, limit: float) -> _Spending:
    used = _counted_tokens(run) + returned_tokens(run)
    doubt = _lacking(len(calls_without_usage(run)), "token counts")
    if (largest := largest_total(run)) > limit:
        doubt = f"a step shows {largest:,} tokens, more than its calls"
    return _Spending(used, f"used {used:,} tokens", f"{limit:,.0f}", doubt)


def _cost(run: Run, limit: float) -> _Spending:
    cost = sum(map(span_cost, run.calls.unbilled), run_cost(run))
    broke_off = sum(call.status == "error" and not call.cost for call in calls_without_usage(run))
    doubt = _lacking(cost.unknown + broke_off, "known price")
    if stray := returned_tokens(run) + max(0, largest_total(run) - _counted_tokens(run)):
        doubt = f"the log has {units.plural(stray, 'token')} outside its model calls"
    return _Spending(cost.dollars, f"cost {cost}", f"${limit:f}".rstrip("0").rstrip("."), doubt)


def _counted_tokens(run: Run) -> int:
    return sum(span.usage.total for span in run.calls.billed + run.calls.unbilled if span.usage)


def _lacking(calls: int, what: str) -> str:
    return f"{units.plural(calls, 'model call')} had no {what}" if calls else ""
