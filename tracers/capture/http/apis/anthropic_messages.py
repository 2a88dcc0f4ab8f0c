"""A stream of Anthropic's Messages API."""

from tracetui.spans.genai.coerce import Object, unwrap
from tracetui.spans.model.span import Part
from tracetui.tracers.capture.http.apis.joiner import Joiner, append, update

_PARTS: dict[str, Part | None] = {
    "text": None,
    "thinking": "reasoning",
    "partial_json": "arguments",
}


class MessagesJoiner(Joiner):
    END_MARK = b"message_stop"

    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Object] = {}

    def add(self, event: Object) -> None:
        match event.pop("type", None):
            case "content_block_delta":
                self._add_delta(self._blocks[event["index"]], event["delta"])
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "message_start":
                self.joined = event["message"]
                self._blocks = dict(enumerate(self.joined.get("content") or ()))
            case "message_delta":
                update(self.joined.setdefault("usage", {}), event.pop("usage", None) or {})
                update(self.joined, event.pop("delta") | event)
                self.is_finished = bool(self.joined.get("stop_reason"))
            case "message_stop":
                self.is_over = True

    def _add_delta(self, block: Object, delta: Object) -> None:
        for key, value in delta.items():
            if key == "citation":
                block["citations"] = [*(block.get("citations") or ()), value]
            elif key != "type" and type(value) is str:
                append(block, key, value)
                if key in _PARTS:
                    self.said[_PARTS[key]].append(value)

    def document(self) -> Object:
        self.joined["content"] = list(self._blocks.values())
        document = super().document()
        for block in document["content"]:
            if arguments := block.pop("partial_json", None):
                block["input"] = unwrap(arguments)
        return document
