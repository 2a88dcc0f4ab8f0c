"""What the formats of OpenTelemetry spans share: ids, exceptions, and attributes to interpret."""

import base64
import contextlib
import re
from bisect import insort
from operator import attrgetter
from typing import Any

from tracetui.spans.genai.coerce import MISFIT, Object, as_count, as_text, filled, first, take
from tracetui.spans.importers import semconv
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import SpanEvent
from tracetui.spans.model.span import LogRecord

_HTTP_STATUS = ("http.response.status_code", "http.status_code")
_NO_FAILURE = (None, 0, 1, "0", "1", "OK", "STATUS_CODE_OK")
LOG_KEYS = {"level": "level", "logger": "logger", "text": "message"}
LOG_KEYS |= {"traceback": "exception.stacktrace"}
"""By field of a log record, its attribute on a span event."""

_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]{16}|[0-9a-fA-F]{32})")


def as_id(value: Any) -> str | None:
    """In lower-case hex if it was hex or base64. Zeros are no id."""
    text = value if type(value) is str and value else as_text(value)
    if text is None:
        return None
    if match := _HEX.fullmatch(text):
        text = match[1].lower()
    elif len(text) in (12, 24) and text.endswith("="):
        with contextlib.suppress(ValueError):
            text = base64.b64decode(text, b"-_", validate=False).hex()
    return text if len(text) < 16 or text.strip("0") else None


def read_status(draft: Draft, code: Any, message: Any) -> None:
    draft.error = as_text(message)
    if code not in _NO_FAILURE:
        draft.read_status("error" if code in (2, "2") else code)


def span_kind(value: Any) -> Object:
    """For `meta`: `server`, `client` and the like. Most spans are internal, which says nothing."""
    names = {"2": "server", "3": "client", "4": "producer", "5": "consumer"}
    name = names.get(str(value)) or re.split(r"[._]", str(value))[-1].lower()
    return {"span.kind": name} if name in names.values() else {}


def interpret(draft: Draft, attributes: Object, events: list[SpanEvent], rest: Object) -> Draft:
    """Fill in `draft` from its attributes and events. What is left, and `rest`, go to `meta`."""
    left, unread = dict(attributes), list(events)
    try:
        if semconv.read(draft, left, unread):
            return draft
    except MISFIT as error:
        left, unread = attributes, list(events)
        draft.meta["unreadable"] = f"{type(error).__name__}: {error}"
    _read_error(draft, left, unread)
    if draft.kind == "function" and rest.get("span.kind") == "client":
        _read_request(draft, left)
    draft.add_meta(left)
    kept = [_described(event) for event in unread if not _read_log_record(draft, event)]
    draft.add_meta(rest | {"events": kept})
    return draft


def _read_request(draft: Draft, attributes: Object) -> None:
    if first(attributes, "http.request.method", "http.method"):
        draft.kind, draft.http_status = "request", as_count(first(attributes, *_HTTP_STATUS))


def _read_log_record(draft: Draft, event: SpanEvent) -> bool:
    """False if the event is no log record, or says more than one can hold."""
    said = event.attributes
    if event.time is None or "level" not in said or not said.keys() <= set(LOG_KEYS.values()):
        return False
    fields = {name: as_text(said.get(key)) for name, key in LOG_KEYS.items()}
    if event.name != "log":  # Jaeger's clients and Rust's name an event by its message
        fields["text"] = ": ".join(filter(None, [event.name, fields["text"]]))
    level = str(fields.pop("level")).lower()
    draft.logs = draft.logs or []
    insort(draft.logs, LogRecord(event.time, level, **fields), key=attrgetter("time"))
    return True


def _described(event: SpanEvent) -> Object:
    return filled({"name": event.name, "time": event.time, "attributes": event.attributes})


def _read_error(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    if thrown := [event for event in events if event.name == "exception"]:
        events.remove(thrown[-1])
        _read_exception(draft, dict(thrown[-1].attributes))
    elif draft.failed and not draft.error:
        status = first(attributes, *_HTTP_STATUS)
        named = as_text(first(attributes, "error.message", "error.type"))
        draft.error = f"HTTP {status}" if status else named


def _read_exception(draft: Draft, fields: Object) -> None:
    kind, message = as_text(take(fields, "exception.type")), take(fields, "exception.message")
    said = ": ".join(filter(None, [kind and kind.rpartition(".")[2], as_text(message)]))
    draft.traceback = as_text(take(fields, "exception.stacktrace"))
    if said and draft.error and not (message and str(message) in draft.error):
        draft.meta["status_message"] = draft.error
    draft.error = said or draft.error
    if str(fields.get("exception.escaped")).lower() == "false":
        del fields["exception.escaped"]
    draft.add_meta(fields)
