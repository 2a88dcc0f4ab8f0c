"""The few fields of a line that the index needs. The payloads are skipped, not decoded."""

import contextlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from tracetui.spans.lines import read_line
from tracetui.spans.span import Event, Kind, Record, Status, Usage, Writer

OTLP_LINE = b'{"resourceSpans"'
"""How a line begins that is not worth trying as one of ours."""

_Time = (
    Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    | Annotated[float, msgspec.Meta(ge=0, le=1e19)]
    | datetime
)


class Thread(msgspec.Struct, gc=False):
    thread_id: Any = None


class Head(msgspec.Struct, gc=False):
    """As `Record`, but `start` and `end` are in whatever unit the line has them."""

    v: Literal[1] | None = None
    event: Event | None = None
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


decode_head = msgspec.json.Decoder(Head).decode


def heads_with_care(line: bytes) -> Sequence[Head]:
    """The heads on a line that `decode_head` could not read. Raises as `read_line` does."""
    if line.startswith(OTLP_LINE):
        from tracetui.spans.formats.otlp_heads import read_heads  # a clean log never needs it

        with contextlib.suppress(ValueError, RecursionError):
            return read_heads(line)
    return heads_of(read_line(line))


def heads_of(records: Iterable[Record]) -> list[Head]:
    return [
        Head(
            *(r.v, r.event, r.trace, r.id, r.parent, r.name, r.kind, r.start, r.end, r.status),
            *(r.usage, r.error, r.cached, (r.meta and Thread(r.meta.get("thread_id"))) or None),
            *(r.asked, r.writer),
        )
        for r in records
    ]
