"""A stream of Gemini's `streamGenerateContent`. Each event is a document with the newest parts."""

from tracetui.spans.genai.coerce import Object, as_text
from tracetui.tracers.capture.http.apis.joiner import Joiner, append, update


class GeminiJoiner(Joiner):
    END_MARK = b"finishReason"

    def __init__(self) -> None:
        super().__init__()
        self._candidates: dict[int, Object] = {}

    def add(self, event: Object) -> None:
        for piece in event.pop("candidates", None) or ():
            self._add_candidate(piece)
        update(self.joined, event)
        if self._candidates:
            self.joined["candidates"] = [self._candidates[at] for at in sorted(self._candidates)]
            self.is_finished = all(each.get("finishReason") for each in self._candidates.values())
        else:
            self.is_finished = "blockReason" in self.joined.get("promptFeedback", ())

    def _add_candidate(self, piece: Object) -> None:
        index = piece.get("index") or 0
        candidate = self._candidates.setdefault(index, {"content": {"role": "model", "parts": []}})
        for part in (piece.pop("content", None) or {}).get("parts") or ():
            if not index:
                self._say(part)
            _add_part(candidate["content"]["parts"], part)
        update(candidate, piece)

    def _say(self, part: Object) -> None:
        if "text" in part:
            self.said["reasoning" if part.get("thought") else None].append(part["text"])
        elif "functionCall" in part:
            self.said["arguments"].append(as_text(part["functionCall"].get("args")) or "")


def _add_part(parts: list[Object], part: Object) -> None:
    """Text goes on in the last part, unless one of the two is thought or both are signed."""
    last = parts[-1] if parts else {}
    shared = last.keys() & part.keys()
    is_alike = bool(last.get("thought")) == bool(part.get("thought"))
    if "text" in shared and "thoughtSignature" not in shared and is_alike:
        append(last, "text", part.pop("text"))
        last |= part
    else:
        parts.append(part)
