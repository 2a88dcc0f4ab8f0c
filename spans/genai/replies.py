"""The parser of a model's reply: its message, usage, finish reason, model, id and tier."""

from typing import Any

from msgspec.structs import replace

from tracetui.spans.genai.coerce import (
    Object,
    as_count,
    as_object,
    as_text,
    filled,
    first,
    objects,
    unwrap,
)
from tracetui.spans.genai.messages import read_all, read_message, role_of
from tracetui.spans.genai.types import Message, Outcome, Reply
from tracetui.spans.genai.usage import reported_cost, usage_of
from tracetui.spans.model.usage import total_usage

_FINISHES = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_USAGES = ("usage_metadata", "usageMetadata", "token_usage", "tokenUsage", "usage")
_MODELS = ("model_name", "model", "modelVersion", "model_version")
_IDS = ("responseId", "response_id", "id")
_TIERS = ("service_tier", "serviceTier")
_REASONS = (
    ("incomplete_details", "reason"),
    ("promptFeedback", "blockReason"),
    ("prompt_feedback", "block_reason"),
)
_VERTEX_TIERS = {"ON_DEMAND_PRIORITY": "priority", "ON_DEMAND_FLEX": "flex"}
_WRAPPING = frozenset(
    [
        *_FINISHES,
        *_USAGES,
        *("role", "choices", "candidates", "generations", "tool_calls", "toolName"),
        *("additional_kwargs", "kwargs", "data", "index", "type", "parts"),
    ]
)
_CUT_OFF = frozenset(
    [
        *("length", "max_tokens", "max_output_tokens", "model_length", "token_limit"),
        "model_context_window_exceeded",
    ]
)
_BLOCKED = frozenset(
    [
        *("content_filter", "content-filter", "content_filtered", "guardrail_intervened"),
        *("refusal", "safety", "recitation", "blocklist", "prohibited_content", "spii"),
        *("language", "image_safety", "image_prohibited_content", "image_recitation"),
        *("model_armor", "jailbreak"),
    ]
)
_MALFORMED = frozenset(
    [
        *("malformed_function_call", "unexpected_tool_call", "malformed_response"),
        *("malformed_tool_use", "malformed_model_output"),
    ]
)


def is_blocked(finish: str | None) -> bool:
    """Whether a finish reason says that the provider's filter stopped the prompt or the reply."""
    return finish is not None and finish.lower() in _BLOCKED


def is_malformed(finish: str | None) -> bool:
    """Whether a finish reason says that the provider could not parse what its model wrote."""
    return finish is not None and finish.lower() in _MALFORMED


def is_cut_off(finish: str | None) -> bool:
    """Whether a finish reason says that the reply met a limit on tokens."""
    return finish is not None and finish.lower() in _CUT_OFF


def reply_message(output: Any) -> Message:
    """The message in a model span's `output`. Of several choices, programs take the first."""
    if type(output) is list and output and all(map(role_of, output)):
        output = output[0]
    return read_message(output) if role_of(output) else read_reply(output).message


def read_reply(document: Any) -> Reply:
    """A provider's whole reply, LangChain's result, a message, or text. Nothing is refused."""
    items, wrappers = _open(document)
    messages = read_all(items, "assistant")
    if not messages:
        text = as_text(document) if items else None
        messages = [read_message({"role": "assistant", "content": text})]
    message = messages[0] if len(messages) == 1 else _joined(messages)
    details = as_object(message.extra.get("response_metadata"))
    for wrapper in (*wrappers, *objects([document])):
        details = filled(wrapper) | details
    outcome = read_outcome(details | message.extra, message.content)
    if message.extra.get("finish_reason") == outcome.finish:
        message.extra.pop("finish_reason", None)
    return Reply(message, outcome, is_wrapped=bool(wrappers) or len(messages) > 1)


def decode_reply(output: Any) -> Any:
    """The document that another tool stored as JSON text. JSON that the model wrote stays text."""
    document = sample = unwrap(output)
    if not isinstance(output, str) or isinstance(document, str):
        return document
    if isinstance(document, list):
        sample = document[0] if document else None
    is_wrapping = isinstance(sample, dict) and (len(sample) < 2 or not _WRAPPING.isdisjoint(sample))
    return document if is_wrapping else output


def read_outcome(details: Object, content: Any = None) -> Outcome:
    """From the fields around a reply's message, merged. `content` shows server-side searches."""
    counts = [each for each in map(details.get, _USAGES) if type(each) is dict]
    raw = counts[-1] if counts else {}  # the provider's own, which LangChain's leaves things out of
    usage = next(filter(None, map(usage_of, counts)), None)
    if usage is None and "eval_count" in details:  # Ollama has no object for them
        usage = usage_of(details)
    if usage and "iterations" in raw:  # Claude bills a compaction apart from the reply
        compactions = (
            each for each in objects(raw["iterations"]) if each.get("type") == "compaction"
        )
        usage = total_usage([usage, *map(usage_of, compactions)])
    if usage and (searches := _searches(details, raw, content)):
        usage = replace(usage, **searches)
    cost = reported_cost(raw)
    return Outcome(
        usage,
        _once(_finish(details)),
        _once(_word(details, _MODELS)),
        _word(details, _IDS),
        _once(_service_tier(details, raw)),
        reported_cost(details) if cost is None else cost,
    )


