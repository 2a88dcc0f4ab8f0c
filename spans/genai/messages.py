"""The parser of chat messages, their content blocks and their tool calls, in every known shape."""

from itertools import filterfalse
from typing import Any, Literal

from msgspec import Struct, ValidationError, convert

from tracetui.spans.genai.coerce import (
    Object,
    as_object,
    as_text,
    filled,
    first,
    from_repr,
    is_empty,
    objects,
    take,
    unwrap,
)
from tracetui.spans.genai.types import Message, ToolCall

ROLES = {
    **dict.fromkeys(("system", "developer", "systemmessagechunk"), "system"),
    **dict.fromkeys(("user", "human", "humanmessagechunk"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "toolmessagechunk", "functionmessagechunk"), "tool"),
}

# What a content block is, by its `type`.
_KINDS = {
    **dict.fromkeys(("text", "input_text", "output_text", "refusal"), "text"),
    **dict.fromkeys(("reasoning", "thinking", "reasoning_content", "thought"), "reasoning"),
    **dict.fromkeys(("redacted_thinking",), "reasoning"),
    **dict.fromkeys(("tool_call", "tool-call", "tool_use", "invalid_tool_call"), "call"),
    **dict.fromkeys(("function", "function_call", "custom_tool_call"), "call"),
    **dict.fromkeys(("tool_call_response", "tool_result", "tool-result"), "result"),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), "result"),
}
# Bedrock and Gemini have no `type`, and name a block by the key that holds it.
_KEYED = {
    **dict.fromkeys(("toolUse", "functionCall", "function_call", "tool_call"), "call"),
    **dict.fromkeys(("toolResult", "functionResponse", "function_response"), "result"),
    **dict.fromkeys(("reasoningContent",), "reasoning"),
}
_BARE_TEXT = {"text", "thought", "thoughtSignature", "thought_signature"}
_TEXT_KEYS = ("text", "content", "refusal")
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_WITHIN_REASONING = (*_REASONING_KEYS, "reasoningText", "text", "content", "summary")
_CALL_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id")
_MOST_BLOCKS = 1_000  # a longer list is a tool's data


class _PlainCall(Struct, forbid_unknown_fields=True):
    id: str | None
    name: str
    args: Object


