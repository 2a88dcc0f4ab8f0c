"""What LangChain says of a model call, as the fields of its span."""

from typing import Any

from langchain_core.outputs import LLMResult

from tracetui.tracers.recorder.run_writer import Fields

# Listed one by one, because keys hide in headers, base URLs and extra bodies.
_PARAMS = frozenset(
    """temperature top_p top_k max_tokens max_completion_tokens max_output_tokens max_new_tokens
    num_predict num_ctx n seed stop stop_sequences frequency_penalty presence_penalty
    repetition_penalty reasoning reasoning_effort thinking thinking_budget verbosity tool_choice
    parallel_tool_calls response_format format stream stream_usage service_tier""".split()  # noqa: SIM905
)
_STANDARD = {
    "ls_provider": "provider",
    "ls_temperature": "temperature",
    "ls_max_tokens": "max_tokens",
}
_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")


def model_name(invocation: Fields, metadata: Fields) -> str | None:
    name = metadata.get("ls_model_name") or invocation.get("model") or invocation.get("model_name")
    name = name or invocation.get("model_id")
    return name if isinstance(name, str) else None


def request(invocation: Fields, metadata: Fields) -> Fields:
    """The `params` and `tools` of a call."""
    params = {
        ours: metadata[key] for key, ours in _STANDARD.items() if metadata.get(key) is not None
    }
    for name, value in invocation.items():
        if name in _PARAMS and value is not None:
            params[name] = value
    payloads: Fields = {"params": params} if params else {}
    offered = invocation.get("tools") or invocation.get("functions")
    if isinstance(offered, list | tuple):
        tools = [_tool(each) for tool in offered for each in _declarations(tool)]
        if all(tools):  # part of the list would make a call to the rest look wrong
            payloads["tools"] = tools
    return payloads


def _declarations(tool: Any) -> Any:
    return (isinstance(tool, dict) and tool.get("function_declarations")) or [tool]


def _tool(tool: Any) -> Fields | None:
    """One tool, from the forms of OpenAI, Anthropic, Bedrock and Gemini."""
    if not isinstance(tool, dict):
        return None
    spec = tool.get("function") or tool.get("toolSpec") or tool
    name = spec.get("name") or spec.get("type")  # a provider's own tools have only a type
    if not isinstance(name, str):
        return None
    schema = spec.get("parameters") or spec.get("input_schema")
    schema = schema or spec.get("inputSchema", {}).get("json")
    return {"name": name, "description": spec.get("description", ""), "parameters": schema or {}}


def reply(result: LLMResult, requested: str | None) -> tuple[Fields, Any]:
    """The fields of a call's end, and its output. Of several choices, each repeats the usage."""
    if not (result.generations and result.generations[0]):
        return {}, None
    choice = result.generations[0][0]
    message = getattr(choice, "message", None)
    details = {
        **(result.llm_output or {}),
        **(choice.generation_info or {}),
        **getattr(message, "response_metadata", {}),
    }
    fields: Fields = {}
    counts = getattr(message, "usage_metadata", None) or {}
    if usage := _usage(counts, details):
        fields["usage"] = usage
    if counts.get("total_cost") == 0:  # how LangChain marks a reply from its cache
        fields["cached"] = True
    incomplete = details.get("incomplete_details")
    finish = incomplete.get("reason") if isinstance(incomplete, dict) else None
    for key in _FINISH_KEYS:
        finish = finish or details.get(key)
    if isinstance(finish, str):
        fields["finish"] = finish
    answered = details.get("model_name") or details.get("model")
    if isinstance(answered, str) and answered and answered != requested:
        fields |= {"meta": {"response_model": answered}} if requested else {"model": answered}
    return fields, message if message is not None else {"role": "assistant", "content": choice.text}


def _usage(counts: Fields, details: Fields) -> Fields | None:
    if "input_tokens" in counts:
        usage = {
            "input": counts["input_tokens"],
            "output": counts.get("output_tokens"),
            "cached": _detail(counts.get("input_token_details"), "cache_read"),
            "reasoning": _detail(counts.get("output_token_details"), "reasoning"),
        }
    elif isinstance(older := details.get("token_usage") or details.get("usage"), dict):
        usage = {
            "input": older.get("prompt_tokens", older.get("input_tokens")),
            "output": older.get("completion_tokens", older.get("output_tokens")),
            "cached": _detail(older.get("prompt_tokens_details"), "cached_tokens"),
            "reasoning": _detail(older.get("completion_tokens_details"), "reasoning_tokens"),
        }
    else:
        return None
    usage = {name: count for name, count in usage.items() if type(count) is int}
    return {"input": 0, "output": 0} | usage if usage.get("input") or usage.get("output") else None


def _detail(details: Any, name: str) -> Any:
    """OpenAI's client puts the service tier before the name, as in `priority_cache_read`."""
    if not details or not isinstance(details, dict):
        return None
    return details.get(name, details.get(f"priority_{name}", details.get(f"flex_{name}")))
