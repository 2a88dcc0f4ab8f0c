"""What the readers of streams share: the document that is being joined, and its new text."""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import Any, ClassVar

from tracetui.spans.genai.coerce import Object
from tracetui.spans.model.span import Part


class Text(list[str]):
    """A string of the document that is still growing. Adding to a `str` would copy it each time."""


class Joiner(ABC):
    """Joins the events of a stream into the document that its API returns unstreamed."""

    END_MARK: ClassVar[bytes]
    """Bytes that tell, with no parsing, that the last event may have come."""
    IS_JSON_LINES: ClassVar[bool] = False

    def __init__(self) -> None:
        self.joined: Object = {}
        self.said: dict[Part | None, list[str]] = defaultdict(list)
        """What has come of the first choice, by part. The caller takes it."""
        self.is_finished = False
        """Whether the reply is whole. Its token counts may still follow."""
        self.is_over = False
        """Whether the last event has come."""

    def add_all(self, events: list[Any]) -> None:
        for event in events:
            if type(event) is not dict:
                self.is_over |= event == "[DONE]"
            elif event.get("error"):
                self.joined["error"], self.is_over = event["error"], True
            else:
                self.add(event)

    @abstractmethod
    def add(self, event: Object) -> None: ...

    def document(self) -> Object:
        document: Object = settled(self.joined)
        return document


def append(holder: Object, key: str, text: str) -> None:
    """Add to the string under `key`."""
    so_far = holder.get(key)
    if type(so_far) is Text:
        so_far.append(text)
    else:
        holder[key] = Text([so_far, text] if so_far else [text])


def update(holder: Object, fields: Object) -> None:
    """Take the latest of each field. An empty value does not replace an earlier one."""
    for key, value in fields.items():
        if value or key not in holder:
            holder[key] = value


def settled(value: Any) -> Any:
    """A copy in which each `Text` is a string."""
    kind = type(value)
    if kind is dict:
        return {key: settled(item) for key, item in value.items()}
    if kind is list:
        return list(map(settled, value))
    return "".join(value) if kind is Text else value
