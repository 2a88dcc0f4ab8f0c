"""What the formats of OpenTelemetry spans share: ids, exceptions, and attributes to interpret."""

import base64
import contextlib
import re
from typing import Any

from tracetui.spans.genai.coerce import MISFIT, Object, as_text, filled, first, take
from tracetui.spans.importers import semconv
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import SpanEvent

_NO_FAILURE = (None, 0, 1, "0", "1", "OK", "STATUS_CODE_OK")
_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]{16}|[0-9a-fA-F]{32})")


def as_id(value: Any) -> str | None:
    """In lower-case hex if it was hex or base64. Zeros are no id."""
    text = as_text(value)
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
    if thrown := [event for event in unread if event.name == "exception"]:
        unread.remove(thrown[-1])
        _read_exception(draft, dict(thrown[-1].attributes))
    elif draft.failed and not draft.error:
        status = first(left, "http.response.status_code", "http.status_code")
        named = as_text(first(left, "error.message", "error.type"))
        draft.error = f"HTTP {status}" if status else named
    draft.add_meta(left)
    kept = [filled({"name": e.name, "time": e.time, "attributes": e.attributes}) for e in unread]
    draft.add_meta(rest | {"events": kept})
    return draft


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
