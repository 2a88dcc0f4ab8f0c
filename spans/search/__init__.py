"""Running a query: which spans of a run match it, and which runs of a log."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tracetui.spans.analysis.cost import run_cost
from tracetui.spans.log import Log
from tracetui.spans.log.index import Index
from tracetui.spans.log.run_reader import read_run
from tracetui.spans.model.run import Run
from tracetui.spans.search.fields import SpanField, meta_at, passes, run_field
from tracetui.spans.search.hits import Hit, find_words
from tracetui.spans.search.prefilter import Needle, lines_with
from tracetui.spans.search.query import Query, Term

# With one of these, a query is about steps; without, its terms describe the run as a whole.
_STEP_FIELDS = ("kind", "name", "model", "wrote", "next", "id")
_SUMMARY_FIELDS = ("status", "thread", "run", "duration", "tokens", "errors")
_LINE_FIELDS = (*_STEP_FIELDS, "status", "run", "duration", "errors")
_MOST_PASSES = 8


def search_run(run: Run, query: Query) -> list[Hit]:
    """The spans that match, parents first."""
    spans = run.spans
    for term in query.terms:
        values = SpanField(run, query, term.field)
        spans = [span for span in spans if passes(term, values.of(span))]
    ruled_out = {hit.span.id for word in query.without for hit in find_words(run, spans, (word,))}
    hits = find_words(run, spans, query.words) if query.words else map(Hit, spans)
    return [hit for hit in hits if hit.span.id not in ruled_out]


def run_matches(log: Log, query: Query, trace: str) -> bool:
    """Whether a run has a matching step or, if the query names no step, matches as a whole."""
    if query.uses(*_STEP_FIELDS):
        return bool(search_run(log.run(trace), query))
    summary = log.summary(trace)
    quick = [term for term in query.terms if term.field in _SUMMARY_FIELDS]
    if not all(passes(term, run_field(summary, term.field)) for term in quick):
        return False
    if len(quick) == len(query.terms) and not query.words and not query.without:
        return True
    run = log.run(trace)
    return (
        all(passes(term, _whole_run_field(run, term)) for term in query.terms if term not in quick)
        and all(find_words(run, run.spans, (word,)) for word in query.words)
        and not any(find_words(run, run.spans, (word,)) for word in query.without)
    )


def _whole_run_field(run: Run, term: Term) -> Any:
    if term.field != "cost":
        return [meta_at(span.meta, term.field) for span in run.spans]
    cost = run_cost(run)
    return cost.dollars if cost.priced else None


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
    """Those of `traces` that may hold the text, going by `sifted`, which has been read."""
    if sifted.shard.resolver.is_needed:
        return traces  # spans that name no run cannot be placed without their ancestors
    found, entries = sifted.shard.entries, log.index.shard.entries
    # A reply that has not ended is there only as tokens, which may split a word.
    return [trace for trace in traces if trace in found or entries[trace].has_open_span]


def index_for(log: Log, query: Query, sifted: Index) -> Index | None:
    """An index of all that a search needs, if that is quicker to make than the whole log's."""
    shard = sifted.shard
    if (shard.is_plain and not shard.entries) or _stands_alone(query, sifted):
        return sifted
    if not shard.is_plain or any(entry.has_whole_spans for entry in shard.entries.values()):
        return None  # only events are sure to name their run, and to spell its id in one way
    # Each id takes a pass over the bytes, and has to stand in them as it is.
    ids = [trace.encode(errors="replace") for trace in shard.entries]
    if len(ids) > _MOST_PASSES or not all(each.replace(b"-", b"").isalnum() for each in ids):
        return None
    index = Index(list(log.index.sources), partial(lines_with, ids))
    index.catch_up()
    index.finish(fork=True)
    return index


def _stands_alone(query: Query, sifted: Index) -> bool:
    """Whether the lines in `sifted` are all that `query` needs, so the rest can stay unread."""
    shard = sifted.shard
    return (
        shard.is_plain
        and len(query.words) <= 1  # a second word may first appear on a line without the first
        and not query.without
        and all(term.field in _LINE_FIELDS for term in query.terms)
        and all(t.ids and not t.starts and not t.ended for t in shard.entries.values())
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
    enough = sifted if sifted is not None and _stands_alone(query, sifted) else log.index
    for number, trace in enumerate(traces, 1):
        index = enough if trace in enough.shard.entries else log.index
        hits = search_run(read_run(index, trace), query)
        yield share + (1 - share) * number / len(traces), trace, [hit.span.id for hit in hits]
