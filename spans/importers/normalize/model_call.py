"""A model call's request and response, in any wrapping, as a list of messages and one reply."""

from typing import TYPE_CHECKING, Any

from tracetui.spans.genai.coerce import Object, as_object, as_text, filled, first, take, unwrap
from tracetui.spans.genai.content_blocks import tool_definitions
from tracetui.spans.genai.messages import messages_of
from tracetui.spans.genai.usage import usage_of

if TYPE_CHECKING:
    from tracetui.spans.importers.normalize.draft import Draft

_PROMPTS = ("messages", "contents", "prompts", "prompt", "input")
_INSTRUCTIONS = ("system", "system_instruction", "systemInstruction", "instructions")
_FINISHES = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_USAGES = ("usage_metadata", "usageMetadata", "token_usage", "tokenUsage", "usage")
_WRAPPING = frozenset(
    [
        *_FINISHES,
        *_USAGES,
        "role",
        "choices",
        "candidates",
        "generations",
        "tool_calls",
        "toolName",
        "additional_kwargs",
        "kwargs",
        "data",
        "index",
        "type",
        "parts",
    ]
)


def tidy(draft: "Draft") -> None:
    """Settle a model span's messages, and take from them what its fields do not say yet."""
    if draft.input is not None or draft.system:
        _tidy_request(draft)
    if draft.output is not None:
        _tidy_response(draft)
    offered = take(draft.params, "tools", "functions")
    draft.tools = tool_definitions(draft.tools or offered or [])
    asked_for = first(draft.meta, "ls_model_name") or first(draft.params, "model", "model_name")
    draft.model = draft.model or as_text(asked_for)
    draft.params = filled(draft.params)


def _tidy_request(draft: "Draft") -> None:
    request, rest = unwrap(draft.input), {}
    if isinstance(request, dict) and "role" not in request and first(request, *_PROMPTS):
        rest = dict(request)
        request = unwrap(take(rest, *_PROMPTS))
        if isinstance(rest.get("config"), dict):
            rest |= rest.pop("config")
    items = [] if request is None else request if isinstance(request, list) else [request]
    if len(items) == 1 and isinstance(items[0], list) and messages_of(items[0]) is None:
        items = items[0]  # LangChain's batch of one
    # Langfuse lists the tools that were offered among the messages.
    offered = [item for item in items if _is_definition(item)]
    prompt = _conversation([item for item in items if not _is_definition(item)], "user")
    if prompt is None:
        prompt, rest = [{"role": "user", "content": as_text(draft.input) or ""}], {}
    if system := take(rest, *_INSTRUCTIONS) or unwrap(draft.system):
        is_message = isinstance(system, dict)
        said = system | {"role": "system"} if is_message else {"role": "system", "content": system}
        if (instructions := messages_of(said) or []) != prompt[: len(instructions)]:
            prompt = instructions + prompt
    draft.input, draft.params = prompt, rest | draft.params
    draft.tools = draft.tools or [item["content"] for item in offered]


def _is_definition(item: Any) -> bool:
    match item:
        case {"role": "tool", "content": {"type": "function"} | {"input_schema": _}}:
            return "tool_call_id" not in item
    return False


def _conversation(items: list[Any], role: str) -> list[Object] | None:
    found = [messages_of(item, role) for item in items]
    return None if None in found else [message for each in found for message in each or ()]


def _tidy_response(draft: "Draft") -> None:
    response = unwrap(draft.output)
    items, around = ([draft.output], []) if _is_answer(draft.output, response) else _open(response)
    replies = _conversation(items, "assistant")
    if not replies:
        replies = [{"role": "assistant", "content": as_text(draft.output) or ""}]
    reply = replies[0] if len(replies) == 1 else _as_one(replies)
    if around or len(replies) > 1:
        draft.meta.setdefault("raw_output", response)
    sources = [reply, as_object(reply.get("response_metadata")), *around, as_object(response)]

    def find(*keys: str) -> list[Any]:
        return [source[key] for key in keys for source in sources if source.get(key)]

    draft.usage = draft.usage or next(filter(None, map(usage_of, find(*_USAGES))), None)
    draft.finish = draft.finish or next(map(as_text, find(*_FINISHES)), None)
    draft.model = draft.model or next(map(as_text, find("model_name", "model")), None)
    if reply.get("finish_reason") == draft.finish:
        reply.pop("finish_reason", None)
    draft.output = reply


def _is_answer(text: Any, parsed: Any) -> bool:
    """Whether the model itself wrote this JSON, as opposed to its being a wrapping of the reply."""
    if not isinstance(text, str) or isinstance(parsed, str):
        return False
    if isinstance(parsed, list):
        return not parsed or not isinstance(parsed[0], dict) or _is_answer(text, parsed[0])
    return len(parsed) > 1 and _WRAPPING.isdisjoint(parsed)


def _open(response: Any) -> tuple[list[Any], list[Object]]:
    """The reply's messages, and the objects that were wrapped around them."""
    match response:
        case {"generations": [[dict(choice), *_], *_] | [dict(choice), *_]}:
            around = [
                as_object(choice.get("generation_info")),
                as_object(response.get("llm_output")),
            ]
            around.append(as_object(response.get("llmOutput")))
            return [choice.get("message") or choice.get("text") or ""], around
        case {"choices": [dict(choice), *_]}:
            return [choice.get("message") or choice.get("text") or ""], [choice]
        case {"candidates": [{"content": dict(message)} as choice, *_]}:
            return [message], [choice]
        case {"role": _}:
            return [response], []
        case {"message": dict(message)} | {"content": {"parts": _} as message}:
            return [message], [response]
        case {"output": list(items)} | {"messages": list(items)}:
            return items, [response]
        case {"output": dict(inner)}:
            items, around = _open(inner)
            return items, [*around, response]
        case {"text": str(text)} | {"output": str(text)} | {"completion": str(text)}:
            return [text], [response]
    return response if isinstance(response, list) else [response], []


def _as_one(replies: list[Object]) -> Object:
    """Some APIs give a reply's thoughts, text and each of its calls as an item of its own."""
    reply: Object = {}
    for each in reversed(replies):
        reply |= filled(each)
    if calls := [call for each in replies for call in each.get("tool_calls", ())]:
        reply["tool_calls"] = calls
    texts = [
        each["content"] for each in replies if each["content"] and isinstance(each["content"], str)
    ]
    return {"role": "assistant", "content": ""} | reply | filled({"content": "\n".join(texts)})