class _PlainMessage(Struct, forbid_unknown_fields=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[_PlainCall, ...] = ()
    id: str | None = None
    name: str | None = None
    tool_call_id: str | None = None


def role_of(value: Any) -> str | None:
    """The role of a value that can only be a message; None for any other, as in a graph's state."""
    if type(value) is dict and type(role := value.get("role")) is str:
        has_body = "content" in value or "tool_calls" in value or "parts" in value
        return _role(role) if has_body and 0 < len(role) <= 32 else None
    match value:
        case {"type": "human" | "ai" | "system" | "tool" as role, "content": _}:
            return ROLES[role]
        case ["user" | "human" | "assistant" | "ai" | "system" as role, str()]:
            return ROLES[role]
    return None


def read_message(value: Any) -> Message:
    """A value that is no message reads as the content of one with no role."""
    if message := _logged(value):
        return message
    fields = _fields(value, "")
    return Message("", value, value, [value]) if fields is None else _message(value, fields)


def read_messages(value: Any, role: str = "user") -> list[Message] | None:
    """One item of a prompt or reply, or None if it is no message. `role` is the default.

    Tool results among its blocks become messages of their own, ahead of the rest.
    """
    if message := _logged(value):
        return [message]
    fields = _fields(value, role)
    return None if fields is None else split_results(_message(value, fields))


def read_all(items: list[Any], role: str = "user") -> list[Message] | None:
    """The messages of a prompt's or a reply's items; None if any item is no message."""
    found = [read_messages(item, role) for item in items]
    return None if None in found else [message for each in found for message in each or ()]


def as_logged(prompt: list[Any]) -> list[Object]:
    """A prompt in the log's form. An item that is no message, such as a reference, is a block."""
    logged = []
    for item in prompt:
        is_only_text = type(item) is dict and len(item) == 2 and type(item.get("content")) is str
        if is_only_text and item.get("role") in ("user", "assistant", "system"):
            logged.append(item)  # as most are, it is in that form already
        else:
            messages = read_messages(item) or [read_message({"role": "user", "content": [item]})]
            logged += [message.to_log() for message in messages]
    return logged


def split_results(message: Message) -> list[Message]:
    """The tool results among a message's blocks, and then the message if anything is left of it."""
    results, rest = [], []
    for item in message.content if _is_blocks(message.content, message.role) else ():
        kind, block = _kind_of(item)
        if kind == "result":
            results.append(_result(message, block))
        else:
            rest.append(item)
    if not results:
        return [message]
    _read_content(message, rest)
    if message.parts or message.calls or message.reasoning:
        return [*results, message]
    for result in results:
        result.id, result.extra = message.id, message.extra | result.extra
    return results


def text_of(content: Any) -> str:
    """The text of a message's content, or of a streamed piece of it, run together."""
    if isinstance(content, str):
        return content
    kinds = map(_kind_of, content if isinstance(content, list) else ())
    return "".join([first(block, *_TEXT_KEYS) or "" for kind, block in kinds if kind == "text"])


def streamed_reasoning(content: Any, extras: Object) -> str:
    """The reasoning in a streamed piece: among its blocks, or in a field beside them."""
    blocks = [block for kind, block in map(_kind_of, objects(content)) if kind == "reasoning"]
    return "".join(reasoning_in(blocks) or reasoning_in(first(extras, *_REASONING_KEYS)))


def reasoning_in(value: Any, depth: int = 6) -> list[str]:
    """The readable text of a reasoning block or field. Signatures and encrypted parts are none."""
    if depth and isinstance(value, dict):
        return reasoning_in(first(value, *_WITHIN_REASONING), depth - 1)
    if depth and isinstance(value, list):
        return [text for item in value for text in reasoning_in(item, depth - 1)]
    return [value] if value and isinstance(value, str) else []


def langchain_message(value: Object) -> Object | None:
    """The fields of a message in any of LangChain's three serialisations, with its `role`."""
    match value:
        case {"type": "constructor", "id": [*_, str(name)], "kwargs": dict(fields)}:
            kind, is_message, _ = name.lower().partition("message")
            is_known = bool(is_message) and (kind in ROLES or kind == "chat")
        case {"type": str(kind), "data": {"content": _} as fields}:
            is_known = kind.lower() in ROLES
        case {"type": str(kind), "content": _} as fields:
            is_marked = not fields.keys().isdisjoint(("additional_kwargs", "tool_call_id"))
            is_known = kind in ("human", "ai") or (is_marked and kind.lower() in ROLES)
        case _:
            return None
    return {"role": kind} | fields | {"type": None} if is_known else None


def _role(name: str) -> str:
    return ROLES.get(name) or ROLES.get(name.lower().removeprefix("messagerole."), name)


def _logged(value: Any) -> Message | None:
    """A short cut for nearly every message: one of text, in the log's own form."""
    try:
        plain = convert(value, _PlainMessage)
    except (ValidationError, UnicodeError):
        return None
    parts = [plain.content] if plain.content or plain.role == "tool" else []
    calls = [ToolCall(call.id, call.name, call.args) for call in plain.tool_calls]
    return Message(
        plain.role, value, plain.content, parts, [], calls, plain.id, plain.name, plain.tool_call_id
    )


def _fields(value: Any, role: str) -> Object | None:
    """A message's fields with its `role`, in a new dict."""
    match value:
        case {"role": str()}:
            return dict(value)
        case str():
            return {"role": role, "content": value}
        case [str(said), content] if said in ROLES:
            return {"role": said, "content": content}
        case {"message": dict(inner)} if "message" not in inner:
            return _fields(filled({"finish_reason": value.get("finish_reason")}) | inner, role)
        case dict():
            return langchain_message(value) or _fields_without_role(value, role)
    return None


def _fields_without_role(value: Object, role: str) -> Object | None:
    if _kind_of(value)[0] in ("reasoning", "call", "result"):  # an item of the Responses API
        return {"role": "assistant", "content": [value]}
    match value:
        case {"type": "system" | "tool" as kind, "content": _}:
            return value | {"role": kind, "type": None}
        case {"content": str() | list()} | {"parts": list()} | {"tool_calls": list()}:
            return value | {"role": role}
        case {"type": str(kind)} if kind.endswith("_call"):  # of the provider's own tool
            return {"role": "assistant", "content": [value]}
    return None


def _message(value: Any, fields: Object) -> Message:
    """Takes what it understands out of `fields`, and keeps the rest as `extra`."""
    message = Message(_role(str(fields.pop("role"))), value)
    content = take(fields, "content", "parts", "contents", "blocks")
    if fields:
        content = _read_fields(message, fields, content)
    _read_content(message, content)
    return message


def _read_fields(message: Message, fields: Object, content: Any) -> Any:
    """Read what stands beside the content. Returns the content, or what stands in for it."""
    more = dict(as_object(fields.pop("additional_kwargs", None)))
    message.calls = _listed_calls(fields, more)
    for group in (fields, more):
        for key in _REASONING_KEYS:
            if key in group and (texts := reasoning_in(group[key])):
                message.reasoning = texts
                del group[key]
        if not content:
            content = group.pop("refusal", None) or transcript_of(group) or content
    message.id = as_text(fields.pop("id", None))
    message.name = as_text(take(fields, "name", "tool_name"))
    message.call_id = as_text(take(fields, "tool_call_id") or take(more, "tool_call_id"))
    message.failed = fields.get("status") == "error"
    for key, usual in (("status", ("error", "success", "completed")), ("type", ("message",))):
        if fields.get(key) in usual:
            del fields[key]
    message.extra = filled(fields | {"additional_kwargs": filled(more)})
    return content


def transcript_of(fields: Object) -> str | None:
    """The words of a spoken reply."""
    match fields:
        case {"audio": {"transcript": str(text)}}:
            return text
    return None


def _listed_calls(fields: Object, more: Object) -> list[ToolCall]:
    """LangChain repeats the provider's own list in `more`, and older APIs have a single call."""
    own = _take_objects(fields, "tool_calls") + _take_objects(fields, "invalid_tool_calls")
    repeated = _take_objects(more, "tool_calls")
    single = objects([fields.pop("function_call", None), more.pop("function_call", None)])
    return [_tool_call(call) for call in own or repeated or single]


def _take_objects(fields: Object, key: str) -> list[Object]:
    """Remove a list of objects. Anything else under that key stays, to be shown as it is."""
    listed = unwrap(fields.get(key))
    if not isinstance(listed, list) or len(objects(listed)) < len(listed):
        return []
    del fields[key]
    return listed


def _read_content(message: Message, content: Any) -> None:
    if _is_blocks(content, message.role):
        _read_blocks(message, content)
    else:
        message.content = "" if content is None else content
        message.parts = [content] if content not in (None, "") or message.role == "tool" else []


def _read_blocks(message: Message, items: list[Any]) -> None:
    """Reasoning and calls move to their own fields, and the other blocks stay in order."""
    blocks, parts, is_only_text = [], [], True
    for item in items:
        kind, block = _kind_of(item)
        if kind == "reasoning":
            message.reasoning += filterfalse(message.reasoning.__contains__, reasoning_in(block))
        elif kind == "call" and message.role != "tool":
            _add_call(message.calls, _tool_call(block))
        elif kind != "text":
            blocks.append(item)
            parts.append(item)
            is_only_text = False
        elif text := take(rest := filled(block | {"type": None}), *_TEXT_KEYS):
            blocks.append({"type": "text", "text": text} | rest)
            parts.append(text)
            is_only_text &= not rest
    message.content, message.parts = "\n".join(parts) if is_only_text else blocks, parts


def _is_blocks(content: Any, role: str) -> bool:
    if not isinstance(content, list) or len(content) > _MOST_BLOCKS:
        return False
    return role != "tool" or any(
        _kind_of(item)[0] in ("text", "result") for item in objects(content)
    )


def _add_call(calls: list[ToolCall], call: ToolCall) -> None:
    """Many providers give a call both as a block and in a list."""
    if call.id:
        is_repeat = any(other.id == call.id for other in calls)
    else:
        is_repeat = any(o.id and (o.name, o.args) == (call.name, call.args) for o in calls)
    if not is_repeat and (call.name or call.args):
        calls.append(call)


def _kind_of(item: Any) -> tuple[str | None, Object]:
    """Whether a block is `text`, `reasoning`, a `call` or a `result`, and the fields of that."""
    if isinstance(item, str):
        return "text", {"text": item}
    if not isinstance(item, dict):
        return None, {}
    for key in _KEYED.keys() & item.keys():
        if isinstance(item[key], dict):
            return _KEYED[key], item[key]
    kind = _KINDS.get(str(item["type"])) if item.get("type") else _untyped_kind(item)
    if kind == "text" and not isinstance(first(item, *_TEXT_KEYS), str | None):
        return None, item
    return kind, item


def _untyped_kind(block: Object) -> str | None:
    if "toolName" in block:
        return "call"
    if isinstance(block.get("text"), str) and filled(block).keys() <= _BARE_TEXT:
        return "reasoning" if block.get("thought") is True else "text"
    return None


def _tool_call(fields: Object) -> ToolCall:
    fields = dict(as_object(fields.get("tool_call")) or fields)
    for holder in ("function", "custom"):
        if isinstance(fields.get(holder), dict):
            fields |= fields.pop(holder)
    args, error = _take_arguments(fields)
    call_id, name = as_text(take(fields, *_CALL_IDS)), as_text(take(fields, "name", "toolName"))
    return ToolCall(call_id, name or "", args, error, filled(fields | {"id": None, "type": None}))


def _take_arguments(fields: Object) -> tuple[Any, str | None]:
    """A call's arguments, and why they could not be parsed. A custom tool takes free text."""
    promises_json = "arguments" in fields
    given = take(fields, "args", "arguments", "input", "parameters")
    if error := as_text(fields.pop("error", None)):
        return given, error
    args = {} if is_empty(given) else from_repr(given)
    is_broken = isinstance(args, str) and (promises_json or args.lstrip().startswith("{"))
    return args, "the arguments are not JSON" if is_broken else None


def _result(holder: Message, block: Object) -> Message:
    fields = dict(block)
    content = take(fields, "response", "result", "content", "output")
    message = Message("tool", holder.value)
    message.call_id = as_text(take(fields, *_CALL_IDS)) or holder.call_id
    message.name = as_text(take(fields, "name", "toolName")) or holder.name
    is_error = take(fields, "is_error", "isError") or take(fields, "status") == "error"
    message.failed = bool(is_error) or holder.failed
    message.extra = filled(fields | {"type": None})
    _read_content(message, content)
    return message
