"""A run as a log of its own."""

from collections.abc import Iterator

from tracetui.spans.exporters.masked_span import Mask, masked, plain_line
from tracetui.spans.log import Log
from tracetui.spans.log.parse import PADDING
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.run import Run


def as_log(log: Log, run: Run, mask: Mask) -> Iterator[bytes]:
    """The tracer's own lines, which share values and can be replayed, unless any needs masking.

    Other runs become one-line spans.
    """
    if run.writer is not None and _needs_no_mask(run, mask):
        yield from (line.strip(PADDING) + b"\n" for line in log.index.lines_of(run.trace))
    else:
        for span in run.spans:
            yield dumps(masked(plain_line(span), mask)) + b"\n"


def _needs_no_mask(run: Run, mask: Mask) -> bool:
    lines = (plain_line(span) | {"streamed": span.streamed} for span in run.spans)
    return mask(run.asked) == run.asked and all(masked(line, mask) == line for line in lines)
