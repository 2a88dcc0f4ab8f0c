"""Messages in sequence: which result answers which call, and what is new since the last prompt."""

from collections.abc import Iterator, Sequence
from typing import Any

from tracetui.spans.genai.messages import read_message, role_of, split_results
from tracetui.spans.genai.types import Message, ToolCall

_MOST_RESULTS = 1_000


def is_conversation(value: Any) -> bool:
    """Whether `value` is a list that begins and ends with a message."""
    return type(value) is list and bool(value and role_of(value[0]) and role_of(value[-1]))


def paired(values: Sequence[Any]) -> Iterator[Message]:
    """The messages, with each tool result moved to the call that it answers."""
    held: Message | None = None
    for message in (each for value in values for each in split_results(read_message(value))):
        if held and (call := _answered(held, message)):
            call.result, message.name = message, None  # the call has named the tool
            continue
        if held:
            yield held
        held = message
    if held:
        yield held


def _answered(asking: Message, result: Message) -> ToolCall | None:
    """Gemini and Ollama give calls no id, and answer them in order, by the tool's name."""
    waiting = (call for call in asking.calls if call.result is None)
    if result.call_id:
        return next((call for call in waiting if call.id == result.call_id), None)
    if result.role == "tool":
        return next((call for call in waiting if not call.id and call.name == result.name), None)
    return None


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
        length = _shared_length(values[start:], earlier)
        if length > best[1] - best[0]:
            best = start, start + length
    return best


def _shared_length(values: Sequence[Any], earlier: Sequence[Any]) -> int:
    """How many of `values` follow each other in `earlier`, from where that has the first."""
    at = next((i for i, item in enumerate(earlier[:50]) if _same(values[0], item)), None)
    if at is None:
        return 0
    length = min(len(values), len(earlier) - at)
    if values[:length] == earlier[at : at + length]:
        return length
    pairs = zip(values, earlier[at:], strict=False)
    return next((i for i, pair in enumerate(pairs) if not _same(*pair)), length)


def _same(one: Any, other: Any) -> bool:
    """A reducer gives a message an id on its way into the state."""
    if one is other or one == other:
        return True
    return type(one) is type(other) is dict and one | {"id": 0} == other | {"id": 0}
