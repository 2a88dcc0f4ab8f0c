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

BLANK: Fields = {"extras": {}, "metadata": {}, "usage": {}}
BLANK |= dict.fromkeys(["info", "llm_output", "others"])
_UNKNOWN = object()
_IDS_KEPT = 10_000


def of_reply(span: OpenSpan, result: "LLMResult", fields: Fields) -> Fields:
    """`fields` are those of the span's end. What they say is not repeated."""
    choices = result.generations[0]
    message = choices[0].__dict__.get("message")
    if message is None:
        return {"lost": "a text completion"}
    stored, root = message.__dict__, span.root or span
    if stored["id"]:
        _remember(root, stored["id"])
    usage = _details(stored.get("usage_metadata"), fields.get("usage"))
    metadata = stored["response_metadata"]
    has_more = stored["additional_kwargs"] or result.llm_output or choices[0].generation_info
    if not has_more and len(choices) == 1 and usage == {} and _is_brief(metadata):
        return {"metadata": metadata} if metadata else {}
    reply: Fields = _beside(choices[0], stored) | {
        "usage": usage,
        "llm_output": _among(result.llm_output, stored["response_metadata"]),
        "others": list(map(_other_choice, choices[1:])) or None,
    }
    if reply["metadata"].get("id", _UNKNOWN) == fields.get("response_id"):
        reply["metadata"] = reply["metadata"] | {"id": notes.RESPONSE_ID}
    return _against_the_first(reply, span, stored)


def _is_brief(metadata: Fields) -> bool:
    """Whether it is cheaper to write again than to compare."""
    return len(metadata) < 4 and SCALARS.issuperset(map(type, metadata.values()))


def _remember(root: OpenSpan, reply_id: str) -> None:
    if root.reply_ids is None:
        root.reply_ids = {reply_id}
    elif len(root.reply_ids) < _IDS_KEPT:
        root.reply_ids.add(reply_id)


def _details(usage: Fields | None, counted: Fields | None) -> Fields | None:
    """LangChain's usage, without its three totals if they follow from the span's."""
    if usage is None or counted is None:
        return {} if usage is counted else usage
    details = usage.copy()
    read, written = details.pop("input_tokens", None), details.pop("output_tokens", None)
    is_counted = read == counted.get("input") and written == counted.get("output")
    return details if is_counted and details.pop("total_tokens", None) == read + written else usage


def _against_the_first(reply: Fields, span: OpenSpan, message: Fields) -> Fields:
    root = span.root or span
    like, base = root.first_reply or (None, BLANK)
    unusual: list[str] = []
    changes = notes.changes_from(reply, base, unusual)
    found = notes.of_value(changes) if unusual else {}
    if "lost" in found:
        return found
    if unusual or "extras" in changes:
        changes = notes.without_repeats(changes, message_to_log(message))
    if like is None:
        root.first_reply = span.id, _scalars_in(reply)
        return found | changes
    return {"like": like} | found | changes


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


def _scalars_in(value: Any) -> Any:
    """A copy that the program cannot change."""
    if type(value) is dict:
        return {key: _scalars_in(item) for key, item in value.items()}
    return value if type(value) in SCALARS else _UNKNOWN
