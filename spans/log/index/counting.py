"""Headers into a run's entry. Whatever counting alone cannot settle makes the entry `odd`."""

from collections.abc import Collection
from operator import attrgetter
from struct import pack
from typing import Any, assert_never

from tracetui.spans.log.index.headers import LineHeader
from tracetui.spans.log.index.run_entry import CALL, NO_SPAN, RunEntry
from tracetui.spans.model.model_calls import call_keys
from tracetui.spans.model.span import CALL_KINDS, default_status
from tracetui.spans.model.timestamps import latest_of, to_micros, unmistakable
from tracetui.spans.model.usage import Usage, total_usage

_ID, _KIND = attrgetter("id"), attrgetter("kind")


def count_headers(
    entry: RunEntry, headers: list[LineHeader], lows: list[int], highs: list[int], places: list[int]
) -> None:
    """Count the headers at `places`, each of which lies between its low and high address."""
    begun, ended, refs = [], [], []
    for place in places:
        header = headers[place]
        match header.event:
            case None | "start":
                begun.append(header)
                if not header.parent:
                    _add_root(entry, header, lows[place], highs[place])
            case "end":
                ended.append(header)
            case "value":
                refs.append(header.ref)
            case "token" | "log":
                entry.has_tokens |= header.event == "token"
            case "update":
                _add_update(entry, header)
            case "loss":
                entry.odd = True
            case _:
                assert_never(header.event)
    _add_spans(entry, begun, lows[places[0]] + places[0])
    if ended or refs:
        _add_ends(entry, ended)
        entry.add_values(refs)


def _add_spans(entry: RunEntry, headers: list[LineHeader], spare_id: int) -> None:
    """Count starts and whole spans. Dense, as each further pass makes the index slower."""
    if not headers:
        return
    ids: list[object] = []
    times: list[object] = []
    calls, parents, starts, tools = [], set(), 0, 0
    header: Any  # as its times may be of types that cannot be compared
    for header in headers:
        ids.append(header.id or (spare_id, len(ids)))
        if header.parent:
            parents.add(header.parent)
        if header.event:
            starts += 1
        else:
            try:
                times.append(header.end if header.start <= header.end else _later(header))
            except TypeError:
                times.append(_later(header))
        if (kind := header.kind) == "tool":
            tools += 1
        if kind in CALL_KINDS or header.usage:
            calls.append(header)
        if header.error or header.status == "error" or header.meta or header.cached:
            _add_unusual(entry, header)
    entry.simple = not entry.ids and not starts and _are_distinct(ids, parents, calls)
    entry.starts += starts
    entry.tool_calls += tools
    entry.spans += len(ids)
    entry.ids += _hashes(ids)
    if parents:
        entry.parents += _hashes(parents)
    _add_totals(entry, header, times, _add_calls(entry, calls) if calls else [])


def _later(header: LineHeader) -> object:
    return unmistakable(max(to_micros(header.start), to_micros(header.end or 0)))


def _are_distinct(ids: list[object], parents: set[str], calls: list[LineHeader]) -> bool:
    """Whether no span came twice, and no call wraps another span. Two roots are odd anyway."""
    return not parents or (len(set(ids)) == len(ids) and parents.isdisjoint(map(_ID, calls)))


def _add_calls(entry: RunEntry, headers: list[LineHeader]) -> list[Usage]:
    """Count calls, and other spans with tokens. Returns the usage of those that came whole."""
    kinds = list(map(_KIND, headers))
    entry.embeddings += kinds.count("embedding")
    entry.odd |= not set(kinds).issubset(CALL_KINDS)
    entry.models += _hashes(list(map(_ID, headers)))
    usages = []
    for header in headers:
        # Tokens belong on a call's end, and an id without them may be that of a repeat.
        if header.attempt or (header.event if header.usage else header.response_id):
            entry.odd = True
        elif header.usage:
            usages.append(header.usage)
            if header.model is not None:
                _add_call_keys(entry, header)
    return usages


def _add_call_keys(entry: RunEntry, header: LineHeader) -> None:
    start, end = to_micros(header.start), to_micros(header.end or header.start)
    for key in call_keys(header.response_id, header.usage):
        entry.calls += CALL.pack(hash(key), start, end)


def _add_ends(entry: RunEntry, headers: list[LineHeader]) -> None:
    if not headers:
        return
    for header in headers:
        if header.v or header.kind or header.attempt:
            _add_revision(entry, header)
        if header.error or header.status or header.meta or header.cached:
            _add_unusual(entry, header)
    entry.ended += _hashes(list(map(_ID, headers)))
    if used := {header.id: header.usage for header in headers if header.usage}:
        entry.ended_with_usage += _hashes(used)
    _add_totals(entry, header, [header.end for header in headers], list(used.values()))


def _add_totals(entry: RunEntry, last: LineHeader, times: list[Any], usages: list[Usage]) -> None:
    if times:
        entry.latest = max(entry.latest, latest_of(times))
    if usages:
        entry.usage = total_usage([entry.usage, *usages])
    if entry.start == NO_SPAN:
        entry.start, entry.name = to_micros(last.start or last.end or 0), last.name or ""


def _add_root(entry: RunEntry, header: LineHeader, low: int, high: int) -> None:
    start = to_micros(header.start)
    if not entry.roots or start < entry.start:
        entry.name, entry.start, entry.root_line = header.name or "", start, (low, high)
        entry.test = header.meta.test if header.meta and type(header.meta.test) is str else None
    entry.add_test_outcome(header.test_outcome)
    entry.roots += 1
    entry.asked = entry.asked or header.asked
    entry.has_writer |= header.writer is not None
    entry.writer = None if entry.status else header.writer
    entry.odd |= bool(header.incomplete)
    if header.event is None:
        _end_root(entry, header)


def _end_root(entry: RunEntry, header: LineHeader) -> None:
    entry.odd |= entry.status is not None
    entry.has_ended, entry.written_values = header.end is not None, header.value_events
    entry.status, entry.writer = header.status or default_status(header.error, header.end), None


def _add_update(entry: RunEntry, header: LineHeader) -> None:
    _add_revision(entry, header)
    entry.odd |= any((header.usage, header.status, header.cached, header.meta, header.end))


def _add_revision(entry: RunEntry, header: LineHeader) -> None:
    """Take in what an update or an end may change of a span's kind, or of the root."""
    entry.odd |= header.kind in (*CALL_KINDS, "tool") or bool(header.attempt)
    if header.v:
        entry.name, entry.asked = header.name or entry.name, header.asked or entry.asked
        entry.add_test_outcome(header.test_outcome)
        entry.odd |= header.name is not None or bool(header.incomplete)
        if header.event == "end":
            _end_root(entry, header)


def _add_unusual(entry: RunEntry, header: LineHeader) -> None:
    if (header.status or default_status(header.error, header.end)) == "error":
        entry.errors += 1
        entry.odd |= header.event == "start"  # only its end says how a span went
    elif header.status == "interrupted" and header.parent and not header.event:
        entry.odd = True  # other tools do not mark the graph of a paused node
    entry.odd |= bool(header.cached)
    entry.has_early_end |= bool(header.error) or header.status not in (None, "ok")
    if header.meta and header.meta.thread_id is not None:
        entry.add_thread(str(header.meta.thread_id))


def _hashes(ids: Collection[object]) -> bytes:
    return pack(f"{len(ids)}q", *map(hash, ids))
