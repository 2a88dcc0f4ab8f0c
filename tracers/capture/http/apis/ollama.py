"""A stream of Ollama's `/api/chat` or `/api/generate`: a line of JSON for each token."""

from tracetui.spans.genai.coerce import Object, as_text
from tracetui.spans.model.span import Part
from tracetui.tracers.capture.http.apis.joiner import Joiner, append

_PARTS: dict[str, Part | None] = {"content": None, "response": None, "thinking": "reasoning"}


class OllamaJoiner(Joiner):
    END_MARK = b'"done_reason"'
    IS_JSON_LINES = True

    def add(self, event: Object) -> None:
        self._merge(self.joined, event)
        self.is_over = bool(event.get("done"))

    def _merge(self, holder: Object, fields: Object) -> None:
        for key, value in fields.items():
            if key in _PARTS and type(value) is str:
                append(holder, key, value)
                self.said[_PARTS[key]].append(value)
            elif type(value) is dict:
                self._merge(holder.setdefault(key, {}), value)
            elif type(value) is list:
                holder.setdefault(key, []).extend(value)
            elif value is not None:
                holder[key] = value
        for call in fields.get("tool_calls") or ():
            self.said["arguments"].append(as_text(call["function"].get("arguments")) or "")
