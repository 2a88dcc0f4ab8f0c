"""A draft's input and output in the log's forms, and the fields that only they reveal."""

from typing import Any

from tracetui.spans.genai import langchain_objects
from tracetui.spans.genai.coerce import as_text, filled, first, from_repr, unwrap
from tracetui.spans.genai.messages import read_message, role_of
from tracetui.spans.genai.replies import decode_reply, read_reply
from tracetui.spans.genai.requests import read_request, take_tools
from tracetui.spans.genai.tool_schemas import read_tools
from tracetui.spans.genai.types import ToolSchema
from tracetui.spans.importers.normalize.draft import Draft


def normalize(draft: Draft) -> None:
    if draft.kind == "model":
        _read_model_call(draft)
        return
    given, returned = unwrap(draft.input), unwrap(draft.output)
    draft.input, draft.output = langchain_objects.plain(given), langchain_objects.plain(returned)
    if draft.kind == "tool" or draft.is_patch:
        _read_arguments(draft)
        _read_result(draft)
    elif draft.kind == "retriever":
        draft.input, draft.output = _sole(draft.input, "query"), _sole(draft.output, "documents")


def _read_model_call(draft: Draft) -> None:
    requested = _read_request(draft) if draft.input is not None or draft.system else []
    if draft.output is not None:
        _read_reply(draft)
    in_params = take_tools(draft.params)
    tools = read_tools(draft.tools) or requested or in_params
    draft.tools = [filled(tool.to_log()) | tool.extra for tool in tools]
    meta, params = draft.meta, draft.params
    draft.billing.fill(model=meta.get("ls_model_name"), provider=meta.get("ls_provider"))
    draft.billing.fill(
        model=first(params, "model", "model_name"),
        provider=params.get("provider"),
        service_tier=params.get("service_tier"),
    )
    draft.params = filled({"provider": draft.billing.provider} | params)


def _read_request(draft: Draft) -> list[ToolSchema]:
    """Returns the tools that it offers. What is no request is taken for the user's message."""
    request = read_request(draft.input, draft.system) or read_request(
        {"role": "user", "content": as_text(draft.input)}, draft.system
    )
    assert request is not None
    draft.input = [message.to_log() for message in request.messages]
    draft.params = request.params | draft.params
    return request.tools


def _read_reply(draft: Draft) -> None:
    document, second = decode_reply(draft.output), draft.meta.get("raw_output")
    reply = read_reply(document)
    draft.output = reply.message.to_log()
    draft.add_outcome(reply.outcome)
    if second is not None:  # the provider's whole reply, beside a convention's own messages
        draft.add_outcome(read_reply(decode_reply(second)).outcome)
    elif reply.is_wrapped:
        draft.meta["raw_output"] = document


def _read_arguments(draft: Draft) -> None:
    # LangChain may give the arguments as text, or the whole call, under a key of its own.
    given = _sole(draft.input, "input")
    arguments = from_repr(given)
    if isinstance(arguments, dict) and (isinstance(given, str) or "args" in arguments):
        draft.input = arguments
    call_id = first(draft.meta, "tool_call_id", "lc_tool_call_id")
    match draft.input:
        case {"type": "tool_call", "args": arguments, "id": call_id}:
            draft.input = arguments
    draft.call_id = draft.call_id or as_text(call_id)


def _read_result(draft: Draft) -> None:
    """Take a tool's result out of the message that answers the call."""
    returned = _sole(draft.output, "output")  # as LangChain.js wraps it
    if role_of(returned) != "tool" or not (message := read_message(returned)).call_id:
        return
    draft.output, draft.call_id = message.content, draft.call_id or message.call_id
    if message.failed:
        draft.failed, draft.error = True, draft.error or as_text(message.content)
    draft.add_meta({"message": filled({"name": message.name, "id": message.id}) | message.extra})


def _sole(value: Any, key: str) -> Any:
    """What is inside an object that only wraps it."""
    return value[key] if isinstance(value, dict) and value.keys() == {key} else value
