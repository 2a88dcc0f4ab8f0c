"""A stream of OpenAI's Responses API. Its last event holds the whole document."""

from tracetui.spans.genai.coerce import Object
from tracetui.spans.model.span import Part
from tracetui.tracers.capture.http.apis.joiner import Joiner

_DELTAS: dict[str, Part | None] = {
    "response.output_text.delta": None,
    "response.refusal.delta": None,
    "response.reasoning_text.delta": "reasoning",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.function_call_arguments.delta": "arguments",
    "response.custom_tool_call_input.delta": "arguments",
}
_LAST = ("response.completed", "response.incomplete", "response.failed")


class ResponsesJoiner(Joiner):
    END_MARK = b"response.completed"

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Object] = []

    def add(self, event: Object) -> None:
        kind = event.get("type")
        if kind in _DELTAS:
            self.said[_DELTAS[kind]].append(event["delta"])
        elif kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind == "error":
            self.joined["error"], self.is_over = event, True
        elif "response" in event:
            self.joined, self.is_over = event["response"], kind in _LAST

    def document(self) -> Object:
        """Some hosts do not repeat the items in the last event."""
        return self.joined | {"output": self.joined.get("output") or self._items}
