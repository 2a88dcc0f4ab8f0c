"""What a transcript has told already, so that a history that is sent again is not repeated."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from tracetui.spans.display.middleware import is_summary
from tracetui.spans.genai.messages import read_message, split_results
from tracetui.spans.genai.types import Message
from tracetui.spans.views.transcript.entries import words_of


class History(Struct):
    """It carries over from one run of a thread to the next."""

    said: set[int] = set()
    """The hash of each text, whoever said it: a reply is often passed on as a user's message."""
    replies: set[int] = set()
    ids: set[str] = set()
    calls: set[str | None] = set()
    """The ids of the tool calls."""
    unanswered: dict[str | None, str] = {}
    """By the call's id, the tool's name."""
    files: dict[str, int] = {}
    """By path, the hash of the file as it last became."""
    summary: str = ""

    def copy(self) -> "History":
        return History(*map(copy, astuple(self)))

    def add_text(self, text: str) -> None:
        self.said.add(hash(text.strip()))

    def has_text(self, text: str) -> bool:
        return hash(text.strip()) in self.said

    def add(self, message: Message) -> None:
        self.add_text(words_of(message))
        self.calls.update([call.id for call in message.calls])
        if message.role == "assistant":
            self.replies.add(_reply_key(message))
        if message.id:
            self.ids.add(message.id)

    def has(self, message: Message) -> bool:
        if message.role == "tool" and message.call_id in self.unanswered:
            return False
        if message.role == "tool" and message.call_id in self.calls:
            return True
        if message.calls:
            return _reply_key(message) in self.replies
        text = words_of(message)
        is_summarized = self.summary and (is_summary(message) or self.summary in text)
        return self.has_text(text) or bool(is_summarized)

    def since_last_reply(self, values: Sequence[Any]) -> list[Message]:
        """A system prompt, and the messages after the last reply that has been told.

        It reads from the end, so a long history costs no more than its new messages do.
        """
        messages: list[Message] = []
        for value in reversed(values):
            message = read_message(value)
            if message.role == "assistant" and _reply_key(message) in self.replies:
                opening = map(read_message, values[: min(2, len(values) - len(messages) - 1)])
                messages += [each for each in opening if each.role == "system"][::-1]
                break
            messages.append(message)
        return [part for message in reversed(messages) for part in split_results(message)]


def _reply_key(reply: Message) -> int:
    return hash((reply.text.strip(), *[(call.id, call.name) for call in reply.calls]))
