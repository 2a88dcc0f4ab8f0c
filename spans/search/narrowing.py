"""Sparing a search the runs and spans that cannot match. None of it changes what is found."""

from functools import partial
from io import BytesIO
from itertools import accumulate

import msgspec

from tracetui.spans.log import Log
from tracetui.spans.log.index import Index
from tracetui.spans.log.index.headers import BareHeader
from tracetui.spans.log.index.shard import plain_headers
from tracetui.spans.log.run_reader import read_run
from tracetui.spans.model.run import Run
from tracetui.spans.search.carriers import without_carriers
from tracetui.spans.search.prefilter import Needle
from tracetui.spans.search.query import STEP_FIELDS, Query

# What a one-line span says by itself, whatever the rest of its run is.
_LINE_FIELDS = (*STEP_FIELDS, "status", "run", "errors")
_RARE = 0.05
"""If a larger share of a log's bytes may hold the text, the whole index is as quick."""

_decode_bare = msgspec.json.Decoder(BareHeader).decode


class _NeedsWholeIndex(Exception):
    """The log has a line that is bad, is another tool's, names no run or is a streamed token."""


class Sifted(Index):
    """An index of just the lines that may hold a needle."""

    def __init__(self, log: Log, needle: Needle) -> None:
        super().__init__(list(log.index.sources), needle.lines)
        self.needle = needle
        self.catch_up()


def sift(log: Log, query: Query) -> Sifted | None:
    """Not read yet. None if the query has no text."""
    names = [t.literal for t in query.terms if t.field == "name" and t.literal and not t.negated]
    needle = Needle.of([*query.words, *names])
    return None if needle is None else Sifted(log, needle)


def candidates(log: Log, sifted: Sifted, traces: list[str]) -> list[str]:
    """Those of `traces` that may hold the text, going by `sifted`, which has been read."""
    if sifted.shard.resolver.is_needed:
        return traces  # spans that name no run cannot be placed without their ancestors
    if sifted.needle.may_be_imported and not _is_plain(log, sifted):
        return traces
    found, entries = sifted.shard.entries, log.index.shard.entries
    # A reply that was cut off is there only as tokens, which may split a word.
    return [trace for trace in traces if trace in found or entries[trace].may_have_partial_output]


def _is_plain(log: Log, sifted: Sifted) -> bool:
    """Each index sees what the other does not: all lines' form, or LangGraph's metadata."""
    return log.index.shard.is_plain and sifted.shard.is_plain


def narrow(log: Log, sifted: Sifted, *, whole_runs: bool) -> bool:
    """Have `log` index only the runs in `sifted`, if no other line can matter. Says if it did.

    Unless `whole_runs`, of one-line spans it keeps just the roots and those that `sifted` has.
    Every line's header is still read, as a bad line has to be reported.
    """
    entries = sifted.shard.entries
    is_common = sum([entry.size for entry in entries.values()]) > _RARE * log.index.unread_bytes
    if is_common or sifted.needle.may_be_imported or not sifted.shard.is_plain or log.problems():
        return False
    wanted = {trace: None if whole_runs else _span_ids(sifted, trace) for trace in entries}
    index = Index(list(log.index.sources), partial(_lines_of, wanted))
    index.catch_up()
    try:
        index.finish(fork=True)
    except _NeedsWholeIndex:
        return False
    if not all(entry.roots for entry in index.shard.entries.values()):
        return False  # `Log.read_all` works out when such a run started
    log.use(index)
    return True


def _span_ids(sifted: Index, trace: str) -> set[str | None] | None:
    """None for a run of events, whose spans need each other's lines."""
    headers = plain_headers(list(sifted.lines_of(trace)), _decode_bare) or []
    return None if any(each.event for each in headers) else {each.id for each in headers}


def _lines_of(wanted: dict[str, set[str | None] | None], data: bytes) -> list[tuple[int, int]]:
    lines = BytesIO(data).readlines()
    headers = plain_headers(lines, _decode_bare)
    if headers is None or [h for h in headers if not h.trace or h.event == "token"]:
        raise _NeedsWholeIndex
    kept = [
        number
        for number, h in enumerate(headers)
        if h.trace in wanted and ((ids := wanted[h.trace]) is None or h.id in ids or not h.parent)
    ]
    starts = list(accumulate(map(len, lines), initial=0)) if kept else []
    return [(starts[number], starts[number + 1]) for number in kept]


def needs_whole_runs(query: Query) -> bool:
    """Whether a one-line span's match can depend on spans that lack the query's text."""
    return any(term.field not in _LINE_FIELDS for term in query.terms)


def run_to_search(
    log: Log, query: Query, sifted: Sifted | None, trace: str, *, whole_spans: bool = False
) -> Run:
    """As little of the run as the query needs. Unless `whole_spans`, payloads may be emptied."""
    if sifted is None or trace not in sifted.shard.entries or not _is_plain(log, sifted):
        return log.run(trace)
    entry = log.index.shard.entries[trace]
    if needs_whole_runs(query) or not entry.is_exact():
        return log.run(trace)
    if not entry.starts:  # a line for each span
        return read_run(sifted, trace)
    is_one_word = query == Query(query.words[:1])
    if is_one_word and not whole_spans:
        data = b"".join(log.index.lines_of(trace))
        return without_carriers(trace, data, sifted.needle) or log.run(trace)
    return log.run(trace)
