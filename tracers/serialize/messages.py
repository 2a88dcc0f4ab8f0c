"""LangChain's messages in the log's form."""

from typing import Any

from langchain_core.messages import BaseMessage

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "function": "tool",
    "HumanMessageChunk": "user",
    "AIMessageChunk": "assistant",
    "SystemMessageChunk": "system",
    "ToolMessageChunk": "tool",
    "FunctionMessageChunk": "tool",
}


def message_view(message: BaseMessage) -> dict[str, Any]:
    fields = message.__dict__
    kind = fields.get("role") or fields["type"]
    view = {"role": _ROLES.get(kind, kind), "content": fields["content"]}
    if calls := fields.get("tool_calls"):
        view["tool_calls"] = [
            {"id": call.get("id"), "name": call.get("name"), "args": call.get("args")}
            for call in calls
        ]
    if calls := fields.get("invalid_tool_calls"):
        names = ("id", "name", "args", "error")
        view["invalid_tool_calls"] = [{name: call.get(name) for name in names} for call in calls]
    if extras := fields["additional_kwargs"]:
        if reasoning := _reasoning(extras.get("reasoning_content") or extras.get("reasoning")):
            view["reasoning"] = reasoning
        if refusal := extras.get("refusal"):
            view["content"] = view["content"] or refusal
    for name in ("tool_call_id", "name", "id"):
        if value := fields.get(name):
            view[name] = value
    if fields.get("status") == "error":
        view["status"] = "error"
    return view


def _reasoning(given: Any) -> str | None:
    """Reasoning that a provider puts beside the content: text, or OpenAI's list of summaries."""
    if isinstance(given, dict):
        parts = given.get("summary") or ()
        return "\n\n".join(part.get("text", "") for part in parts if isinstance(part, dict))
    return given if isinstance(given, str) else None


def text_of(content: Any) -> str:
    """The text in a message's content, which may be a list of blocks."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else ()
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return "".join(text for text in texts if isinstance(text, str))
