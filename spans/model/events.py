"""Which keys a line must have, and which only an event may have."""

from typing import assert_never

from tracetui.spans.model.span import FIELDS, EventKind, Record

_SPAN_KEYS = {field.key for field in FIELDS} | {"event", "v", "asked", "writer"}
EVENT_ONLY = [key for key in Record.__struct_encode_fields__ if key not in _SPAN_KEYS]
"""On a one-line span, these keys are the user's own, and go to `meta`."""


def required_keys(event: EventKind | None) -> tuple[str, ...]:
    match event:
        case None:
            return "name", "start"
        case "start":
            return "name", "start", "trace", "id"
        case "update" | "loss":
            return "trace", "id"
        case "token":
            return "trace", "id", "time"
        case "log":
            return "trace", "id", "time", "level"
        case "end":
            return "trace", "id", "end"
        case "value":
            return "trace", "ref"
        case _:
            assert_never(event)


def has_event_keys(line: Record) -> object:
    """True if it has any of `EVENT_ONLY`. Spelled out, as a loop makes reading a tenth slower."""
    of_a_token_or_log = line.time or line.text or line.part or line.level or line.logger
    of_a_loss = line.unwritten or line.ended
    return (
        of_a_token_or_log or of_a_loss or line.ref or line.value or line.join or line.value_events
    )
