"""The few fields of a line that the index needs. The payloads are skipped, not decoded."""

from datetime import datetime
from io import BytesIO
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import stringzilla

from tracetui.spans.model.input_preview import what_was_asked
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import (
    ABSENT,
    EventKind,
    Kind,
    Record,
    Status,
    TestOutcome,
    Version,
    Writer,
)
from tracetui.spans.model.timestamps import to_micros, unmistakable
from tracetui.spans.model.usage import Usage

OTLP_LINE = b'{"resourceSpans"'
"""How a line begins that is not worth trying as one of ours."""

_Time = (
    Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    | Annotated[float, msgspec.Meta(ge=0, le=1e19)]
    | datetime
)


class HeaderMeta(msgspec.Struct, gc=False):
    thread_id: Any = None
    response_model: Any = None
    test: Any = None


class BareHeader(msgspec.Struct, omit_defaults=True, gc=False):
    """What tells a good line from a bad one, and which span it is of.

    As in `Record`, but `start` and `end` are in whatever unit the line has them.
    """

    v: Version | None = None
    event: EventKind | None = None
    trace: str | None = None
    id: str | None = None
    parent: str | None = None
    name: str | None = None
    kind: Kind | None = None
    start: _Time | None = None
    end: _Time | None = None


class LineHeader(BareHeader, gc=False):
    status: Status | None = None
    usage: Usage | None = None
    error: str | None = None
    cached: bool | None = None
    meta: HeaderMeta | None = None
    asked: str | None = None
    writer: Writer | None = None
    incomplete: bool | None = None
    attempt: int | None = None
    model: str | None = None
    provider: str | None = None
    service_tier: str | None = None
    response_id: str | None = None
    cost: float | None = None
    raw_params: msgspec.Raw = msgspec.field(default=ABSENT, name="params")
    value_events: int | None = None
    ref: str | None = None
    test_outcome: TestOutcome | None = None
    thread_id: None = None
    """A line that has one outside `meta` is refused, and so gets mended. This field stays last."""


_decoder = msgspec.json.Decoder(LineHeader)
decode_header = _decoder.decode
_OF_A_RECORD = [name for name in LineHeader.__struct_fields__ if hasattr(Record, name)]
_values_of = attrgetter(*_OF_A_RECORD)


def decode_headers(data: bytes, lines: int) -> list[LineHeader]:
    """One for each of the `lines` in `data`. Raises as `decode_header`."""
    # Copying no line out is a tenth quicker, but takes objects however they fall on the lines.
    all_begin_an_object = stringzilla.count(data, b"}\n{") == lines - 1
    if all_begin_an_object and len(headers := _decoder.decode_lines(data)) == lines:
        return headers
    return list(map(decode_header, BytesIO(data)))


def header_of(record: Record) -> LineHeader:
    header = LineHeader(*_values_of(record))
    header.start, header.end = unmistakable(record.start), unmistakable(record.end)
    header.meta = (
        HeaderMeta(*map(record.meta.get, HeaderMeta.__struct_fields__)) if record.meta else None
    )
    is_root = not record.parent and record.event in (None, "start")
    if is_root and record.asked is None:  # or its whole line would be imported again for this
        header.asked = what_was_asked(Values.NONE.decode(record.raw_input))
    return header


def record_of(header: LineHeader) -> Record:
    """A record with no payloads."""
    record = Record(**dict(zip(_OF_A_RECORD, _values_of(header), strict=True)))
    record.start = to_micros(header.start)
    record.end = None if header.end is None else to_micros(header.end)
    record.meta = msgspec.structs.asdict(header.meta) if header.meta else None
    return record
