"""A span as one line of JSON: what `show --json` prints, and every command reads."""

from typing import Any

from msgspec import Raw, defstruct, to_builtins
from msgspec.structs import astuple

from tracetui.spans.model.json_codec import raw
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import ABSENT, FIELDS, PAYLOADS, Span, Trait
from tracetui.spans.model.timestamps import LEAST_MICROS, unmistakable

_TIMES = [field.key for field in FIELDS if Trait.TIME in field.traits]
# A null parent or end says something, so it is printed.
_UNSET = [... if f.key in ("parent", "end") else ABSENT if f.is_payload else None for f in FIELDS]
_Line = defstruct(
    "_Line",
    [(field.key, Any, unset) for field, unset in zip(FIELDS, _UNSET, strict=True)],
    omit_defaults=True,
    gc=False,
)


def as_line(span: Span) -> dict[str, Any]:
    """The span's fields, ready for `json_codec.dumps`, with shared values filled in."""
    line = _fields(span)
    if span.values is not Values.NONE:
        line |= {key: raw(span.values.decode(line[key])) for key in PAYLOADS if key in line}
    return _with_partial_output(line, span)


def decoded_line(span: Span) -> dict[str, Any]:
    """As `as_line`, with the payloads decoded. They may share their parts with other spans'."""
    line, decode = _fields(span), span.values.decode
    for key in PAYLOADS:
        if key in line:
            line[key] = decode(line[key])
    return _with_partial_output(line, span)


def _fields(span: Span) -> dict[str, Any]:
    fields = _Line(*astuple(span)[: len(FIELDS)])  # it begins with FIELDS
    line: dict[str, Any] = to_builtins(fields, builtin_types=(Raw,))
    if span.start < LEAST_MICROS:
        _spell_out_times(line)
    return line


def _with_partial_output(line: dict[str, Any], span: Span) -> dict[str, Any]:
    if span.tokens and (partial := span.partial_output):
        line["output"] = partial
    return line


def _spell_out_times(line: dict[str, Any]) -> None:
    for key in line.keys() & _TIMES:
        line[key] = unmistakable(line[key])
    for record in line.get("logs", ()):
        record["time"] = unmistakable(record["time"])
