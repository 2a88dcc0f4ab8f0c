"""A span as one line of JSON: what `show --json` prints, and every command reads."""

from operator import attrgetter
from typing import Any

from tracetui.spans.model.json_codec import raw
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import PAYLOADS, Span

_PLAIN = (
    *("error", "traceback", "model", "usage", "finish", "first_token", "cached", "call_id"),
    *("wrote", "dropped", "next", "step", "attempt", "source", "meta"),
)
_raw_payloads = attrgetter(*[f"raw_{name}" for name in PAYLOADS])


def as_line(span: Span) -> dict[str, Any]:
    """The span's fields, ready for `jsontext.dumps`, with shared values filled in."""
    line: dict[str, Any] = {
        "trace": span.trace,
        "id": span.id,
        "parent": span.parent,
        "name": span.name,
        "kind": span.kind,
        "start": span.start,
        "end": span.end,
        "status": span.status,
    }
    for name, payload in zip(PAYLOADS, _raw_payloads(span), strict=True):
        if payload:
            line[name] = payload if span.values is Values.NONE else raw(span.values.decode(payload))
    if span.tokens and not span.raw_output:  # all that is known of a reply that has not ended
        line["output"] = {"role": "assistant", "content": span.streamed}
    for name in _PLAIN:
        if (value := getattr(span, name)) is not None:
            line[name] = value
    return line
