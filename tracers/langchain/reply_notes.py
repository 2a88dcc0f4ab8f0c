"""All of a chat model's reply that its message in the log leaves out.

Most of that is the same in each reply, so a later one of a run notes how it differs from the first.
"""

from typing import TYPE_CHECKING, Any

from tracetui.tracers.recorder import notes
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.serialize.converters import SCALARS
from tracetui.tracers.serialize.messages import message_to_log

if TYPE_CHECKING:
    from langchain_core.outputs import LLMResult

WHOLE = "$whole"
"""The key of an object that takes the place of the first reply's, and is not merged into it."""
RESPONSE_ID = "$id"
"""Stands for the span's `response_id`."""
BLANK: Fields = dict.fromkeys(["usage", "info", "llm_output", "others"]) | {
    "extras": {},
    "metadata": {},
}
_UNKNOWN = object()
_IDS_KEPT = 10_000


def of_reply(span: OpenSpan, result: "LLMResult", response_id: str | None) -> Fields:
    first, *others = choices = result.generations[0]
    if not hasattr(first, "message"):
        return {"lost": "a text completion"}
    message = first.message.__dict__
    reply = _beside(first, message)
    reply["llm_output"] = _among(result.llm_output, message["response_metadata"])
    reply["others"] = list(map(_other_choice, others)) if len(choices) > 1 else None
    if response_id and reply["metadata"].get("id") == response_id:
        reply["metadata"] = reply["metadata"] | {"id": RESPONSE_ID}
    root = span.root or span
    like, base = root.first_reply or (None, BLANK)
    unusual: list[str] = []
    changes = _changes(reply, base, unusual)
    found: Fields = {"like": like} if like else {}
    if unusual:
        found |= notes.of_value(changes)
    if unusual or "extras" in changes:
        changes = notes.without_repeats(changes, message_to_log(message))
    if "lost" in found:
        return found
    if like is None:
        root.first_reply, root.reply_ids = (span.id, _scalars_in(reply)), set()
    if root.reply_ids is not None and message["id"] and len(root.reply_ids) < _IDS_KEPT:
        root.reply_ids.add(message["id"])
    return found | changes


def _beside(choice: Any, message: Fields) -> Fields:
    metadata = message["response_metadata"]
    return {
        "extras": message["additional_kwargs"],
        "metadata": metadata,
        "usage": message.get("usage_metadata"),
        "info": _among(choice.generation_info, metadata),
    }


def _other_choice(choice: Any) -> Fields:
    message = choice.message.__dict__
    return _beside(choice, message) | {"message": message_to_log(message)}


def _among(fields: Fields | None, metadata: Fields) -> Any:
    """Only the places of `fields`, if LangChain has copied them all into the message's metadata."""
    if not fields:
        return None
    for name, value in fields.items():
        if metadata.get(name, _UNKNOWN) is not value:
            return fields
    names = list(metadata)
    return " ".join([str(names.index(name)) for name in fields])


def _changes(new: Fields, old: Fields, unusual: list[str]) -> Fields:
    """What to merge into `old` to get `new`. The keys of what is no scalar join `unusual`."""
    changes = {}
    for key, value in new.items():
        before, kind = old.get(key, _UNKNOWN), type(value)
        if kind in SCALARS:
            if kind is not type(before) or value != before:
                changes[key] = value
        elif kind is not dict or type(before) is not dict:
            changes[key] = value
            unusual.append(key)
        elif before and list(before) != list(value):
            changes[key] = {WHOLE: value}
            unusual.append(key)
        elif value and (inner := _changes(value, before, unusual)):
            changes[key] = inner
    return changes


def _scalars_in(value: Any) -> Any:
    """A copy that the program cannot change."""
    if type(value) is dict:
        return {key: _scalars_in(item) for key, item in value.items()}
    return value if type(value) in SCALARS else _UNKNOWN
