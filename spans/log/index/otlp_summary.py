"""A run's summary from the heads of its OTLP lines, for when its tally is not sure.

Most real traces are such: a model's span holds an HTTP request, or a wrapper repeats its tokens.
"""

import contextlib
from functools import lru_cache

from tracetui.spans.log.index import Index
from tracetui.spans.log.index.headers import OTLP_LINE, Head, heads_with_care
from tracetui.spans.log.run_builder import Builder
from tracetui.spans.model.run import Summary
from tracetui.spans.model.span import Record
from tracetui.spans.model.timestamps import to_micros


def recount(index: Index, trace: str) -> Summary | None:
    """None if it takes the whole run, payloads and all."""
    builder, asked = Builder(trace), {}
    for line in index.lines_of(trace):
        if not line.startswith(OTLP_LINE):
            return None
        for head in _heads_by_run(line).get(trace, ()):
            if head.status == "interrupted" or not head.id:
                return None
            if not head.parent:
                asked[head.id] = head.asked
            builder.add(_as_record(head))
    builder.settle(whole=True)
    run = builder.run
    if not asked or asked.get(run.root.id) is None:
        return None
    run.asked = asked[run.root.id]
    return run.summary


# A batch holds many runs, and each is summed up in its turn.
@lru_cache(maxsize=4)
def _heads_by_run(line: bytes) -> dict[str | None, list[Head]]:
    found: dict[str | None, list[Head]] = {}
    with contextlib.suppress(ValueError):  # the index reports it
        for head in heads_with_care(line):
            found.setdefault(head.trace, []).append(head)
    return found


def _as_record(head: Head) -> Record:
    return Record(
        head.trace,
        head.id,
        head.parent,
        head.name,
        head.kind,
        to_micros(head.start),
        None if head.end is None else to_micros(head.end),
        head.status,
        head.error,
        usage=head.usage,
        cached=head.cached,
        meta={"thread_id": head.meta.thread_id} if head.meta else None,
    )
