"""A record from a JSON object that is not quite one: what fits is converted, the rest kept."""

from collections.abc import Callable
from typing import Any, get_args, get_type_hints

import msgspec

from tracetui.spans.model.json_codec import dumps, raw
from tracetui.spans.model.span import FIELDS, FORMAT_VERSION, KINDS, STATUSES, EventKind, Record
from tracetui.spans.model.timestamps import to_micros
from tracetui.spans.model.usage import Usage

_TYPES = get_type_hints(Record)
_ATTRIBUTES = dict(zip(Record.__struct_encode_fields__, Record.__struct_fields__, strict=True))
_SPAN_KEYS = {field.key for field in FIELDS} | {"event", "v", "asked", "writer"}
EVENT_ONLY = _ATTRIBUTES.keys() - _SPAN_KEYS
"""On a one-line span, these keys are the user's own, and go to `meta`."""
_KINDS: dict[str, str] = dict(zip(KINDS, KINDS, strict=True)) | {"llm": "model", "agent": "graph"}
_STATUSES: dict[str, str] = dict(zip(STATUSES, STATUSES, strict=True)) | {
    "success": "ok",
    "failed": "error",
    "failure": "error",
    "timeout": "error",
    "canceled": "cancelled",
    "pending": "running",
}


def lacks(record: Record) -> str | None:
    """The first required field that `record` does not have."""
    event = record.event
    if event is None or event == "start":
        if record.name is None or record.start is None:
            return "name" if record.name is None else "start"
        if event is None:
            return None
    if not record.trace:
        return "trace"
    if event == "value":
        return "ref" if not record.ref else None if record.value or record.join else "value"
    if not record.id:
        return "id"
    if event == "token" and (record.time is None or record.text is None):
        return "time" if record.time is None else "text"
    return "end" if event == "end" and record.end is None else None


def mend(document: dict[str, Any]) -> Record:
    """Raises `ValueError` if `document` cannot be read without guessing."""
    version, event = document.get("v"), document.get("event")
    if type(version) is int and version > FORMAT_VERSION:
        raise ValueError(f"written in log format {version}: upgrade tracetui to read it")
    if event is not None and event not in get_args(EventKind) and "name" not in document:
        raise ValueError(f"unknown event {str(event)[:40]!r}")
    fields: dict[str, Any] = {}
    spare = {}
    known = _ATTRIBUTES if event in get_args(EventKind) else _SPAN_KEYS
    for key, value in document.items():
        if key not in known:
            spare[key] = value
        elif _TYPES[_ATTRIBUTES[key]] is msgspec.Raw:
            fields[_ATTRIBUTES[key]] = raw(value)
        elif value is None or value == "":
            fields[key] = value if key in ("name", "text") else None
        elif key in ("start", "end"):
            try:
                fields[key] = to_micros(value)
            except ValueError as error:
                raise ValueError(f'"{key}": {error}') from None
        else:
            try:
                fields[key] = _convert(key, value)
            except (ValueError, TypeError, KeyError, AttributeError):
                spare[key] = value
    if fields.get("usage") and msgspec.to_builtins(fields["usage"]) != document["usage"]:
        spare["usage"] = document["usage"]  # a provider's own, which may say more
    record = Record(**fields)
    if spare:
        record.meta = spare | (record.meta or {})
    if missing := lacks(record):
        raise ValueError(f'not a span: it has no "{missing}"')
    return record


def _convert(key: str, value: Any) -> Any:
    if key in _CONVERTERS:
        return _CONVERTERS[key](value)
    if _TYPES[key] == str | None:
        return value if isinstance(value, str) else dumps(value).decode()
    return msgspec.convert(value, _TYPES[key], strict=False)


def _usage(counts: object) -> Usage:
    from tracetui.spans.genai.usage import usage_of  # the formats mend our own exports

    if not isinstance(counts, dict) or (usage := usage_of(counts)) is None:
        raise ValueError
    return usage


def _error(value: Any) -> str | None:
    if not value:
        return None
    return value if isinstance(value, str) else dumps(value).decode()


def _names(value: Any) -> list[str]:
    return msgspec.convert([value] if isinstance(value, str) else value, list[str])


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "kind": lambda value: _KINDS[value.strip().lower()],
    "status": lambda value: _STATUSES[value.strip().lower()],
    "usage": _usage,
    "error": _error,
    "wrote": _names,
    "dropped": _names,
    "next": _names,
    "first_token": to_micros,
    "time": to_micros,
}
