"""Messages as a reader wants them: who said what, which result answers which call, what is new."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_READ = {"role", "type", "content", "tool_calls", "invalid_tool_calls", "reasoning"}
_READ |= {"tool_call_id", "name", "id", "status"}
_MOST_RESULTS = 1_000


class Call(Struct):
    """A tool call that a model asked for. `error` says why it could not be parsed."""

    id: str | None
    name: str
    args: Any
    error: str | None = None
    result: "Message | None" = None
    span: str | None = None
    """The id of the tool span that ran it."""


class Message(Struct):
    role: str
    value: Any
    """The message as it stands in the log."""
    reasoning: list[str] = []
    parts: list[Any] = []
    """Texts, and the blocks that are not text."""
    calls: list[Call] = []
    name: str | None = None
    call_id: str | None = None
    failed: bool = False
    extra: dict[str, Any] = {}
    """Whatever else it holds."""


def role_of(value: Any) -> str | None:
    """The role of a message; None for any other value."""
    match value:
        case {"role": str(role), "content": _} | {"role": str(role), "tool_calls": _}:
            return _ROLES.get(role.lower(), role.lower()) if 0 < len(role) <= 32 else None
        case {"type": "human" | "ai" | "system" | "tool" as role, "content": _}:
            return _ROLES.get(role, role)
        case ["user" | "human" | "assistant" | "ai" | "system" as role, str()]:
            return _ROLES.get(role, role)
    return None


def is_conversation(value: Any) -> bool:
    """Whether `value` is a list that begins and ends with a message."""
    return type(value) is list and bool(value and role_of(value[0]) and role_of(value[-1]))


def read_message(value: Any) -> Message:
    """A value that is no message reads as one with no role."""
    role = role_of(value)
    if role is None or not isinstance(value, dict):
        return Message(role or "", value, parts=[value[1] if role else value])
    message = Message(
        role,
        value,
        name=_text(value.get("name")),
        call_id=_text(value.get("tool_call_id")),
        failed=value.get("status") == "error",
        extra={key: item for key, item in value.items() if key not in _READ and item},
    )
    for key in ("tool_calls", "invalid_tool_calls"):
        listed = value.get(key)
        if type(listed) is list and all(type(call) is dict for call in listed):
            message.calls += map(_call, listed)
        elif listed:
            message.extra[key] = listed
    if isinstance(reasoning := value.get("reasoning"), str) and reasoning:
        message.reasoning.append(reasoning)
    elif reasoning:
        message.extra["reasoning"] = reasoning
    content: Any = value.get("content")
    if _is_blocks(content):
        for block in content:
            _add_block(message, block)
    elif content not in (None, "") or role == "tool":
        message.parts.append(content)
    return message


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _call(call: dict[str, Any]) -> Call:
    inner = call["function"] if type(call.get("function")) is dict else call
    args: Any = next((inner[key] for key in ("args", "arguments", "input") if key in inner), {})
    name = _text(inner.get("name")) or "(no name)"
    return Call(_text(call.get("id")), name, args, _text(call.get("error")))


def _is_blocks(content: Any) -> bool:
    return (
        type(content) is list
        and len(content) <= _MOST_RESULTS
        and any(type(block) is dict and ("type" in block or "text" in block) for block in content)
    )


def _add_block(message: Message, block: Any) -> None:
    match block:
        case {"type": "thinking", "thinking": str(text)} | {
            "type": "reasoning",
            "reasoning": str(text),
        }:
            if text not in message.reasoning:
                message.reasoning.append(text)
        case {"type": "reasoning", "summary": [{"text": str()}, *_] as summary}:
            texts = (part.get("text") for part in summary if type(part) is dict)
            message.reasoning += [text for text in texts if isinstance(text, str)]
        case {"type": "tool_use" | "tool_call", "name": str()}:
            call = _call(block)
            if all(call.id != other.id for other in message.calls):
                message.calls.append(call)
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            message.parts += [text] if text else []
        case {"text": str(text), **others} if not others:
            message.parts.append(text)
        case _:
            message.parts.append(block)


def paired(values: Sequence[Any]) -> Iterator[Message]:
    """The messages, with each tool result moved to the call that it answers."""
    waiting: dict[str | None, Call] = {}
    held: Message | None = None
    for message in map(read_message, values):
        if message.call_id and (call := waiting.pop(message.call_id, None)):
            call.result, message.name = message, None  # the call has named the tool
            continue
        if held:
            yield held
        held, waiting = message, {call.id: call for call in message.calls}
    if held:
        yield held


def turn_start(values: Sequence[Any], index: int) -> int:
    """`index`, moved back from tool results to the message that called for them."""
    start = index
    while 0 < start < len(values) and role_of(values[start]) == "tool":
        start -= 1
        if index - start > _MOST_RESULTS:
            return index
    return start


def shared_history(values: Sequence[Any], earlier: Sequence[Any]) -> tuple[int, int]:
    """The start and end of the stretch of `values` that the prompt `earlier` already had.

    It starts after a system prompt that changed, and allows for a history trimmed at the front.
    """
    best = 0, 0
    for start in range(min(2, len(values))):
        first = values[start]
        at = next((i for i, item in enumerate(earlier[:50]) if _same(first, item)), None)
        if at is None:
            continue
        length = min(len(values) - start, len(earlier) - at)
        if values[start : start + length] != earlier[at : at + length]:
            pairs = zip(values[start:], earlier[at:], strict=False)
            length = next((i for i, pair in enumerate(pairs) if not _same(*pair)), length)
        if length > best[1] - best[0]:
            best = start, start + length
    return best


def _same(one: Any, other: Any) -> bool:
    """A reducer gives a message an id on its way into the state."""
    if one is other or one == other:
        return True
    return type(one) is type(other) is dict and one | {"id": 0} == other | {"id": 0}
