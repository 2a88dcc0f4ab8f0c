"""A chat message in any provider's or framework's shape, as the log has it."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, filled, objects, take, unwrap
from tracetui.spans.genai.content_blocks import is_call_or_result, sort_blocks, tool_call

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "aimessagechunk": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}


def messages_of(value: Any, role: str = "user") -> list[Object] | None:
    """`value` as messages, or None if it is not one. A message with tool results is several."""
    match value:
        case str():
            return [{"role": role, "content": value}]
        case [str(said), content] if said in ROLES:
            return _messages({"role": said, "content": content})
        case {"message": dict(inner)} if "role" not in value:
            return messages_of(filled({"finish_reason": value.get("finish_reason")}) | inner, role)
        case dict() if (fields := langchain_message(value)) is not None:
            return _messages(fields)
        case {"role": str()}:
            return _messages(value)
        case {"type": "reasoning"}:
            return _messages({"role": "assistant", "content": [value]})
        case dict() if is_call_or_result(value):
            return _messages({"role": "assistant", "content": [value]})
        case {"content": str() | list()} | {"parts": list()} | {"tool_calls": list()}:
            return _messages(value | {"role": role})
    return None


def langchain_message(value: Object) -> Object | None:
    """The fields of a message in any of LangChain's three serialisations, with its `role`."""
    match value:
        case {"type": "constructor", "id": [*_, str(name)], "kwargs": dict(fields)}:
            kind, is_message, _ = name.lower().partition("message")
            if not is_message or (kind not in ROLES and kind != "chat"):
                return None
        case {"type": str(kind), "data": {"content": _} as fields} if kind.lower() in ROLES:
            pass
        case {"type": str(kind), "content": _} if kind.lower() in ROLES and (
            kind in ("human", "ai") or "additional_kwargs" in value or "tool_call_id" in value
        ):
            fields = value
        case _:
            return None
    return {"role": kind} | {key: item for key, item in fields.items() if key != "type"}


def _messages(fields: Object) -> list[Object]:
    fields = dict(fields)
    said = str(fields.pop("role"))
    role = ROLES.get(said.lower().removeprefix("messagerole."), said)
    blocks = sort_blocks(take(fields, "content", "parts", "contents", "blocks"))
    extra = dict(as_object(fields.pop("additional_kwargs", None)))
    listed = [unwrap(group.pop("tool_calls", None)) for group in (fields, extra)]
    legacy = [group.pop("function_call", None) for group in (fields, extra)]
    calls = [tool_call(call) for call in objects(listed[0]) or objects(listed[1] or legacy)]
    known = {str(call["id"]) for call in calls}
    calls += [call for call in blocks.calls if str(call["id"]) not in known]
    invalid = [
        call | {"error": "the arguments are not JSON"}
        for call in calls
        if isinstance(call["args"], str)
    ]
    if fields.get("status") == "success":
        del fields["status"]
    if fields.get("type") == "message":
        del fields["type"]
    if "tool_call_id" in extra:
        fields["tool_call_id"] = extra.pop("tool_call_id")
    details = {
        "tool_calls": [call for call in calls if not isinstance(call["args"], str)],
        "invalid_tool_calls": take(fields, "invalid_tool_calls") or invalid,
        "reasoning": blocks.reasoning
        or take(fields, "reasoning_content")
        or take(extra, "reasoning_content"),
        "additional_kwargs": filled(extra),
    }
    message = {"role": role, "content": blocks.content} | filled(details) | filled(fields)
    if blocks.results and not (blocks.content or calls or blocks.reasoning):
        return [filled(fields) | result for result in blocks.results]
    return [*blocks.results, message]
