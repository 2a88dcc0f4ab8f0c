"""OpenInference, the convention of Arize's instrumentations and of Phoenix."""

import re
from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, as_text, take, take_list, unwrap
from tracetui.spans.importers.normalize.draft import Draft, take_object
from tracetui.spans.importers.semconv.convention import Convention, SpanEvent, first_time
from tracetui.spans.model.span import Kind

KIND = "openinference.span.kind"
_KINDS: dict[str, dict[str, Kind]] = {
    KIND: {
        "llm": "model",
        "tool": "tool",
        "retriever": "retriever",
        "agent": "graph",
        "chain": "chain",
        "prompt": "chain",
        "embedding": "embedding",
        "reranker": "function",
    }
}
_TOKENS = {
    "llm.token_count.prompt": "input",
    "llm.token_count.completion": "output",
    "llm.token_count.prompt_details.cache_read": "cached",
    "llm.token_count.prompt_details.cache_write": "cache_write",
    "llm.token_count.prompt_details.audio": "input_audio",
    "llm.token_count.completion_details.reasoning": "reasoning",
    "llm.token_count.completion_details.audio": "output_audio",
}
_BILLING = {
    "model": ("llm.model_name", "embedding.model_name"),
    "provider": ("llm.provider", "llm.system"),
    "cost": ("llm.cost.total",),
}

_HELPER = re.compile(r"Runnable.*|.*Parser")
_LANGCHAINS_OWN = re.compile(r'{"messages": ?\[\[{"lc"|{"generations"')


def _read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    draft.add_meta(metadata := take_object(attributes, "metadata"))
    draft.add_meta({"tags": unwrap(take(attributes, "tag.tags"))})
    given, returned = _value(attributes, "input"), _value(attributes, "output")
    if draft.kind == "model":
        draft.input = _messages(attributes, "llm.input_messages", given)
        draft.output = _messages(attributes, "llm.output_messages", returned)
        _read_model(draft, attributes, events)
    elif draft.kind == "tool":
        draft.name = as_text(take(attributes, "tool.name")) or draft.name
        draft.call_id = as_text(take(attributes, "tool.id", "tool_call.id"))
        is_langchain = metadata.keys() & {"langgraph_node", "ls_integration"}
        if is_langchain and given is None and returned is not None:
            given = {}  # its instrumentation leaves out arguments that are empty
    elif documents := take_list(attributes, "retrieval.documents"):
        draft.output = list(map(_document, documents))
    elif draft.kind == "graph" and _HELPER.fullmatch(draft.name):
        draft.kind = "chain"  # whatever has "agent" in its name is called one
    draft.set_payloads(given, returned)


def _value(attributes: Object, side: str) -> Any:
    if attributes.get(f"{side}.mime_type") in ("application/json", "text/plain"):
        del attributes[f"{side}.mime_type"]
    return attributes.pop(f"{side}.value", None)


def _messages(attributes: Object, name: str, value: Any) -> Any:
    """The flattened messages, unless `value` has LangChain's own, which say all that and more."""
    flattened = take_list(attributes, name) or unwrap(take(attributes, name))
    if _LANGCHAINS_OWN.match(str(value)) and as_object(value):  # a limit on length may have cut it
        return None
    return [_message(item) for item in flattened or ()] or None


def _message(item: Object) -> Object:
    fields = dict(item.get("message") or {k.removeprefix("message."): v for k, v in item.items()})
    if blocks := take(fields, "contents"):
        text = [fields["content"]] if fields.get("content") else []
        fields["content"] = text + [block.get("message_content", block) for block in blocks]
    if name := take(fields, "function_call_name"):
        fields["function_call"] = {
            "name": name,
            "args": take(fields, "function_call_arguments_json"),
        }
    return {"content": ""} | fields


def _read_model(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    draft.finish = as_text(take(attributes, "llm.finish_reason"))
    draft.params = take_object(attributes, "llm.invocation_parameters")
    draft.tools = [
        tool.get("tool", tool).get("json_schema", tool)
        for tool in take_list(attributes, "llm.tools")
    ]
    draft.first_token = first_time(events, "First Token Stream Event", "new_token")


def _document(item: Object) -> Object:
    fields = dict(item.get("document", item))
    content, metadata = take(fields, "content"), unwrap(take(fields, "metadata"))
    return {"page_content": content or "", "metadata": metadata or {}} | fields


CONVENTION = Convention(
    ("openinference", "input", "output", "llm", "metadata"),
    _read,
    _KINDS,
    _TOKENS,
    threads=("session.id",),
    billing=_BILLING,
    documents=("output.value", "metadata", "llm.invocation_parameters"),
)
