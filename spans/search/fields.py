"""What a query's fields mean: their values for a span or a run, and whether those pass a term."""

from typing import Any

from tracetui.spans.analysis.cost import call_costs, cost_by_span, usage_by_span
from tracetui.spans.model.run import Run, Summary
from tracetui.spans.model.span import Span
from tracetui.spans.search.prefilter import fold
from tracetui.spans.search.query import Query, Term


def passes(term: Term, value: Any) -> bool:
    return _accepts(term, value) != term.negated


def _accepts(term: Term, value: Any) -> bool:
    if value is None:
        return False
    if isinstance(value, list):
        return any(_accepts(term, item) for item in value)
    if term.field in ("duration", "tokens", "errors", "cost"):
        return bool(term.accepts(value))
    return bool(term.accepts(fold(str(value))))


def run_field(run: Summary, field: str) -> Any:
    if field == "tokens":
        return run.usage and run.usage.total
    return run.trace if field == "run" else getattr(run, field)


def meta_at(meta: Any, field: str) -> Any:
    """The value at `meta.a.b`, whose dots may be part of a key or lead into an object."""
    path = field.removeprefix("meta.")
    while isinstance(meta, dict):
        if path in meta:
            return meta[path]
        key, _, path = path.partition(".")
        meta = meta.get(key)
    return None


class SpanField:
    """One field's value for any span of a run."""

    def __init__(self, run: Run, query: Query, field: str) -> None:
        self._run, self._field = run, field
        self._by_id: dict[str, Any] | None = None
        # A query that names a step means all that the step spent; one that does not, single calls.
        rolled_up = query.uses("kind", "name")
        if field == "tokens":
            own = {span.id: span.usage for span in run.calls.billed if span.usage}
            self._by_id = {
                i: u.total for i, u in (usage_by_span(run) if rolled_up else own).items()
            }
        elif field == "cost":
            costs = cost_by_span(run) if rolled_up else call_costs(run)
            self._by_id = {i: cost.dollars for i, cost in costs.items() if cost.priced}
        elif field == "thread" or field.startswith("meta."):
            inherited: dict[str, Any] = {}
            self._by_id = inherited
            for span in run.spans:
                value = meta_at(span.meta, "thread_id" if field == "thread" else field)
                inherited[span.id] = inherited.get(span.parent or "") if value is None else value

    def of(self, span: Span) -> Any:
        if self._by_id is not None:
            return self._by_id.get(span.id)
        match self._field:
            case "run":
                return span.trace
            case "errors":
                return int(span.status == "error")
            case "duration":
                return self._run.end_of(span) - span.start
        return getattr(span, self._field)
