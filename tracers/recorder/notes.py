"""What a rerun needs beside a call's input and output: `rerun_match` and `rerun_notes`.

They are payloads, so they are masked like any other. `tracers/rerun` reads them.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from typing import Any

from tracetui.spans.genai.coerce import unwrap
from tracetui.spans.genai.types import ToolSchema
from tracetui.tracers.masking import Masker
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.serialize import volatile
from tracetui.tracers.serialize.converters import SCALARS
from tracetui.tracers.serialize.introspect import bases_of, is_a, stored_fields
from tracetui.tracers.serialize.to_json import Serializer
from tracetui.tracers.serialize.type_notes import Lost, name_of, note_of
from tracetui.tracers.signals import reraise_if_from_signal

ANSWERED = frozenset(["model", "tool", "retriever", "embedding"])
"""The kinds of calls that a rerun answers."""
NOT_COMPARED = frozenset(
    """stream stream_usage stream_options user metadata store safety_identifier prompt_cache_key
    timeout extra_headers""".split()  # noqa: SIM905
)
"""The parameters that say how a reply is fetched or filed, and do not shape it."""
IN_OUTPUT, AS_JSON = "$output", "$json"
"""The keys of what stands in a note for a part of the output, and for JSON in a string."""
WHOLE = "$whole"
"""The key of an object that takes the place of the first reply's, and is not merged into it."""
RESPONSE_ID = "$id"
"""Stands for the span's `response_id`."""
_UNKNOWN = object()
_WORTH_A_REFERENCE = 12
_VALIDATING = ("_parse_input", "_to_args_and_kwargs")


def digests(parameters: Fields) -> Fields:
    """Four hex digits for each. They tell nothing of a secret, which is masked and blanked."""
    masker, is_volatile = _blanking()
    found = {}
    for name, value in Serializer(masker).payload(parameters).items():
        blanked = is_volatile.sub("", json.dumps(value, sort_keys=True))
        found[name] = blake2b(blanked.encode(), digest_size=2).hexdigest()
    return found


@cache
def _blanking() -> tuple[Masker, re.Pattern[str]]:
    """The same masker whatever the tracer's options, which a rerun does not know."""
    return Masker(), re.compile("|".join([volatile.UUID, volatile.TIME, volatile.LABEL]))


def unlisted_of_tools(tools: list[ToolSchema]) -> Fields:
    """The settings of a model's tools that its log leaves out, as one parameter."""
    unlisted = [tool for tool in tools if tool.extra or not tool.name]
    return {"tools": {tool.name: tool.extra for tool in unlisted}} if unlisted else {}


def ended(span: OpenSpan, output: Any, notes: Fields) -> Fields:
    """The payloads of the end of a call that has `output` and these `notes`."""
    if span.effects:
        notes |= span.effects()
    return {"output": output, "rerun_notes": notes} if notes else {"output": output}


def of_value(value: Any, span: OpenSpan | None = None) -> Fields:
    """The `types` within a value, or else what of it is `lost`."""
    try:
        note = note_of(value, (span and (span.root or span).reply_ids) or ())
    except Lost as error:
        return {"lost": str(error)}
    except Exception as error:  # another thread is changing it
        reraise_if_from_signal(error)
        return {"lost": "a value that could not be read"}
    return {"types": note} if note else {}


def of_error(error: BaseException) -> Fields:
    """An exception's classes, its arguments, and those of its attributes that a log can hold."""
    classes = [name_of(kind) for kind in bases_of(type(error)) if issubclass(kind, BaseException)]
    if is_a(error, "pydantic_core.ValidationError"):
        held = _validation_problems(error)
    else:
        attributes = stored_fields(error).items()
        held = {"args": list(error.args)} | {
            name: value
            for name, value in attributes
            if not name.startswith("__") and "lost" not in of_value(value)
        }
    notes = {"classes": classes[:-1] or classes, "error": held} | of_value(held)
    if response := _response_of(error):
        notes["response"] = response
    return notes | {"unrun": True} if _is_from_validation(error) else notes


