"""What a query's fields mean: their values for a span or a run, and whether those pass a term."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from tracetui.spans.analysis.cost import cost_by_span, usage_by_span
from tracetui.spans.genai.pricing import call_costs
from tracetui.spans.log import Log
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.search.prefilter import fold
from tracetui.spans.search.query import NUMBER_FIELDS, Query, Term


def passes(term: Term, value: Any) -> bool:
    return _accepts(term, value) != term.negated


def _accepts(term: Term, value: Any) -> bool:
    if value is None:
        return False
    if isinstance(value, list):
        return any(_accepts(term, item) for item in value)
    return bool(term.accepts(value if term.field in NUMBER_FIELDS else fold(str(value))))


def run_field(log: Log, trace: str, field: str) -> Any:
    match field:
        case "run":
            return trace
        case "test":
            return log.summary(trace).test_outcome
        case "cost":
            cost = log.cost(trace)
            return cost.dollars if cost.priced else None
        case "tokens":
            usage = log.summary(trace).usage
            return usage and usage.total
    return getattr(log.summary(trace), field)


def meta_at(meta: Any, field: str) -> Any:
    """The value at `meta.a.b`, whose dots may be part of a key or lead into an object."""
    path = field.removeprefix("meta.")
    while isinstance(meta, dict):
        if path in meta:
            return meta[path]
        key, _, path = path.partition(".")
        meta = meta.get(key)
    return None


def span_field(run: Run, query: Query, field: str) -> Callable[[Span], Any]:
    """Gives the value of `field` for any span of `run`."""
    by_id: dict[str, Any]
    match field.partition(".")[0]:
        case "run":
            return attrgetter("trace")
        case "test":
            outcome = run.test_outcome
            return lambda _: outcome
        case "errors":
            return lambda span: int(span.status == "error")
        case "duration":
            return run.duration_of
        case "tokens" | "cost":
            # A query that names a step means all that the step spent; any other, single calls.
            spent = _tokens if field == "tokens" else _dollars
            by_id = spent(run, query.uses("kind", "name"))
        case "thread" | "meta":
            by_id = _inherited(run, "thread_id" if field == "thread" else field)
        case _:
            return attrgetter(field)
    return lambda span: by_id.get(span.id)


def _tokens(run: Run, with_descendants: bool) -> dict[str, Any]:
    if with_descendants:
        return {span_id: usage.total for span_id, usage in usage_by_span(run).items()}
    return {span.id: span.usage.total for span in run.calls.billed if span.usage}


def _dollars(run: Run, with_descendants: bool) -> dict[str, Any]:
    costs = cost_by_span(run) if with_descendants else call_costs(run)
    return {span_id: cost.dollars for span_id, cost in costs.items() if cost.priced}


def _inherited(run: Run, field: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for span in run.spans:
        own = meta_at(span.meta, field)
        values[span.id] = values.get(span.parent or "") if own is None else own
    return values
