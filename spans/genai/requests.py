"""The parser of a request to a model: its prompt, tools and parameters, in every known shape."""

from itertools import filterfalse
from typing import Any

from tracetui.spans.genai.coerce import Object, as_count, as_object, first, take, unwrap
from tracetui.spans.genai.messages import read_all, read_messages
from tracetui.spans.genai.tool_schemas import read_tools
from tracetui.spans.genai.types import Message, Request, ToolSchema

_PROMPTS = ("messages", "contents", "prompts", "prompt", "input")
_INSTRUCTIONS = ("system", "system_instruction", "systemInstruction", "instructions")
_GROUPS = (
    *("config", "generationConfig", "generation_config", "inferenceConfig", "options"),
    *("model_kwargs", "additional_model_request_fields", "additionalModelRequestFields"),
)
_TOKEN_LIMITS = (
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens"),
    *("num_predict", "maxTokens", "maxOutputTokens"),
)
_OTHER_TOOL_CHOICES = ("toolConfig", "tool_config", "toolChoice", "function_call")
_MUST_CALL = ("any", "required")
# Listed one by one, because keys hide in headers, base URLs and extra bodies.
_SAFE_PARAMS = frozenset(
    [
        *_TOKEN_LIMITS,
        *("temperature", "top_p", "top_k", "min_p", "topP", "topK", "n", "seed"),
        *("stop", "stop_sequences", "stopSequences", "num_ctx", "truncation"),
        *("frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"),
        *("reasoning", "reasoning_effort", "effort", "verbosity", "think", "thinking"),
        *("thinking_budget", "thinking_level", "thinking_config", "thinkingConfig"),
        *("tool_choice", "parallel_tool_calls", "response_format", "format", "output_config"),
        *("stream", "stream_usage", "stream_options", "service_tier", "speed"),
    ]
)


def read_request(document: Any, system: Any = None) -> Request | None:
    """A provider's request, a list of messages or one prompt; None if it is none of these.

    `system` is a system prompt that was recorded apart from it.
    """
    prompt, params = unwrap(document), {}
    if isinstance(prompt, dict) and "role" not in prompt and first(prompt, *_PROMPTS):
        params = _ungrouped(prompt)
        prompt = unwrap(take(params, *_PROMPTS))
    items = _items(prompt)
    messages = read_all(list(filterfalse(_is_tool_schema, items)))
    if messages is None:
        return None
    system = take(params, *_INSTRUCTIONS) or unwrap(system)
    listed = [item["content"] for item in filter(_is_tool_schema, items)]
    tools = take_tools(params) or read_tools(listed)
    return Request(_with_system(messages, system), tools, params)


def read_settings(settings: Object) -> Request:
    """All of a request but its prompt. Its only messages are its system instructions."""
    params = _ungrouped(settings)
    return Request(_with_system([], take(params, *_INSTRUCTIONS)), take_tools(params), params)


def take_tools(params: Object) -> list[ToolSchema]:
    """Remove the tools from a request's parameters, and read them."""
    offered = take(params, "tools", "functions")
    if not offered and "tools" in as_object(params.get("toolConfig")):
        params["toolConfig"] = dict(as_object(params["toolConfig"]))
        offered = params["toolConfig"].pop("tools")
    return read_tools(offered)


def forced_tool(params: Any) -> str | None:
    """The tool that a request made its model call; empty for any tool, and None if it was free."""
    match _tool_choice(_ungrouped(as_object(params))):
        case (
            {"function": {"name": str(name)}}
            | {"tool": {"name": str(name)}}
            | {"name": str(name)}
            | {"mode": "ANY" | "any", "allowed_function_names": [str(name)]}
            | {"mode": "ANY" | "any", "allowedFunctionNames": [str(name)]}
        ):
            return name
        case True | {"any": _} | {"type": "any" | "required"}:
            return ""
        case {"mode": str(mode)} | {"allowed_tools": {"mode": str(mode)}}:
            return "" if mode.lower() in _MUST_CALL else None
        case str(word) if word.lower() not in ("", "auto", "none", "validated"):
            return "" if word.lower() in _MUST_CALL else word
    return None


def _tool_choice(params: Object) -> Any:
    """Bedrock and Gemini have it within their tools' configuration."""
    nested = as_object(first(params, "toolConfig", "tool_config"))
    within = first(nested, "toolChoice", "functionCallingConfig", "function_calling_config")
    return first(params, "tool_choice", "toolChoice", "function_call") or within


def safe_params(params: Object) -> Object:
    """The parameters that shape a reply and cannot hold a credential."""
    if not params.keys().isdisjoint(_GROUPS):
        params = _ungrouped(params)
    if not params.keys().isdisjoint(_OTHER_TOOL_CHOICES):
        params = params | {"tool_choice": _tool_choice(params)}
    return {key: item for key, item in params.items() if key in _SAFE_PARAMS and item is not None}


def token_limit(params: Any) -> int | None:
    """The most tokens that a request allowed its reply."""
    return as_count(first(_ungrouped(as_object(params)), *_TOKEN_LIMITS)) or None


def caches_for_an_hour(holders: list[Object]) -> bool:
    """Whether these parts of a request mark places for Claude's cache, all with that lifetime."""
    marks = [as_object(each["cache_control"]) for each in holders if each.get("cache_control")]
    return {mark.get("ttl") for mark in marks} == {"1h"}


def _ungrouped(params: Object) -> Object:
    """A copy, with the parameters that a provider nests moved to the top."""
    params = dict(params)
    for group in filter(params.__contains__, _GROUPS):
        if isinstance(params[group], dict):
            params |= {key: item for key, item in params.pop(group).items() if item is not None}
    return params


def _items(prompt: Any) -> list[Any]:
    match prompt:
        case None:
            return []
        case [list(batch)] if read_messages(batch) is None:  # LangChain's batch of one
            return batch
        case list():
            return prompt
    return [prompt]


def _is_tool_schema(item: Any) -> bool:
    """Langfuse lists the tools that were offered among the messages."""
    match item:
        case {"role": "tool", "content": {"type": "function"} | {"input_schema": _}}:
            return "tool_call_id" not in item
    return False


def _with_system(messages: list[Message], system: Any) -> list[Message]:
    if not system:
        return messages
    fields = system if isinstance(system, dict) else {"content": system}
    instructions = read_messages(fields | {"role": "system"}) or []
    opening = [message.to_log() for message in messages[: len(instructions)]]
    is_repeated = opening == [message.to_log() for message in instructions]
    return messages if is_repeated else instructions + messages
