"""Runs as a Chrome trace, for Perfetto: a process for each run, and as few tracks as fit it."""

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from typing import Any

from tracetui.spans.exporters.masked_span import Mask, masked, masked_question, plain_line
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

VALUE_LENGTH = 2000
"""Characters kept of each value. A timeline is no place to read a prompt."""

_DRAWN = ("trace", "parent", "name", "kind", "start", "end", "logs")


def as_chrome(runs: Iterable[Run], mask: Mask) -> Iterator[bytes]:
    """Times count from the first run's start: the viewers keep them as floats."""
    yield b'{"traceEvents":[\n'
    origin, comma = None, b""
    for process, run in enumerate(runs, 1):
        origin = run.roots[0].start if origin is None else origin
        for event in _events(run, origin, mask):
            yield comma + dumps(event | {"pid": process}) + b"\n"
            comma = b","
    yield b'],"displayTimeUnit":"ms","otherData":%s}\n' % dumps({"origin_micros": origin})


def _events(run: Run, origin: int, mask: Mask) -> Iterator[dict[str, Any]]:
    title = masked_question(run, mask) or mask(run.root.name)
    yield {"ph": "M", "name": "process_name", "args": {"name": f"{title} ({short_id(run.trace)})"}}
    for span, track in _tracks(run):
        line = masked(plain_line(span), mask)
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
    text = value if isinstance(value, str) else dumps(value).decode()
    return value if len(text) <= VALUE_LENGTH else f"{text[:VALUE_LENGTH]}…"


def _tracks(run: Run) -> Iterator[tuple[Span, int]]:
    """Slices on a track must nest, so a span that overlaps a sibling moves to a free one."""
    track_of: dict[str, int] = {}
    busy_until: dict[str, int] = {}  # by parent: the end of its last child on its own track
    in_use: list[tuple[int, int]] = []  # a heap of when each track falls free
    tracks = 0
    for span in sorted(run.spans, key=lambda span: (span.start, span.depth)):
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
        yield span, track
