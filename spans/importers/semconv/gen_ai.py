"""OpenTelemetry's `gen_ai` conventions, old and new, and what Google's ADK adds to them."""

from typing import Any

from tracetui.spans.genai.coerce import (
    Object,
    as_object,
    as_text,
    filled,
    objects,
    take,
    take_list,
    take_under,
    unwrap,
)
from tracetui.spans.genai.content_blocks import sort_blocks
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.span_event import SpanEvent
from tracetui.spans.model.span import Kind

OPERATION = "gen_ai.operation.name"
TOOL_STATUS = "gen_ai.tool.status"
KINDS: dict[str, dict[str, Kind]] = {
    OPERATION: {
        "chat": "model",
        "text_completion": "model",
        "generate_content": "model",
        "completion": "model",
        "chat.completions": "model",
        "execute_tool": "tool",
        "retrieval": "retriever",
        "vector_db_retrieve": "retriever",
        "invoke_agent": "graph",
        "invoke_workflow": "graph",
        "embeddings": "function",
    },
    "langsmith.span.kind": {
        "llm": "model",
        "tool": "tool",
        "retriever": "retriever",
        "chain": "chain",
    },
}
TOKENS = {
    f"gen_ai.usage.{name}": count
    for count, names in {
        "input": ("input_tokens", "prompt_tokens"),
        "output": ("output_tokens", "completion_tokens"),
        "cached": ("cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached"),
        "stored": (
            "cache_creation.input_tokens",
            "cache_creation_input_tokens",
            "cache_write_input_tokens",
        ),
        "reasoning": ("reasoning.output_tokens", "reasoning_tokens"),
    }.items()
    for name in names
}
THREADS = ("langsmith.metadata.thread_id", "gen_ai.conversation.id", "gcp.vertex.agent.session_id")
PREFIXES = ("gen_ai", "gcp", "langsmith")

_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
# These events hold what is otherwise in attributes.
_DETAILS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)


def read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    for event in [event for event in events if event.name in _DETAILS]:
        events.remove(event)
        attributes |= event.attributes | attributes
    draft.add_meta(take_under(attributes, "langsmith.metadata."))
    prompt, reply = _from_events(attributes, events)
    if draft.kind == "tool":
        _read_tool(draft, attributes, prompt, reply)
        return
    if draft.kind == "model":
        _read_model(draft, attributes)
    draft.set_payloads(
        take(attributes, "gen_ai.input.messages", "gen_ai.prompt")
        or take_list(attributes, "gen_ai.prompt")
        or None,
        take(attributes, "gen_ai.output.messages", "gen_ai.completion")
        or take_list(attributes, "gen_ai.completion")
        or None,
    )
    draft.set_payloads(prompt or None, reply or None)
    if draft.kind == "model":
        request, response = (
            take(attributes, f"gcp.vertex.agent.llm_{side}") for side in ("request", "response")
        )
        draft.set_payloads(unwrap(request) or None, unwrap(response) or None)


def _read_model(draft: Draft, attributes: Object) -> None:
    for key in ("gen_ai.response.model", "gen_ai.request.model"):
        if attributes.get(key) == "unknown":
            del attributes[key]
    draft.model = draft.model or as_text(
        take(attributes, "gen_ai.response.model", "gen_ai.request.model")
    )
    draft.system = take(attributes, "gen_ai.system_instructions")
    draft.tools = draft.tools or take(attributes, "gen_ai.tool.definitions")
    provider = filled({"provider": take(attributes, "gen_ai.provider.name", "gen_ai.system")})
    draft.params = provider | take_under(attributes, "gen_ai.request.") | draft.params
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
    draft.failed |= attributes.get(TOOL_STATUS) == "error"
    draft.set_payloads(
        take(
            attributes,
            "gen_ai.tool.call.arguments",
            "gcp.vertex.agent.tool_call_args",
            "tool_arguments",
            "gen_ai.prompt",
        ),
        take(
            attributes,
            "gen_ai.tool.call.result",
            "gcp.vertex.agent.tool_response",
            "tool_response",
            "gen_ai.completion",
        ),
    )
    draft.set_payloads(_content(prompt), _content(reply))


def _content(messages: list[Object]) -> Any:
    """A tool's arguments or result, from the one message that they were put in."""
    if len(messages) != 1:
        return messages or None
    content = messages[0].get("content")
    is_text = isinstance(content, list) and all("text" in as_object(block) for block in content)
    return sort_blocks(content).content if is_text else content


def _from_events(attributes: Object, events: list[SpanEvent]) -> tuple[list[Object], list[Object]]:
    """The messages of the older conventions, which have an event for each."""
    said = [(e.name, e.attributes) for e in events if e.name in _ROLES or e.name == _CHOICE]
    if said:
        events[:] = [e for e in events if e.name not in _ROLES and e.name != _CHOICE]
    elif (listed := objects(unwrap(attributes.get("events")))) and "event.name" in listed[0]:
        del attributes["events"]  # where Pydantic AI puts them
        said = [(str(fields.get("event.name")), fields) for fields in listed]
    prompt: list[Object] = []
    reply: list[Object] = []
    for name, body in said:
        fields = body | as_object(body.get("gen_ai.event.content"))
        for key in (
            "gen_ai.event.content",
            "gen_ai.system",
            "gen_ai.message.index",
            "event.name",
            "index",
        ):
            fields.pop(key, None)
        if "message" in fields:
            message = fields.pop("message")
            is_whole = as_object(message).keys() & {"role", "content", "tool_calls"}
            fields |= as_object(message) if is_whole else {"content": message}
        if objects(blocks := unwrap(fields.get("content"))):
            fields["content"] = blocks
        if name == "gen_ai.tool.message" and "id" in fields:
            fields["tool_call_id"] = fields.pop("id")
        (reply if name == _CHOICE else prompt).append(
            {"role": _ROLES.get(name, "assistant")} | fields
        )
    return prompt, reply
