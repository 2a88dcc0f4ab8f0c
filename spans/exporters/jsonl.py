"""A run as a log of its own."""

import contextlib
import re
from collections.abc import Iterator
from itertools import chain

from tracetui.spans.exporters.masked_span import Mask, SpanFields, masked, plain_line
from tracetui.spans.log import Log
from tracetui.spans.log.parse import PADDING
from tracetui.spans.model.json_codec import dumps, loads
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_SHOWN = re.compile(rb'\{(?:"v":\d+,)?"event":"(?:start|token|end)"')
"""The lines whose text is all in their span."""
_NO_TEXT = ("v", "event", "time", "ref", "writer")


def as_log(log: Log, run: Run, mask: Mask) -> Iterator[bytes]:
    """The tracer's own lines, which share values and can be replayed, unless any needs masking.

    Other runs become one-line spans.
    """
    if run.writer is not None and needs_no_mask(log, run, mask):
        yield from (line.strip(PADDING) + b"\n" for line in log.index.lines_of(run.trace))
    else:
        for span in run.spans:
            yield dumps(masked(plain_line(span), mask)) + b"\n"


def needs_no_mask(log: Log, run: Run, mask: Mask) -> bool:
    """Spans show a secret that lies across lines; lines, one that was overwritten or never used."""
    lines = log.index.lines_of(run.trace)
    unshown = (line for line in lines if not _SHOWN.match(line) or b'"asked"' in line)
    texts = chain(map(_whole_texts, run.spans), map(_line_texts, unshown))
    return all(masked(each, mask) == each for each in texts)


def _whole_texts(span: Span) -> SpanFields:
    parts = {token.part for token in span.tokens}
    return plain_line(span) | {f"streamed {part}": span.streamed_part(part) for part in parts}


def _line_texts(line: bytes) -> SpanFields:
    line = line.strip(PADDING)
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(fields := loads(line), dict):
            return {key: item for key, item in fields.items() if key not in _NO_TEXT}
    return {"text": line.decode(errors="replace")}
