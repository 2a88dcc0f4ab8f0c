"""Spans as plain, masked values: what every export starts from."""

from collections.abc import Callable
from typing import Any

import msgspec

from tracetui.spans.model.input_preview import what_was_asked
from tracetui.spans.model.json_codec import loads
from tracetui.spans.model.run import Run
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import ABSENT, Span
from tracetui.spans.model.timestamps import unmistakable

SpanFields = dict[str, Any]
"""A one-line span."""
Mask = Callable[[Any], Any]
"""Gives a masked copy of a JSON value."""

# An id may look like a card number or a key, and must stay as it is.
_KEPT = frozenset(["trace", "id", "parent", "kind", "status", "usage"])
_TIMES = ("start", "end", "first_token")


def plain_line(span: Span) -> SpanFields:
    """The span's input still shares its items with other spans', so a mask can remember them."""
    line = as_line(msgspec.structs.replace(span, raw_input=ABSENT))
    line = {key: loads(item) if type(item) is msgspec.Raw else item for key, item in line.items()}
    line |= {key: unmistakable(line[key]) for key in line.keys() & _TIMES}
    return line | {"input": span.input} if span.raw_input else line


def masked(line: SpanFields, mask: Mask) -> SpanFields:
    return {key: item if key in _KEPT else mask(item) for key, item in line.items()}


def masked_question(run: Run, mask: Mask) -> str:
    """What the run was asked. Out of its context, or cut short, a secret would not be known."""
    given = run.root.input
    hidden = mask(given)
    return str(mask(run.summary.asked)) if hidden == given else what_was_asked(hidden)