def _validation_problems(error: Any) -> Fields:
    problems = error.errors(include_url=False)
    for problem in problems:
        if "lost" in of_value(problem):
            problem.pop("ctx", None)
            problem["input"] = None if "lost" in of_value(problem) else problem["input"]
    return {"title": error.title, "problems": problems}


def _response_of(error: BaseException) -> Fields | None:
    """Retry code asks for its status. Its headers and its URL may hold credentials."""
    response = stored_fields(error).get("response")
    for library in ("httpx", "httpx2", "requests"):
        if is_a(response, f"{library}.Response"):
            return {"library": library, "status": stored_fields(response)["status_code"]}
    return None


def _is_from_validation(error: BaseException) -> bool:
    """Whether LangChain refused a tool's arguments, so that the tool never ran."""
    within = error.__traceback__ and error.__traceback__.tb_next
    return within is not None and within.tb_frame.f_code.co_name in _VALIDATING


def of_document(span: OpenSpan, document: Any, output: Any, response_id: str | None) -> Fields:
    """A provider's reply, or after the first of a run, how it differs from that one."""
    noted = without_repeats(document, output)
    if response_id is None or type(noted) is not dict:
        return {"document": noted}
    if noted.get("id") == response_id:
        noted["id"] = RESPONSE_ID
    root = span.root or span
    like, first = root.first_document = root.first_document or (span.id, noted)
    if first is noted or list(first) != list(noted):
        return {"document": noted}
    return {"like": like, "document": changes_from(noted, first, [])}


def changes_from(new: Fields, old: Fields, unusual: list[str]) -> Fields:
    """What to merge into `old` to get `new`. The keys of what is no scalar join `unusual`."""
    changes = {}
    for key, value in new.items():
        before, kind = old.get(key, _UNKNOWN), type(value)
        if kind in SCALARS or kind is type(before) is list:
            if kind is not type(before) or value != before:
                changes[key] = value
        elif kind is not dict or type(before) is not dict:
            changes[key] = value
            unusual.append(key)
        elif before and list(before) != list(value):
            changes[key] = {WHOLE: value}
            unusual.append(key)
        elif value and (inner := changes_from(value, before, unusual)):
            changes[key] = inner
    return changes


def without_repeats(document: Any, output: Any) -> Any:
    """A provider's reply, with references for the texts and arguments that `output` holds.

    Arguments that are JSON in a string are parsed, because masks would miss secrets in them.
    """
    places = {text: path for path, text in _texts_in(output, [])}
    calls = output.get("tool_calls", ()) if type(output) is dict else ()

    def shorten(value: Any, key: object) -> Any:
        if key == "arguments" and type(value) is str and type(parsed := unwrap(value)) is dict:
            is_spaced = value == json.dumps(parsed, ensure_ascii=False)
            return {AS_JSON: shorten(parsed, "args"), "spaced": is_spaced}
        if type(value) is str:
            return {IN_OUTPUT: places[value]} if value in places else value
        if type(value) is list:
            return [shorten(item, None) for item in value]
        if type(value) is not dict:
            return value
        for at, call in enumerate(calls if value and key in ("args", "input") else ()):
            if call["args"] == value:
                return {IN_OUTPUT: ["tool_calls", at, "args"]}
        return {name: shorten(item, name) for name, item in value.items()}

    return shorten(document, None)


def _texts_in(value: Any, path: list[Any]) -> Iterator[tuple[list[Any], str]]:
    """Not those within arguments, where a key may be masked."""
    if type(value) is str and len(value) >= _WORTH_A_REFERENCE:
        yield path, value
    elif type(value) is list:
        for at, item in enumerate(value):
            yield from _texts_in(item, [*path, at])
    elif type(value) is dict:
        for key in value.keys() & {"content", "reasoning", "text"}:
            yield from _texts_in(value[key], [*path, key])
