"""A run's summary from the headers of its OTLP lines, for when its entry is not exact.

Most real traces are such: a model's span holds an HTTP request, or a wrapper repeats its tokens.
"""

import contextlib
from functools import lru_cache

from tracetui.spans.log.index import Index
from tracetui.spans.log.index.headers import OTLP_LINE, LineHeader, record_of
from tracetui.spans.log.index.shard import headers_on
from tracetui.spans.log.run_builder import RunBuilder
from tracetui.spans.model.model_calls import SCOPE_KEYS
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import CALL_KINDS


def outline(index: Index, trace: str) -> Run | None:
    """The run without its payloads. None if those may change its summary."""
    if index.shard.resolver.is_needed:
        return None
    builder, asked = RunBuilder(trace), {}
    for line in index.lines_of(trace):
        if not line.startswith(OTLP_LINE):
            return None
        for header in _headers_by_run(line, index.shard.prices).get(trace, ()):
            if _needs_payloads(header):
                return None
            asked[header.id] = None if header.parent else header.asked
            record = record_of(header)
            if record.kind in CALL_KINDS:  # its scope is unknown, so it may differ from any other
                record.meta = (record.meta or {}) | dict.fromkeys(SCOPE_KEYS, record.id)
            builder.add(record)
    builder.settle(whole=True)
    run = builder.run
    run.asked = asked.get(run.root.id)
    # Which calls are one, and which functions are a graph's steps, only the full spans tell.
    return None if any((run.asked is None, run.calls.repeats, run.calls.unbilled)) else run


def _needs_payloads(header: LineHeader) -> bool:
    """A call with an id and no tokens may be the repeat of one whose header has no id."""
    may_repeat = bool(header.response_id) and not header.usage
    return header.status == "interrupted" or not header.id or may_repeat


# A batch holds many runs, and each is summed up in its turn.
@lru_cache(maxsize=4)
def _headers_by_run(line: bytes, prices: bool) -> dict[str | None, list[LineHeader]]:
    found: dict[str | None, list[LineHeader]] = {}
    with contextlib.suppress(ValueError):  # the index reports it
        for header in headers_on(line, set(), prices=prices):
            found.setdefault(header.trace, []).append(header)
    return found
