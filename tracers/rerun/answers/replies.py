"""LangChain's messages and results, and providers' documents, from an output and its notes."""

import json
import sys
from functools import partial, reduce
from operator import getitem
from typing import Any

from tracetui.tracers.langchain.reply_notes import BLANK
from tracetui.tracers.recorder.notes import AS_JSON, IN_OUTPUT, RESPONSE_ID, WHOLE
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.rerun.answers.answer import NoAnswer, Source
from tracetui.tracers.rerun.answers.values import Rebuilder
from tracetui.tracers.serialize.type_notes import MESSAGE_CLASSES, Lost, Note


def rebuild_value(plain: Any, note: Note, source: Source) -> Any:
    return Rebuilder(partial(_message_within, source)).value(plain, note)


def with_repeats(noted: Any, output: Any) -> Any:
    """Undoes `notes.without_repeats`."""
    if type(noted) is list:
        return [with_repeats(item, output) for item in noted]
    if type(noted) is not dict:
        return noted
    if IN_OUTPUT in noted:
        return reduce(getitem, noted[IN_OUTPUT], output)
    if AS_JSON in noted:
        separators = None if noted["spaced"] else (",", ":")
        arguments = with_repeats(noted[AS_JSON], output)
        return json.dumps(arguments, ensure_ascii=False, separators=separators)
    return {key: with_repeats(item, output) for key, item in noted.items()}


def document(source: Source) -> Any:
    """Undoes `notes.of_document`."""
    noted = source.notes.get("document")
    if like := source.notes.get("like"):
        first = source.of(source.recording.calls[like]).notes["document"]
        noted = _merged(first, source.notes["document"])
    if type(noted) is dict and noted.get("id") == RESPONSE_ID:
        noted = noted | {"id": source.span.response_id}
    return with_repeats(noted, source.output)


def chat_result(source: Source) -> Any:
    """The `ChatResult` of a call of a LangChain model."""
    if "document" in source.notes:
        raise Lost("a reply in another form than LangChain's")
    reply = _whole_reply(source)
    choices = [_generation(source.output, reply)]
    choices += [_generation(other["message"], other) for other in reply["others"] or ()]
    llm_output = _picked(reply["llm_output"], reply["metadata"])
    return _outputs().ChatResult(generations=choices, llm_output=llm_output)


def text_result(text: str) -> Any:
    reply = BLANK | {"extras": {}, "metadata": {"finish_reason": "stop"}, "usage": None}
    generation = _generation({"role": "assistant", "content": text}, reply)
    return _outputs().ChatResult(generations=[generation])


def _reply(source: Source) -> Fields:
    """What `reply_notes.of_reply` saw."""
    notes = source.notes
    noted = {key: with_repeats(notes[key], source.output) for key in notes if key in BLANK}
    changes = rebuild_value(noted, notes.get("types"), source)
    base = _reply(source.of(source.recording.calls[notes["like"]])) if "like" in notes else BLANK
    return _merged(base, changes)


def _whole_reply(source: Source) -> Fields:
    reply = _reply(source)
    if reply["metadata"].get("id") == RESPONSE_ID:
        reply["metadata"]["id"] = source.span.response_id
    details, counted = reply["usage"], source.span.usage
    if details is not None and "input_tokens" not in details:
        reply["usage"] = counted and details | {
            "input_tokens": counted.input,
            "output_tokens": counted.output,
            "total_tokens": counted.input + counted.output,
        }
    return reply


def _merged(base: Fields, changes: Fields) -> Fields:
    merged = {key: _merged(item, {}) if type(item) is dict else item for key, item in base.items()}
    for key, item in changes.items():
        if type(item) is dict and type(base.get(key)) is dict:
            item = item[WHOLE] if WHOLE in item else _merged(base[key], item)
        merged[key] = item
    return merged


def _generation(plain: Fields, reply: Fields) -> Any:
    info = _picked(reply["info"], reply["metadata"])
    return _outputs().ChatGeneration(message=message(plain, _extras(reply)), generation_info=info)


def _extras(reply: Fields) -> Fields:
    extras = {"additional_kwargs": reply["extras"], "response_metadata": reply["metadata"]}
    return extras | {"usage_metadata": reply["usage"]}


def _picked(places: Any, metadata: Fields) -> Any:
    entries = list(metadata.items())
    return dict(entries[int(at)] for at in places.split()) if type(places) is str else places


def message(plain: Fields, extras: Fields) -> Any:
    """Undoes `message_to_log`."""
    kind = getattr(sys.modules["langchain_core.messages"], MESSAGE_CLASSES[plain["role"]])
    fields = {key: item for key, item in plain.items() if key not in ("role", "reasoning")}
    said = extras.get("additional_kwargs", {})
    if plain["content"] in (said.get("refusal"), (said.get("audio") or {}).get("transcript")):
        fields["content"] = ""
    for name in fields.keys() & {"tool_calls", "invalid_tool_calls"}:
        fields[name] = [call | {"type": name[:-1]} for call in fields[name]]
    return kind(**fields | extras)


def _message_within(source: Source, plain: Fields, extras: Fields) -> Any:
    """A message in a result, as a handoff has a copy of the conversation."""
    now = plain.get("id") if plain["role"] == "assistant" else None
    replies = source.recording.replies
    call = now and (replies.get(now) or replies.get(source.holes.old.get(now, "")))
    if not call:
        return message(plain, extras)
    if not source.is_given(call):
        name = source.span.name
        reason = "returned a copy of a recorded reply that this rerun did not give"
        raise NoAnswer(f"{source.span.kind} {name} {reason}. Add --allow {name}.")
    return message(plain, extras or _extras(_whole_reply(source.of(call))))


def _outputs() -> Any:
    return sys.modules["langchain_core.outputs"]
