"""A run's summary from the heads of its OTLP lines, for when its tally is not sure.

Most real traces are such: a model's span holds an HTTP request, or a wrapper repeats its tokens.
"""

import contextlib
from functools import lru_cache

from tracetui.spans.log.index import Index
from tracetui.spans.log.index.headers import OTLP_LINE, LineHeader, headers_of_any_line
from tracetui.spans.log.run_builder import RunBuilder
from tracetui.spans.model.run import Summary
from tracetui.spans.model.span import Record
from tracetui.spans.model.timestamps import to_micros


def recount(index: Index, trace: str) -> Summary | None:
    """None if it takes the whole run, payloads and all."""
    builder, asked = RunBuilder(trace), {}
    for line in index.lines_of(trace):
        if not line.startswith(OTLP_LINE):
            return None
        for header in _headers_by_run(line).get(trace, ()):
            if header.status == "interrupted" or not header.id:
                return None
            if not header.parent:
                asked[header.id] = header.asked
            builder.add(_as_record(header))
    builder.settle(whole=True)
    run = builder.run
    if not asked or asked.get(run.root.id) is None:
        return None
    run.asked = asked[run.root.id]
    return run.summary


# A batch holds many runs, and each is summed up in its turn.
@lru_cache(maxsize=4)
def _headers_by_run(line: bytes) -> dict[str | None, list[LineHeader]]:
    found: dict[str | None, list[LineHeader]] = {}
    with contextlib.suppress(ValueError):  # the index reports it
        for header in headers_of_any_line(line):
            found.setdefault(header.trace, []).append(header)
    return found


def _as_record(header: LineHeader) -> Record:
    return Record(
        trace=header.trace,
        id=header.id,
        parent=header.parent,
        name=header.name,
        kind=header.kind,
        start=to_micros(header.start),
        end=None if header.end is None else to_micros(header.end),
        status=header.status,
        error=header.error,
        usage=header.usage,
        cached=header.cached,
        meta={"thread_id": header.meta.thread_id} if header.meta else None,
    )
