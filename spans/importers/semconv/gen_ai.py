"""OpenTelemetry's `gen_ai` conventions, old and new, and what Google's ADK adds to them."""

from typing import Any

from tracetui.spans.genai.coerce import (
    Object,
    as_object,
    as_text,
    objects,
    take,
    take_list,
    take_under,
    unwrap,
)
from tracetui.spans.genai.messages import read_message
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import Convention, SpanEvent, take_events
from tracetui.spans.model.span import Kind

OPERATION = "gen_ai.operation.name"
_TOOL_STATUS = "gen_ai.tool.status"
_KINDS: dict[str, dict[str, Kind]] = {
    OPERATION: {
        **dict.fromkeys(("chat", "chat.completions", "generate_content"), "model"),
        **dict.fromkeys(("completion", "text_completion"), "model"),
        "execute_tool": "tool",
        "retrieval": "retriever",
        "vector_db_retrieve": "retriever",
        "invoke_agent": "graph",
        "invoke_workflow": "graph",
        "embeddings": "embedding",
    },
    "langsmith.span.kind": {
        "llm": "model",
        "tool": "tool",
        "retriever": "retriever",
        "chain": "chain",
    },
}
_TOKENS = {
    f"gen_ai.usage.{name}": count
    for count, names in {
        "input": ("input_tokens", "prompt_tokens"),
        "output": ("output_tokens", "completion_tokens"),
        "cached": (
            *("cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached"),
            *("cache_read_tokens", "details.cache_read_tokens", "details.cache_read_input_tokens"),
        ),
        "cache_write": (
            *("cache_creation.input_tokens", "cache_creation_input_tokens", "cache_write_tokens"),
            *("cache_write.input_tokens", "cache_write_input_tokens", "input_tokens.cache_write"),
            *("details.cache_write_tokens", "details.cache_creation_input_tokens"),
        ),
        "reasoning": ("reasoning.output_tokens", "reasoning_tokens", "details.reasoning_tokens"),
    }.items()
    for name in names
}

_BILLING = {
    "model": ("gen_ai.request.model",),
    "response_model": ("gen_ai.response.model",),
    "provider": ("gen_ai.provider.name", "gen_ai.system", "langsmith.metadata.ls_provider"),
    "service_tier": (
        *("openai.response.service_tier", "gen_ai.openai.response.service_tier"),
        *("openai.request.service_tier", "gen_ai.openai.request.service_tier"),
        "gen_ai.request.service_tier",
    ),
    "response_id": ("gen_ai.response.id",),
    "cost": (
        "gen_ai.usage.cost",
        "gen_ai.usage.cost_usd",
        "gen_ai.cost.total_cost",
        "operation.cost",
    ),
}
_ADK = "gcp.vertex.agent."
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    f"{_ADK}tool_call_args",
    "tool_arguments",
    "gen_ai.prompt",
)
_RESULTS = ("gen_ai.tool.call.result", f"{_ADK}tool_response", "tool_response", "gen_ai.completion")
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
_OF_THE_EVENT = (
    "gen_ai.event.content",
    "gen_ai.system",
    "gen_ai.message.index",
    "event.name",
    "index",
)
# These events hold what is otherwise in attributes.
_DETAILS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)


def _read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    for event in take_events(events, _DETAILS):
        attributes |= event.attributes | attributes
    draft.add_meta(take_under(attributes, "langsmith.metadata."))
    prompt, reply = _from_events(attributes, events)
    if draft.kind == "tool":
        _read_tool(draft, attributes, prompt, reply)
        return
    if draft.kind == "model":
        _read_model(draft, attributes)
    draft.set_payloads(
        _messages(attributes, "gen_ai.input.messages", "gen_ai.prompt"),
        _messages(attributes, "gen_ai.output.messages", "gen_ai.completion"),
    )
    draft.set_payloads(prompt or None, reply or None)
    if draft.kind == "model":
        request = unwrap(take(attributes, f"{_ADK}llm_request"))
        response = unwrap(take(attributes, f"{_ADK}llm_response"))
        draft.set_payloads(request or None, response or None)


def _messages(attributes: Object, name: str, older_name: str) -> Any:
    return take(attributes, name, older_name) or take_list(attributes, older_name) or None


def _read_model(draft: Draft, attributes: Object) -> None:
    draft.system = take(attributes, "gen_ai.system_instructions")
    draft.tools = draft.tools or take(attributes, "gen_ai.tool.definitions")
    draft.params = take_under(attributes, "gen_ai.request.") | draft.params
    match unwrap(attributes.get("gen_ai.response.finish_reasons")):
        case [reason, *_] | (str() as reason):
            draft.finish = draft.finish or as_text(reason)
    seconds = attributes.get("gen_ai.response.time_to_first_chunk")
    if isinstance(seconds, int | float) and draft.start is not None:
        draft.first_token = draft.time("first_token", draft.start + round(seconds * 1e6), 1)


def _read_tool(draft: Draft, attributes: Object, prompt: list[Object], reply: list[Object]) -> None:
    name = as_text(take(attributes, "gen_ai.tool.name"))
    draft.name = name or draft.name.removeprefix("execute_tool ")
    draft.call_id = draft.call_id or as_text(take(attributes, "gen_ai.tool.call.id"))
    draft.read_status(attributes.get(_TOOL_STATUS))
    draft.set_payloads(take(attributes, *_ARGUMENTS), take(attributes, *_RESULTS))
    draft.set_payloads(_content(prompt), _content(reply))


def _content(messages: list[Object]) -> Any:
    """A tool's arguments or result, from the one message that they were put in."""
    if len(messages) != 1:
        return messages or None
    return read_message(messages[0] | {"role": "tool"}).content


def _from_events(attributes: Object, events: list[SpanEvent]) -> tuple[list[Object], list[Object]]:
    """The prompt and the reply in the older conventions, which have an event for each message."""
    said = [(event.name, event.attributes) for event in take_events(events, (*_ROLES, _CHOICE))]
    listed = [] if said else objects(unwrap(attributes.get("events")))
    if listed and "event.name" in listed[0]:  # where Pydantic AI puts them
        del attributes["events"]
        said = [(str(fields.get("event.name")), fields) for fields in listed]
    prompt: list[Object] = []
    reply: list[Object] = []
    for name, body in said:
        (reply if name == _CHOICE else prompt).append(_event_message(name, body))
    return prompt, reply


def _event_message(name: str, body: Object) -> Object:
    fields = body | as_object(body.get("gen_ai.event.content"))
    fields = {key: value for key, value in fields.items() if key not in _OF_THE_EVENT}
    if "message" in fields:
        message = fields.pop("message")
        is_whole = as_object(message).keys() & {"role", "content", "tool_calls"}
        fields |= as_object(message) if is_whole else {"content": message}
    if objects(blocks := unwrap(fields.get("content"))):
        fields["content"] = blocks
    if name == "gen_ai.tool.message" and "id" in fields:
        fields["tool_call_id"] = fields.pop("id")
    return {"role": _ROLES.get(name, "assistant")} | fields


CONVENTION = Convention(
    ("gen_ai", "gcp", "langsmith"),
    _read,
    _KINDS,
    _TOKENS,
    _BILLING,
    documents=("gen_ai.completion", f"{_ADK}llm_response"),
    threads=(
        "langsmith.metadata.thread_id",
        "gen_ai.conversation.id",
        "gcp.vertex.agent.session_id",
    ),
    verdicts=(_TOOL_STATUS,),
)
