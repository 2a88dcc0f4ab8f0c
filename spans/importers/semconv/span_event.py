"""What happened at one moment of an OpenTelemetry span."""

from msgspec import Struct

from tracetui.spans.genai.coerce import Object


class SpanEvent(Struct, eq=False):
    name: str
    time: int | None
    attributes: Object
