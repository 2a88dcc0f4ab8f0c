"""Turning the messages that spans hold into entries, each only the first time that it comes."""

from typing import Any

from tracetui.spans.display import units
from tracetui.spans.display.middleware import is_summary
from tracetui.spans.genai.conversation import is_conversation
from tracetui.spans.genai.messages import role_of
from tracetui.spans.genai.types import Message, ToolCall
from tracetui.spans.model.span import Span
from tracetui.spans.views.transcript.entries import Entry, EntryKind, as_words, words_of
from tracetui.spans.views.transcript.history import History

_MOST_KEYS = 32


def messages_in(value: Any) -> list[Any]:
    """The conversation in a prompt, a state, an update or a `Command`; empty if it has none."""
    if role_of(value):
        return [value]
    if not isinstance(value, dict):
        return value if is_conversation(value) else []
    if isinstance(update := value.get("update"), dict) and "messages" not in value:
        value = update
    if "messages" in value:
        held = value["messages"]
        return held if isinstance(held, list) and not role_of(held) else [held]
    return next(filter(is_conversation, list(value.values())[:_MOST_KEYS]), [])


class Teller:
    """Adds to `entries`, at the `depth` that it is set to."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.entries: list[Entry] = []
        self.depth = 0
        self._speakers: dict[int, str] = {}
        """By depth, the last label in the margin."""

    def add(self, kind: EntryKind, span: Span, text: str = "", title: str = "") -> None:
        entry, place = Entry(kind, span.trace, span.id, self.depth, text, title), len(self.entries)
        if kind in ("system", "earlier"):  # learnt of only from the first prompt
            while place and self.entries[place - 1].kind in ("user", "resume", "earlier"):
                place -= 1
        elif entry.label:
            self._speakers[self.depth] = entry.label
        self.entries.insert(place, entry)

    def say(self, kind: EntryKind, span: Span, text: str, title: str = "") -> None:
        """As `add`, unless the text is blank or has been told."""
        if text.strip() and not self.history.has_text(text):
            self.history.add_text(text)
            self.add(kind, span, text, title)

    def given(self, span: Span, values: list[Any]) -> None:
        """A run's input. In its last turn, a user may well say the same again."""
        messages = self.history.since_last_reply(values)
        past = _length_of_past(messages)
        for place, message in enumerate(messages):
            is_said_now = place >= past and message.role in ("user", "")
            if is_said_now or not self.history.has(message):
                self.message(span, message)

    def sent(self, span: Span, values: list[Any], user: EntryKind = "prompt") -> None:
        """A prompt or a state. The turns before it that have not been told are only counted."""
        new = [each for each in self.history.since_last_reply(values) if not self.history.has(each)]
        turns = _length_of_past(new)
        earlier = [message for message in new[:turns] if not _stays_in_view(message)]
        for message in filter(_stays_in_view, new[:turns]):
            self.message(span, message)
        if earlier:
            self.add("earlier", span, units.plural(len(earlier), "earlier message"))
        for message in earlier:
            self.history.add(message)
        for message in new[turns:]:
            if not self.history.has(message):
                self.message(span, message, user=user)

    def written(self, node: Span, values: list[Any]) -> None:
        """What a node added by itself. One that calls nothing may write the same words again."""
        messages = self.history.since_last_reply(values)
        is_own = len(values) == 1 and all(child.kind == "router" for child in node.children)
        for message in messages:
            is_repeat = is_own and message.role != "tool" and message.id not in self.history.ids
            if message.role != "remove" and (is_repeat or not self.history.has(message)):
                self.message(node, message, by=node.name)

    def message(self, span: Span, message: Message, by: str = "", user: EntryKind = "user") -> None:
        text = words_of(message)
        if message.role == "tool":
            name = self.history.unanswered.pop(message.call_id, message.name or "")
            self.result(span, name, text, failed=message.failed)
        elif message.role == "assistant":
            self.reply(span, message, by)
            for call in message.calls:
                self.call(span, call)
        elif text.strip():
            kind: EntryKind = "system" if message.role == "system" else user
            self.add("summary" if is_summary(message) else kind, span, text, by)
        self.history.add(message)

    def reply(self, span: Span, message: Message, by: str) -> None:
        """Its thinking and its words, but not its calls."""
        if message.reasoning:
            self.add("thinking", span, "\n\n".join(message.reasoning))
        if (text := words_of(message)).strip() or not message.calls:
            self.add("assistant", span, text if text.strip() else "(empty)", by)
        self.history.add(message)

    def call(self, span: Span, call: ToolCall, *, by_model: bool = True) -> None:
        self.history.calls.add(call.id)
        self.history.unanswered[call.id] = call.name
        self.add("call", span, _arguments(call.args), call.name or "(no name)")
        if by_model and self._speakers.get(self.depth) != "assistant":
            self.entries[-1].is_reply, self._speakers[self.depth] = True, "assistant"
        for argument in call.args.values() if isinstance(call.args, dict) else [call.args]:
            if isinstance(argument, str):  # it may come again, as what a subagent is asked
                self.history.add_text(argument)

    def result(self, span: Span, name: str, text: str, *, failed: bool = False) -> None:
        """It names its tool unless it comes straight after the call."""
        last = self.entries[-1]
        follows_call = last.kind == "call" and last.title == name
        is_one_of_several = len(self.entries) > 1 and self.entries[-2].kind == "call"
        title = "" if follows_call and (last.span == span.id or not is_one_of_several) else name
        self.history.add_text(text)
        follows_subagent = last.kind == "assistant" and last.depth > self.depth
        if follows_subagent and last.text.strip() == text.strip():
            text = "(that answer)"
        self.add("failure" if failed else "result", span, text or "(empty)", title)


def _length_of_past(messages: list[Message]) -> int:
    """Up to the last reply, unless that ends the list with calls that are still to be run."""
    replies = [place for place, message in enumerate(messages) if message.role == "assistant"]
    if not replies:
        return 0
    return replies[-1] + (not messages[-1].calls)


def _stays_in_view(message: Message) -> bool:
    return message.role == "system" or is_summary(message)


def _arguments(args: Any) -> str:
    if not isinstance(args, dict):
        return "" if args is None else as_words(args)
    return ", ".join([f"{key}={_argument(value)}" for key, value in args.items()])


def _argument(value: Any) -> str:
    return as_words([value])[1:-1] if isinstance(value, str) else as_words(value)
