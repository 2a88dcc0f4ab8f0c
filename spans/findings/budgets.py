"""Budgets: limits on a run's time, tokens, cost and model calls, which a user sets."""

from collections.abc import Iterator

from msgspec import Struct

from tracetui.spans.analysis.stray_usage import calls_without_usage, stray_tokens
from tracetui.spans.display import units
from tracetui.spans.findings.finding import Finding, Level
from tracetui.spans.genai.pricing import run_cost
from tracetui.spans.model.run import Run

_Verdict = tuple[Level, str]


class Budgets(Struct, frozen=True):
    duration: float | None = None
    """Microseconds."""
    tokens: float | None = None
    cost: float | None = None
    """US dollars."""
    model_calls: int | None = None


def over_budget(run: Run, budgets: Budgets) -> Iterator[Finding]:
    """An error for each budget that the run exceeds, and a warning for each that it might."""
    for limit, verdicts in [
        (budgets.duration, _duration),
        (budgets.model_calls, _model_calls),
        (budgets.tokens, _tokens),
        (budgets.cost, _cost),
    ]:
        for level, message in () if limit is None else verdicts(run, limit):
            yield Finding(run.trace, run.root.id, "budget", level, message)


def _duration(run: Run, limit: float) -> Iterator[_Verdict]:
    if (took := run.elapsed) > limit:
        yield _over(f"took {units.duration(took)}", units.duration(limit))


def _model_calls(run: Run, limit: float) -> Iterator[_Verdict]:
    if (made := len(run.calls.models)) > limit:
        yield _over(f"made {units.plural(made, 'model call')}", f"{limit:,}")


def _tokens(run: Run, limit: float) -> Iterator[_Verdict]:
    used = (run.usage.total if run.usage else 0) + stray_tokens(run)
    if used > limit:
        yield _over(f"used {used:,} tokens", f"{limit:,.0f}")
    elif uncounted := calls_without_usage(run):
        yield _unsure("token", f"{units.plural(len(uncounted), 'model call')} had no token counts")


def _cost(run: Run, limit: float) -> Iterator[_Verdict]:
    cost = run_cost(run)
    broke_off = [c for c in calls_without_usage(run) if c.status == "error" and c.cost is None]
    if cost.dollars > limit:
        yield _over(f"cost {cost}", f"${limit:f}".rstrip("0").rstrip("."))
    elif unknown := cost.unknown + len(broke_off):
        yield _unsure("cost", f"{units.plural(unknown, 'model call')} had no known price")
    elif stray := stray_tokens(run):
        yield _unsure("cost", f"the log has {units.plural(stray, 'token')} outside its model calls")


def _over(what: str, limit: str) -> _Verdict:
    return "error", f"The run {what}, over its budget of {limit}."


def _unsure(budget: str, reason: str) -> _Verdict:
    return "warning", f"The {budget} budget cannot be checked: {reason}."
