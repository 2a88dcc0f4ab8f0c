"""Phoenix's spans: from its REST API, its JSON-lines download, or the rows of its dataframe."""

from collections.abc import Iterator
from typing import Any

from tracetui.spans.genai.coerce import (
    Object,
    as_object,
    filled,
    first,
    objects,
    take_under,
    unwrap,
)
from tracetui.spans.importers import otel_console
from tracetui.spans.importers.frames import rows_of
from tracetui.spans.importers.normalize.draft import Draft

# Phoenix stores these as objects, where the instrumentation sent JSON text.
_WHOLE = (
    *("metadata", "input.value", "output.value", "parameters", "json_schema", "arguments"),
    *("variables", ".messages", "system_instructions", "tool.definitions", "call.result"),
)


def read(document: Object) -> list[Draft] | None:
    if _is_span(document):
        return [_read_span(document)]
    rows = rows_of(document, "context.span_id") or objects(first(document, "data", "spans"))
    return [_read_span(row) for row in rows] if any(map(_is_span, rows)) else None


def _is_span(fields: Object) -> bool:
    has_id = isinstance(fields.get("context.span_id"), str) or "span_id" in fields
    has_id = has_id or "span_id" in as_object(fields.get("context"))
    return has_id and "start_time" in fields and ("span_kind" in fields or "status_code" in fields)


def _read_span(row: Object) -> Draft:
    # An empty cell of a dataframe may be NaN, which is read as text.
    span = {key: value for key, value in filled(row).items() if value not in ("NaN", "NaT")}
    ids = {key: span.pop(key) for key in ("trace_id", "span_id") if key in span}
    span["context"] = ids | as_object(span.get("context")) | take_under(span, "context.")
    span["events"] = unwrap(span.get("events"))
    nested = as_object(span.get("attributes")) | take_under(span, "attributes.")
    attributes = dict(_flatten(nested, ""))
    if (kind := span.pop("span_kind", "UNKNOWN")) != "UNKNOWN":
        attributes.setdefault("openinference.span.kind", kind)
    return otel_console.read_span(span, attributes)


def _flatten(fields: Object, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        key = prefix + name
        if key.endswith(_WHOLE) and key != "langfuse.observation.metadata":
            yield key, value
        elif isinstance(value, dict):
            yield from _flatten(value, f"{key}.")
        elif objects(value):
            yield from _flatten({str(at): item for at, item in enumerate(value)}, f"{key}.")
        elif value is not None:
            yield key, value
