"""LangChain's message objects in the log's form, read from their fields with no import of it."""

from typing import Any

from tracetui.spans.genai.messages import ROLES, reasoning_in, transcript_of

_INVALID_CALL = ("id", "name", "args", "error")


def message_to_log(fields: dict[str, Any]) -> dict[str, Any]:
    """From a message's stored fields. Its content stays as it is, so that this is quick."""
    kind = fields.get("role") or fields["type"]
    view = {"role": ROLES.get(kind) or ROLES.get(kind.lower(), kind), "content": fields["content"]}
    if calls := fields.get("tool_calls"):
        view["tool_calls"] = [
            {"id": call.get("id"), "name": call.get("name"), "args": call.get("args")}
            for call in calls
        ]
    if calls := fields.get("invalid_tool_calls"):
        view["invalid_tool_calls"] = [{key: c.get(key) for key in _INVALID_CALL} for c in calls]
    if extras := fields["additional_kwargs"]:
        _add_extras(view, extras)
    for name in ("tool_call_id", "name", "id"):
        if value := fields.get(name):
            view[name] = value
    if fields.get("status") == "error":
        view["status"] = "error"
    return view


def _add_extras(view: dict[str, Any], extras: dict[str, Any]) -> None:
    """What a provider says beside the content: its reasoning, a refusal, or a spoken reply."""
    if reasoning := reasoning_in(extras.get("reasoning_content") or extras.get("reasoning")):
        view["reasoning"] = "\n\n".join(reasoning)
    if source := extras.get("lc_source"):  # the middleware that wrote it, as a summary's says
        view["additional_kwargs"] = {"lc_source": source}
    if not view["content"]:
        view["content"] = extras.get("refusal") or transcript_of(extras) or view["content"]
