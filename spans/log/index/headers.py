"""The few fields of a line that the index needs. The payloads are skipped, not decoded."""

import contextlib
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import msgspec

from tracetui.spans.log.parse import read_line
from tracetui.spans.model.span import EventKind, Kind, Record, Status, Version, Writer
from tracetui.spans.model.timestamps import unmistakable
from tracetui.spans.model.usage import Usage

OTLP_LINE = b'{"resourceSpans"'
"""How a line begins that is not worth trying as one of ours."""

_Time = (
    Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    | Annotated[float, msgspec.Meta(ge=0, le=1e19)]
    | datetime
)


class Thread(msgspec.Struct, gc=False):
    thread_id: Any = None


class LineHeader(msgspec.Struct, gc=False):
    """As `Record`, but `start` and `end` are in whatever unit the line has them."""

    v: Version | None = None
    event: EventKind | None = None
    trace: str | None = None
    id: str | None = None
    parent: str | None = None
    name: str | None = None
    kind: Kind | None = None
    start: _Time | None = None
    end: _Time | None = None
    status: Status | None = None
    usage: Usage | None = None
    error: str | None = None
    cached: bool | None = None
    meta: Thread | None = None
    asked: str | None = None
    writer: Writer | None = None
    incomplete: bool | None = None
    thread_id: None = None
    """A line that has one outside `meta` is refused, and so gets mended."""


decode_header = msgspec.json.Decoder(LineHeader).decode


def headers_of_any_line(line: bytes) -> Sequence[LineHeader]:
    """The heads on a line that `decode_head` could not read. Raises as `read_line` does."""
    if line.startswith(OTLP_LINE):
        from tracetui.spans.log.index.otlp_headers import read_headers  # a clean log never needs it

        with contextlib.suppress(ValueError, RecursionError):
            return read_headers(line)  # type: ignore[return-value]
    return list(map(header_of, read_line(line)))


def header_of(record: Record) -> LineHeader:
    return LineHeader(
        v=record.v,
        event=record.event,
        trace=record.trace,
        id=record.id,
        parent=record.parent,
        name=record.name,
        kind=record.kind,
        start=unmistakable(record.start),
        end=unmistakable(record.end),
        status=record.status,
        usage=record.usage,
        error=record.error,
        cached=record.cached,
        meta=Thread(record.meta.get("thread_id")) if record.meta else None,
        asked=record.asked,
        writer=record.writer,
        incomplete=record.incomplete,
    )
