"""Running a query: which spans of a run match it, and which runs of a log."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tracetui.spans.hits import Hit, find_words
from tracetui.spans.index import Index
from tracetui.spans.log import Log
from tracetui.spans.query import Query, Term
from tracetui.spans.reader import read_run
from tracetui.spans.rollup import call_costs, cost_by_span, run_cost, usage_by_span
from tracetui.spans.run import Run, Summary
from tracetui.spans.span import Span
from tracetui.spans.words import Needle, fold, lines_with

# With one of these, a query is about steps; without, its terms describe the run as a whole.
_STEP_FIELDS = ("kind", "name", "model", "wrote", "next", "id")
_SUMMARY_FIELDS = ("status", "thread", "run", "duration", "tokens", "errors")
_LINE_FIELDS = (*_STEP_FIELDS, "status", "run", "duration", "errors")


def search_run(run: Run, query: Query) -> list[Hit]:
    """The spans that match, parents first."""
    spans = run.spans
    for term in query.terms:
        values = _SpanField(run, query, term.field)
        spans = [span for span in spans if _passes(term, values.of(span))]
    if query.without:
        for word in query.without:
            ruled_out = {hit.span.id for hit in find_words(run, spans, (word,))}
            spans = [span for span in spans if span.id not in ruled_out]
    return find_words(run, spans, query.words) if query.words else [Hit(span) for span in spans]


def run_matches(log: Log, query: Query, trace: str) -> bool:
    """Whether a run has a matching step or, if the query names no step, matches as a whole."""
    if query.uses(*_STEP_FIELDS):
        return bool(search_run(log.run(trace), query))
    summary = log.summary(trace)
    quick = [term for term in query.terms if term.field in _SUMMARY_FIELDS]
    if not all(_passes(term, _run_field(summary, term.field)) for term in quick):
        return False
    if len(quick) == len(query.terms) and not query.words and not query.without:
        return True
    run = log.run(trace)
    for term in query.terms:
        if term.field == "cost":
            cost = run_cost(run)
            if not _passes(term, cost.dollars if cost.priced else None):
                return False
        elif term not in quick and not _passes(
            term, [_meta(s.meta, term.field) for s in run.spans]
        ):
            return False
    return all(find_words(run, run.spans, (word,)) for word in query.words) and not any(
        find_words(run, run.spans, (word,)) for word in query.without
    )


def matching_runs(log: Log, query: Query, traces: list[str]) -> list[str]:
    """Those of `traces` that match. On a large log it forks, so it is for commands."""
    if (sifted := sift(log, query)) is not None:
        sifted.finish(fork=True)
        traces = candidates(log, sifted, traces)
    matches = log.map_traces(lambda trace: run_matches(log, query, trace), traces)
    return [trace for trace, matched in zip(traces, matches, strict=True) if matched]


def sift(log: Log, query: Query) -> Index | None:
    """An unread index of just the lines that may hold the query's text; None if it has none."""
    names = [t.literal for t in query.terms if t.field == "name" and t.literal and not t.negated]
    needle = Needle.of([*query.words, *names])
    if needle is None:
        return None
    sifted = Index(list(log.index.sources), needle.lines)
    sifted.catch_up()
    return sifted


def candidates(log: Log, sifted: Index, traces: list[str]) -> list[str]:
    """Those of `traces` that have a line in `sifted`, which has been read."""
    if sifted.counter.lineage.above or sifted.counter.lineage.unseen:
        return traces  # spans that name no run cannot be placed without their ancestors
    return [trace for trace in traces if trace in sifted.counter.tallies]


def index_for(log: Log, query: Query, sifted: Index) -> Index | None:
    """An index of all that a search needs, if that is quicker to make than the whole log's."""
    if stands_alone(query, sifted):
        return sifted
    counter = sifted.counter
    traces = list(counter.tallies)
    if counter.lineage.above or counter.lineage.unseen or counter.fault_count:
        return None
    # Each id takes a pass over the bytes, and has to stand in them as it is.
    if len(traces) > 8 or not all(
        trace.isascii() and trace.replace("-", "").isalnum() for trace in traces
    ):
        return None
    if not all(
        tally.starts or tally.ended or not tally.spans for tally in counter.tallies.values()
    ):
        return None  # another tool's lines may spell an id in another way
    index = Index(
        list(log.index.sources), partial(lines_with, [trace.encode() for trace in traces])
    )
    index.catch_up()
    if traces:
        index.finish(fork=True)
        return index
    return sifted


def stands_alone(query: Query, sifted: Index) -> bool:
    """Whether the lines in `sifted` are all that `query` needs, so the rest can stay unread."""
    counter = sifted.counter
    return (
        not (counter.lineage.above or counter.lineage.unseen or counter.fault_count)
        and bool(counter.tallies)
        and all(term.field in _LINE_FIELDS for term in query.terms)
        and all(t.ids and not t.starts and not t.ended for t in counter.tallies.values())
    )


def search_log(log: Log, query: Query, traces: list[str]) -> Iterator[tuple[float, str, list[str]]]:
    """Go through `traces` in small steps, for a thread that reports to a screen.

    Yields the share done, a run's id and the ids of its matching spans; of steps that find
    nothing, the list is empty.
    """
    share = 0.0
    if (sifted := sift(log, query)) is not None:
        total = sifted.unread_bytes
        while not sifted.complete:
            sifted.step()
            yield (1 - sifted.unread_bytes / total) / 2, "", []
        traces, share = candidates(log, sifted, traces), 0.5
    index = sifted if sifted is not None and stands_alone(query, sifted) else log.index
    for number, trace in enumerate(traces, 1):
        hits = search_run(read_run(index, trace), query)
        yield share + (1 - share) * number / len(traces), trace, [hit.span.id for hit in hits]


def _passes(term: Term, value: Any) -> bool:
    return _accepts(term, value) != term.negated


def _accepts(term: Term, value: Any) -> bool:
    if value is None:
        return False
    if isinstance(value, list):
        return any(_accepts(term, item) for item in value)
    if term.field in ("duration", "tokens", "errors", "cost"):
        return bool(term.accepts(value))
    return bool(term.accepts(fold(str(value))))


def _run_field(run: Summary, field: str) -> Any:
    if field == "tokens":
        return run.usage and run.usage.total
    return run.trace if field == "run" else getattr(run, field)


def _meta(meta: Any, field: str) -> Any:
    """The value at `meta.a.b`, whose dots may be part of a key or lead into an object."""
    path = field.removeprefix("meta.")
    while isinstance(meta, dict):
        if path in meta:
            return meta[path]
        key, _, path = path.partition(".")
        meta = meta.get(key)
    return None


class _SpanField:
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
                value = _meta(span.meta, "thread_id" if field == "thread" else field)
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
