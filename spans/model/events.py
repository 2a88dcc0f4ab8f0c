"""Which keys a line must have, and which only an event may have."""

from tracetui.spans.model.span import FIELDS, EventKind, Record

_SPAN_KEYS = {field.key for field in FIELDS} | {"event", "v", "asked", "writer"}
EVENT_ONLY = [key for key in Record.__struct_encode_fields__ if key not in _SPAN_KEYS]
"""On a one-line span, these keys are the user's own, and go to `meta`."""

REQUIRED_KEYS: dict[EventKind | None, tuple[str, ...]] = {
    None: ("name", "start"),
    "start": ("name", "start", "trace", "id"),
    "update": ("trace", "id"),
    "token": ("trace", "id", "time"),
    "log": ("trace", "id", "time", "level"),
    "end": ("trace", "id", "end"),
    "value": ("trace", "ref"),
    "loss": ("trace", "id"),
}
