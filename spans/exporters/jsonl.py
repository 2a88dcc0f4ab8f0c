"""Runs as a log of their own."""

from collections.abc import Iterator

from tracetui.spans.exporters.masked_span import BulkMask
from tracetui.spans.exporters.screening import masked_lines, needs_no_mask
from tracetui.spans.exporters.spread import spread
from tracetui.spans.log import Log
from tracetui.spans.log.parse import PADDING
from tracetui.spans.model.json_codec import dumps


def as_log(log: Log, traces: list[str], mask: BulkMask) -> Iterator[bytes]:
    """The tracer's own lines, which share values and can be replayed, unless any needs masking.

    Other runs become one-line spans.
    """

    def lines(trace: str) -> Iterator[bytes]:
        if log.index.entry(trace).has_writer and needs_no_mask(log, trace, mask):
            return (line.strip(PADDING) + b"\n" for line in log.index.lines_of(trace))
        run = log.run(trace)
        return (dumps(line) + b"\n" for line in masked_lines(log, run, run.spans, mask))

    return spread(lines, log, traces, mask)
