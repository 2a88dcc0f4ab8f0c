"""Masked copies of spans and runs: what every export and report starts from."""

import copy
from collections.abc import Callable
from functools import cache
from itertools import compress
from operator import attrgetter
from typing import Any, Protocol

import msgspec

from tracetui.spans.model.input_preview import what_was_asked
from tracetui.spans.model.run import Run
from tracetui.spans.model.serialize import decoded_line
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import FIELDS, LogRecord, Span

SpanFields = dict[str, Any]
"""A one-line span."""
Mask = Callable[[Any], Any]
"""Gives a masked copy of a JSON value."""

# An id may look like a card number or a key, and must stay as it is.
_KEPT = frozenset(field.key for field in FIELDS if not (field.is_text or field.is_payload))
_TEXTS = [field.attribute for field in FIELDS if field.is_text]
_texts_of = attrgetter(*_TEXTS)


class BulkMask(Protocol):
    """A `Mask` for whole logs. `JsonMasker` says what each member means."""

    def __call__(self, value: Any) -> Any: ...

    def may_change(self, values: list[Any]) -> bool: ...

    @property
    def known_secrets(self) -> tuple[str, ...]: ...

    @property
    def runs_user_code(self) -> bool: ...


def plain_line(span: Span) -> SpanFields:
    """With the input last. Payloads share items with other spans', so a mask can remember them."""
    line = decoded_line(span)
    if "input" in line:
        line["input"] = line.pop("input")
    return line


def masked(line: SpanFields, mask: Mask) -> SpanFields:
    """The fields are masked together, since an error may quote a secret that the input names."""
    keys = [key for key in line if key not in _KEPT]
    items = mask([None, *map(line.get, keys)])  # a text in front would make it a command line
    if type(items) is not list:  # one of them is nested too deeply
        items = [None, *[mask(line[key]) for key in keys]]
    return line | dict(zip(keys, items[1:], strict=True))


def masked_question(run: Run, mask: Mask) -> str:
    """What the run was asked. Out of its context, or cut short, a secret would not be known."""
    given = run.root.input
    hidden = mask(given)
    return str(mask(run.summary.asked)) if hidden == given else what_was_asked(hidden)


def masked_run(run: Run, mask: Mask) -> Run:
    """A copy of `run` for a report. Payloads are masked as they are decoded, not before."""
    copied = copy.copy(run)
    masked_values = cache(lambda values: _MaskedValues(values, mask))
    copied.by_id = {
        span.id: _masked_span(span, masked_values(span.values), mask) for span in run.by_id.values()
    }
    for span in copied.by_id.values():
        span.children = [copied.by_id[child.id] for child in span.children]
    copied.tops = {top: copied.by_id[top] for top in run.tops}
    copied.asked = masked_question(run, mask)
    copied.touch(reshaped=True)
    return copied


def _masked_span(span: Span, values: Values, mask: Mask) -> Span:
    if span.error:
        mask(span.input)  # it may name a secret that the error quotes
    found = _texts_of(span)
    texts = dict(compress(zip(_TEXTS, found, strict=True), found))
    records = [_masked_record(record, mask) for record in texts.pop("logs", ())]
    fields = {name: mask(text) for name, text in texts.items()} | {"logs": records or None}
    # A secret may lie across tokens, so each part's text goes whole into its last token.
    last_tokens = {token.part: token for token in span.tokens}.values()
    tokens = [last._replace(text=mask(span.streamed_part(last.part))) for last in last_tokens]
    tokens.sort(key=lambda token: token.time)
    return msgspec.structs.replace(span, values=values, tokens=tokens, **fields)


def _masked_record(record: LogRecord, mask: Mask) -> LogRecord:
    logger, text, traceback = map(mask, (record.logger, record.text, record.traceback))
    return msgspec.structs.replace(record, logger=logger, text=text, traceback=traceback)


class _MaskedValues(Values):
    is_masked = True

    def __init__(self, values: Values, mask: Mask) -> None:
        super().__init__()
        self._values, self._mask = values, mask

    def decode(self, raw: msgspec.Raw) -> Any:
        return self._mask(self._values.decode(raw))
