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
