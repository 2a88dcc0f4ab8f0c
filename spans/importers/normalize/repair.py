"""A record from a JSON object that is not quite one: what fits is converted, the rest kept."""

import math
import re
from collections.abc import Callable
from typing import Any, get_args, get_type_hints
from unicodedata import normalize

import msgspec

from tracetui.spans.genai.usage import usage_of
from tracetui.spans.model.events import EVENT_ONLY, REQUIRED_KEYS
from tracetui.spans.model.json_codec import dumps, raw
from tracetui.spans.model.span import (
    FIELDS,
    FORMAT_VERSION,
    KINDS,
    EventKind,
    LogRecord,
    Record,
    Status,
    Trait,
)
from tracetui.spans.model.timestamps import to_micros
from tracetui.spans.model.usage import Usage

_TYPES = get_type_hints(Record)
_ATTRIBUTES = dict(zip(Record.__struct_encode_fields__, Record.__struct_fields__, strict=True))
_KINDS: dict[str, str] = dict(zip(KINDS, KINDS, strict=True)) | {"llm": "model", "agent": "graph"}
_STATUS_WORDS: dict[Status, str] = {
    "ok": "success successful succeeded complete completed done pass passed finished true",
    "error": "err errored fail failed failure exception crash crashed fatal timeout timedout false",
    "running": "pending started inprogress queued active",
    "interrupted": "paused suspended",
    "cancelled": "canceled aborted skipped",
    "unfinished": "",
}
_STATUSES = {word: key for key, words in _STATUS_WORDS.items() for word in [key, *words.split()]}
_NO_STATUS = ("", "unset", "none", "null")


def status_of(word: object) -> Status | None:
    """The status that a word or an HTTP code stands for; None if there is no telling."""
    said = _plain_word(word)
    if re.fullmatch("[2-5][0-9][0-9]", said):
        return "ok" if said < "400" else "error"
    return "ok" if said == "0" else _STATUSES.get(said)


def _plain_word(word: object) -> str:
    """Without case, separators, or the wrappers that OpenTelemetry puts around a status."""
    if isinstance(word, dict):
        word = word.get("code", word.get("status_code", word))
    return re.sub(r"[\s_.-]", "", normalize("NFKC", str(word)).lower()).removeprefix("statuscode")


def mend(document: dict[str, Any]) -> Record:
    """Raises `ValueError` if `document` cannot be read without guessing."""
    foreign_keys = () if _is_event(document) else EVENT_ONLY
    record, spare = Record(), {key: document[key] for key in foreign_keys if key in document}
    for key, value in document.items():
        try:
            if key not in spare:
                setattr(record, _ATTRIBUTES[key], _convert(key, value))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            if key in ("start", "end"):
                raise ValueError(f'"{key}": {error}') from None
            spare[key] = value
    _keep_unread(record, document, spare)
    for key in REQUIRED_KEYS[record.event]:
        if getattr(record, key) is None:
            raise ValueError(f'not a span: it has no "{key}"')
    return record


def _is_event(document: dict[str, Any]) -> bool:
    version, event = document.get("v"), document.get("event")
    if type(version) is int and version > FORMAT_VERSION:
        raise ValueError(f"written in log format {version}: upgrade tracetui to read it")
    is_known = event in get_args(EventKind)
    if not is_known and event is not None and "name" not in document:
        raise ValueError(f"unknown event {str(event)[:40]!r}")
    return is_known


def _keep_unread(record: Record, document: dict[str, Any], spare: dict[str, Any]) -> None:
    if record.usage and msgspec.to_builtins(record.usage) != document["usage"]:
        spare["usage"] = document["usage"]  # a provider's own, which may say more
    if record.status is None and _plain_word(said := document.get("status")) not in _NO_STATUS:
        spare["status"] = said  # it may mean anything, so it is not taken for good news
        record.status, record.error = "error", record.error or f"unknown status: {_text(said):.80}"
    if spare:
        record.meta = spare | (record.meta or {})


def _convert(key: str, value: Any) -> Any:
    wanted = _TYPES[_ATTRIBUTES[key]]
    if wanted is msgspec.Raw:
        return raw(value)
    if value is None or value == "":
        return value if key == "name" else None
    if key in _CONVERTERS:
        return _CONVERTERS[key](value)
    return _text(value) if wanted == str | None else msgspec.convert(value, wanted, strict=False)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value).decode()


def _usage(counts: object) -> Usage:
    if not isinstance(counts, dict) or (usage := usage_of(counts)) is None:
        raise ValueError
    return usage


def _dollars(value: Any) -> float:
    if not math.isfinite(dollars := msgspec.convert(value, float, strict=False)):
        raise ValueError
    return dollars


def _logs(records: Any) -> list[LogRecord]:
    timed = [record | {"time": to_micros(record["time"])} for record in records]
    return msgspec.convert(timed, list[LogRecord])


def _names(value: Any) -> list[str]:
    return msgspec.convert([value] if isinstance(value, str) else value, list[str])


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "kind": lambda value: _KINDS[_plain_word(value)],
    "status": status_of,
    "usage": _usage,
    "cost": _dollars,
    "logs": _logs,
    "error": lambda value: _text(value) if value else None,
    "time": to_micros,
    **{field.key: to_micros for field in FIELDS if Trait.TIME in field.traits},
    **{field.key: _names for field in FIELDS if field.type == list[str] | None},
}
