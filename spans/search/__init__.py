"""Running a query: which spans of a run match it, and which runs of a log."""

from collections.abc import Iterator

from tracetui.spans.log import Log
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.search.fields import meta_at, passes, run_field, span_field
from tracetui.spans.search.hits import Hit, first_appearances, holders
from tracetui.spans.search.matches import WordFinder
from tracetui.spans.search.narrowing import candidates, run_to_search, sift
from tracetui.spans.search.query import STEP_FIELDS, Query

__all__ = [
    "candidates",
    "matching_runs",
    "run_matches",
    "runs_that_may_match",
    "search_log",
    "search_run",
    "sift",
]


def search_run(run: Run, query: Query) -> list[Hit]:
    """The spans that match, parents first."""
    spans = _selected(run, query)
    if not query.words:
        return list(map(Hit, spans))
    first, *others = dict.fromkeys(query.words)
    if not others and not query.every:
        return first_appearances(run, spans, first)
    for word in others:
        spans = list(filter(WordFinder(word).find, spans))
    return holders(spans, first)


def _selected(run: Run, query: Query) -> list[Span]:
    """The spans that pass the query's terms, and hold no word that it rules out."""
    spans = run.spans
    for term in query.terms:
        value_of = span_field(run, query, term.field)
        spans = [span for span in spans if passes(term, value_of(span))]
    for word in query.without:
        find = WordFinder(word).find
        spans = [span for span in spans if not find(span)]
    return spans


def run_matches(log: Log, query: Query, trace: str) -> bool:
    """Whether a run has a matching step or, if the query names no step, matches as a whole."""
    if query.uses(*STEP_FIELDS):
        return bool(search_run(log.run(trace), query))
    of_summary = [term for term in query.terms if not term.is_meta]
    if not all(passes(term, run_field(log, trace, term.field)) for term in of_summary):
        return False
    needs_spans = query.words or query.without or len(of_summary) < len(query.terms)
    return not needs_spans or _spans_match(log.run(trace).spans, query)


def _spans_match(spans: list[Span], query: Query) -> bool:
    """Whether they have the query's words and metadata between them."""

    def holds(word: str) -> bool:
        return any(map(WordFinder(word).find, spans))

    has_meta = all(
        passes(term, [meta_at(span.meta, term.field) for span in spans])
        for term in query.terms
        if term.is_meta
    )
    return has_meta and all(map(holds, query.words)) and not any(map(holds, query.without))


def runs_that_may_match(log: Log, query: Query, traces: list[str]) -> list[str]:
    """Those of `traces` whose bytes may hold the query's text. On a large log it forks."""
    if len(traces) < 2 or (sifted := sift(log, query)) is None:
        return traces
    sifted.finish(fork=True)
    return candidates(log, sifted, traces)


def matching_runs(log: Log, query: Query, traces: list[str]) -> list[str]:
    """Those of `traces` that match. On a large log it forks, so it is for commands."""
    traces = runs_that_may_match(log, query, traces)
    matches = log.map_traces(lambda trace: run_matches(log, query, trace), traces)
    return [trace for trace, matched in zip(traces, matches, strict=True) if matched]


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
    for number, trace in enumerate(traces, 1):
        hits = search_run(run_to_search(log, query, sifted, trace), query)
        yield share + (1 - share) * number / len(traces), trace, [hit.span.id for hit in hits]
