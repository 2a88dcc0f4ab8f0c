"""The calls and results in a prompt that lack each other. A history that grows is read once."""

from typing import Any

from tracetui.spans.analysis.fingerprint import extends
from tracetui.spans.genai.messages import ROLES, read_messages
from tracetui.spans.genai.types import Message, ToolCall


class History:
    def __init__(self) -> None:
        self.prompt: list[Any] = []
        self.unanswered: dict[object, ToolCall] = {}
        self._asked: set[str] = set()
        self._has_unnamed_calls = False

    def is_continued_by(self, prompt: list[Any]) -> bool:
        return extends(prompt, self.prompt)

    def read(self, prompt: list[Any]) -> list[Message]:
        """Go on to `prompt`. Returns its new results that answer no call."""
        orphans = []
        for item in prompt[len(self.prompt) :]:
            for message in read_messages(item) or ():
                if not self._is_result(message):
                    self._ask(message)
                elif not self._answer(message):
                    orphans.append(message)
        self.prompt = prompt
        return orphans

    def _is_result(self, message: Message) -> bool:
        """Langfuse may give a result its tool's name for a role."""
        if message.role in ROLES:
            return message.role == "tool"
        return any(call.name == message.role for call in self.unanswered.values())

    def _ask(self, message: Message) -> None:
        for call in message.calls:
            self.unanswered[call.id or id(call)] = call
            self._asked.add(call.id or "")
        # Some tracers leave out a message's calls, or their ids.
        is_bare = message.role == "assistant" and not message.calls and not message.parts
        self._has_unnamed_calls |= is_bare or "" in self._asked

    def _answer(self, result: Message) -> bool:
        if result.call_id in self._asked:
            self.unanswered.pop(result.call_id, None)
        elif result.call_id and not self._has_unnamed_calls:
            return False
        elif self.unanswered:  # with no ids, results come in the order of the calls
            del self.unanswered[next(iter(self.unanswered))]
        return True
