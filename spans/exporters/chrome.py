"""Runs as a Chrome trace, for Perfetto: a process for each run, and as few tracks as fit it."""

from collections.abc import Iterator
from functools import lru_cache
from heapq import heappop, heappush
from operator import attrgetter
from typing import Any

from tracetui.spans.exporters.masked_span import BulkMask, masked_question
from tracetui.spans.exporters.screening import masked_lines
from tracetui.spans.exporters.spread import spread
from tracetui.spans.log import Log
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

VALUE_LENGTH = 2000
"""Characters kept of each value. A timeline is no place to read a prompt."""

_DRAWN = {"trace", "parent", "name", "kind", "start", "end", "logs"}


def as_chrome(log: Log, traces: list[str], mask: BulkMask) -> Iterator[bytes]:
    """Times count from the first run's start: the viewers keep them as floats."""
    processes = {trace: number for number, trace in enumerate(traces, 1)}
    run_of = lru_cache(maxsize=1)(log.run)
    origin = run_of(traces[0]).roots[0].start

    def lines(trace: str) -> Iterator[bytes]:
        process = processes[trace]
        comma = b"" if process == 1 else b","
        for event in _events(log, run_of(trace), origin, mask):
            event["pid"] = process
            yield b"%b%b\n" % (comma, dumps(event))
            comma = b","

    yield b'{"traceEvents":[\n'
    yield from spread(lines, log, traces, mask)
    yield b'],"displayTimeUnit":"ms","otherData":%s}\n' % dumps({"origin_micros": origin})


def _events(log: Log, run: Run, origin: int, mask: BulkMask) -> Iterator[dict[str, Any]]:
    title = masked_question(run, mask) or mask(run.root.name)
    yield {"ph": "M", "name": "process_name", "args": {"name": f"{title} ({short_id(run.trace)})"}}
    spans = sorted(run.spans, key=attrgetter("start", "depth"))
    lines = masked_lines(log, run, spans, mask)
    for span, line, track in zip(spans, lines, _tracks(run, spans), strict=True):
        yield {
            "ph": "X",
            "name": line["name"],
            "cat": span.kind,
            "ts": span.start - origin,
            "dur": run.end_of(span) - span.start,
            "tid": track,
            "args": {key: _short(item) for key, item in line.items() if key not in _DRAWN},
        }
        for record, shown in zip(span.logs or (), line.get("logs", ()), strict=True):
            args = {key: _short(item) for key, item in shown.items() if key != "time"}
            at = {"ts": record.time - origin, "tid": track}
            yield {"ph": "i", "name": shown["level"], "cat": "log", **at, "args": args}


def _short(value: Any) -> Any:
    text = value if type(value) is str else dumps(value).decode()
    return value if len(text) <= VALUE_LENGTH else f"{text[:VALUE_LENGTH]}…"


def _tracks(run: Run, spans: list[Span]) -> Iterator[int]:
    """Slices on a track must nest, so a span that overlaps a sibling moves to a free one."""
    track_of: dict[str, int] = {}
    busy_until: dict[str, int] = {}  # by parent: the end of its last child on its own track
    in_use: list[tuple[int, int]] = []  # a heap of when each track falls free
    tracks = 0
    for span in spans:
        parent, end = run.parent(span), run.end_of(span)
        if (
            parent is not None
            and parent.id in track_of
            and busy_until.get(parent.id, 0) <= span.start
            and end <= run.end_of(parent)
        ):
            track, busy_until[parent.id] = track_of[parent.id], end
        else:
            if in_use and in_use[0][0] <= span.start:
                track = heappop(in_use)[1]
            else:
                track = tracks = tracks + 1
            heappush(in_use, (end, track))
        track_of[span.id] = track
        yield track