def _word(details: Object, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if (word := details.get(key)) and isinstance(word, str):
            return str.__str__(word)  # Google's may be members of an enum
    return None


def _once(word: str | None) -> str | None:
    """LangChain joins what several chunks say, which makes `lengthlength` of a repeated word."""
    return word and word[: (word + word).find(word, 1)]


def _finish(details: Object) -> str | None:
    for holder, key in _REASONS:
        if holder in details and type(found := details[holder]) is dict and found.get(key):
            return _word(found, (key,))
    is_response = details.get("object") == "response"
    return _word(details, (*_FINISHES, "status") if is_response else _FINISHES)


def _service_tier(details: Object, usage: Object) -> str | None:
    if usage.get("speed") == "fast":  # Anthropic's fast mode is priced as a tier is
        return "fast"
    if type(details.get("serviceTier")) is dict:  # on Bedrock
        return _word(details["serviceTier"], ("type",))
    if traffic := _word(usage, ("trafficType", "traffic_type")):
        return _VERTEX_TIERS.get(traffic)
    return _word(details, _TIERS) or _word(usage, _TIERS)


def _searches(details: Object, usage: Object, content: Any) -> dict[str, int]:
    """The searches that the provider ran and bills, by their fields in `Usage`."""
    counts = _searches_among(content) if type(content) is list else {}
    if own := usage.get("server_tool_use"):
        counts["web_searches"] = as_count(as_object(own).get("web_search_requests")) or 0
    elif grounding := details.get("grounding_metadata") or details.get("groundingMetadata"):
        counts["web_searches"] = _grounding_searches(as_object(grounding), _word(details, _MODELS))
    return counts and {name: count for name, count in counts.items() if count > 0}


def _grounding_searches(grounding: Object, model: str | None) -> int:
    """Gemini bills each query, but before its third version each prompt."""
    queries = first(grounding, "web_search_queries", "webSearchQueries")
    count = len(set(map(str, queries))) if isinstance(queries, list) else 0
    return min(count, 1) if "gemini-2" in (model or "") else count


def _searches_among(blocks: list[Any]) -> dict[str, int]:
    """Opening a page is free, and so is a search that failed."""
    web = files = 0
    for block in blocks:
        match block:
            case {"action": {"type": kind}} | {"args": {"type": kind}} if kind != "search":
                pass
            case {"type": "web_search_tool_result", "content": {"error_code": _}} | {
                "status": "error",
                "extras": {"block_type": "web_search_tool_result"},
            }:
                web -= 1
            case {"type": "web_search_call"} | {
                "type": "server_tool_use" | "server_tool_call",
                "name": "web_search",
            }:
                web += 1
            case {"type": "file_search_call"} | {"type": "server_tool_call", "name": "file_search"}:
                files += 1
    return {"web_searches": web, "file_searches": files}


def _open(document: Any) -> tuple[list[Any], list[Object]]:
    """The items of the reply, and the objects that were wrapped around them, innermost first."""
    match document:
        case {"generations": [[dict(choice), *_], *_] | [dict(choice), *_]}:
            shared = as_object(first(document, "llm_output", "llmOutput"))
            return [_chosen(choice)], [as_object(choice.get("generation_info")), shared]
        case {"choices": [dict(choice), *_]} | {"candidates": [dict(choice), *_]}:
            return [_chosen(choice)], [choice]
        case {"role": _}:
            return [document], []
        case {"message": dict(message)} | {"content": {"parts": _} as message}:
            return [message], [document]
        case {"output": list(items)} | {"messages": list(items)}:
            return items, [document]
        case {"output": dict(inner)} if "output" not in as_object(inner.get("output")):
            items, wrappers = _open(inner)
            return items, [*wrappers, document]
        case {"text": str(text)} | {"output": str(text)} | {"completion": str(text)}:
            return [text], [document]
        case {"response": str(text), "done": _}:
            return [{"content": text, "thinking": document.get("thinking")}], [document]
    return document if isinstance(document, list) else [document], []


def _chosen(choice: Object) -> Any:
    return first(choice, "message", "content", "text") or ""


def _joined(messages: list[Message]) -> Message:
    """Some APIs give a reply's reasoning, its text and each of its calls as an item of its own."""
    contents = [message.content for message in messages if message.content]
    blocks = [block for each in contents for block in (each if type(each) is list else [each])]
    reply = read_message({"role": messages[0].role, "content": blocks})
    for message in reversed(messages):
        reply.reasoning[:0], reply.calls[:0] = message.reasoning, message.calls
        reply.id, reply.name = message.id or reply.id, message.name or reply.name
        reply.extra |= message.extra
    return reply
