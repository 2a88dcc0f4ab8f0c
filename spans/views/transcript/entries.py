"""The entries of a transcript, and how each is labelled in every view of it."""

import json
from typing import Any, Literal

from msgspec import Struct

from tracetui.spans.genai.media import binary_in
from tracetui.spans.genai.types import Message

EntryKind = Literal[
    "run", "earlier", "system", "user", "prompt", "assistant", "thinking", "summary", "output",
    "call", "result", "failure", "running", "subagent", "subgraph", "file", "pause", "resume",
    "error", "warning", "note",
]  # fmt: skip


class Entry(Struct, gc=False):
    """One thing that was said or done. Its texts are traced, and not yet printable."""

    kind: EntryKind
    trace: str
    span: str
    """The id of the span that it leads to."""
    depth: int
    """How many subagents deep it is."""
    text: str = ""
    title: str = ""
    """What goes before the text: the name of a tool, a node, a file or a rule."""
    is_reply: bool = False
    """Whether it is a call with which a model took the word."""

    @property
    def label(self) -> str:
        """What stands in the margin."""
        return "assistant" if self.is_reply else LOOKS[self.kind].label

    @property
    def lead(self) -> str:
        """The title, set off from the text. That of a message is the node that wrote it."""
        if not (self.title and self.text):
            return self.title
        if LOOKS[self.kind].label:
            return f"({self.title}) "
        return self.title + {"call": " ", "file": "\n"}.get(self.kind, ": ")


class Look(Struct, frozen=True):
    label: str
    tone: str
    mark: str = ""
    """What stands before the title."""
    lines: int = 0
    """How many lines of the text show before the rest is left out; 0 for all."""


LABEL_CELLS = 10
_INDENT, _DEEPEST = 4, 3

LOOKS: dict[EntryKind, Look] = {
    "run": Look("", "muted"),
    "earlier": Look("", "muted", "… "),
    "system": Look("system", "system", lines=2),
    "user": Look("user", "user"),
    "prompt": Look("prompt", "muted", lines=4),
    "assistant": Look("assistant", "assistant"),
    "thinking": Look("thinking", "muted", lines=3),
    "summary": Look("summary", "orange"),
    "output": Look("output", "muted", lines=8),
    "call": Look("", "tool", "→ ", lines=3),
    "result": Look("", "muted", "← ", lines=6),
    "failure": Look("", "error", "← ✗ ", lines=6),
    "running": Look("", "running", "● "),
    "subagent": Look("subagent", "node"),
    "subgraph": Look("subgraph", "node"),
    "file": Look("", "orange", "± ", lines=12),
    "pause": Look("paused", "interrupted", lines=8),
    "resume": Look("resumed", "interrupted", lines=8),
    "error": Look("", "error", "✗ "),
    "warning": Look("", "warning", "! "),
    "note": Look("", "note", "i "),
}


def indent_of(entry: Entry) -> int:
    """In cells. A subagent's margin lines up with its caller's text."""
    return entry.depth and LABEL_CELLS + 2 + _INDENT * min(entry.depth - 1, _DEEPEST)


def words_of(message: Message) -> str:
    """A message's content as text, with a picture or file named by its type."""
    return "\n".join(map(as_words, message.parts))


def as_words(value: Any) -> str:
    if binary := binary_in(value):
        return f"[{binary.media_type}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
