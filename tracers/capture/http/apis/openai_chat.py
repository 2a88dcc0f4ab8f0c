"""A stream of OpenAI's Chat Completions, with what the compatible hosts add to it."""

from collections.abc import Sequence
from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, objects
from tracetui.spans.genai.messages import streamed_reasoning, text_of
from tracetui.tracers.capture.http.apis.joiner import Joiner, Text, append, settled, update

# Strings that are sent whole, and by some hosts in every chunk.
_WHOLE = frozenset(["role", "id", "type", "name", "format", "channel"])


class ChatJoiner(Joiner):
    END_MARK = b"[DONE]"

    def __init__(self) -> None:
        super().__init__()
        self._choices: dict[int, Object] = {}
        self._usual: Object | None = None
        """The last event, with its text blanked, if that text was all that it added."""
        self._text = Text()

    def add(self, event: Object) -> None:
        """Nearly every event is the one before with other text, which one comparison shows."""
        event.pop("obfuscation", None)  # padding, which hides the length of each chunk
        pieces: Sequence[Object] = event.get("choices") or ()
        delta = pieces[0].get("delta") if len(pieces) == 1 else None
        if not (delta and type(text := delta.get("content")) is str):
            self._add_new(event, pieces)
            return
        delta["content"] = ""
        if event == self._usual:
            self._text.append(text)
            self.said[None].append(text)
            return
        delta["content"] = text
        self._add_new(event, pieces)
        if (
            _is_only_text(pieces[0])
            and type(so_far := self._choices[0]["message"]["content"]) is Text
        ):
            delta["content"] = ""
            self._usual, self._text = event, so_far

    def _add_new(self, event: Object, pieces: Sequence[Object]) -> None:
        self._usual = None
        update(self.joined, event)
        for piece in pieces:
            self._add_choice(piece.copy())
        reasons = [choice.get("finish_reason") for choice in self._choices.values()]
        self.is_finished = bool(reasons) and all(reasons)

    def _add_choice(self, piece: Object) -> None:
        index = piece.get("index") or 0
        blank = {"message": {"role": "assistant", "content": None}}
        choice = self._choices.setdefault(index, blank)
        if delta := piece.pop("delta", None):
            _merge(choice["message"], delta)
            if not index:
                self._say(delta)
        piece.pop("message", None)  # Perplexity repeats the text so far
        if piece.get("logprobs"):
            _merge(choice, {"logprobs": piece.pop("logprobs")})
        update(choice, piece)

    def _say(self, delta: Object) -> None:
        content = delta.get("content")
        self.said["reasoning"].append(streamed_reasoning(content, delta))
        self.said[None].append(text_of(content) or text_of(delta.get("refusal")))
        functions = [call.get("function") for call in objects(delta.get("tool_calls"))]
        for function in objects([*functions, delta.get("function_call")]):
            self.said["arguments"].append(text_of(function.get("arguments")))

    def document(self) -> Object:
        choices = [settled(self._choices[index]) for index in sorted(self._choices)]
        for choice in choices:
            for call in objects(choice["message"].get("tool_calls")):
                call.pop("index", None)
        document = self.joined | {"object": "chat.completion", "choices": choices}
        if usage := as_object(document.get("x_groq")).get("usage"):
            document["usage"] = usage
        return document


def _is_only_text(piece: Object) -> bool:
    more = any(value for key, value in piece["delta"].items() if key not in ("content", "role"))
    return not (more or piece.get("index") or piece.get("logprobs"))


def _merge(holder: Object, delta: Object) -> Object:
    for key, value in delta.items():
        kind, old = type(value), holder.get(key)
        if kind is str and key not in _WHOLE and type(old) is not list:
            append(holder, key, value)
        elif kind is dict:
            holder[key] = _merge(old if type(old) is dict else {}, value)
        elif kind is list or type(old) is list:
            holder[key] = _merge_items(_as_items(old), _as_items(value))
        elif value or old is None:
            holder[key] = value
    return holder


def _as_items(value: Any) -> list[Any]:
    """Mistral's content is a list of blocks while the model thinks, and then a string."""
    if type(value) is list:
        return value
    has_text = type(value) in (str, Text) and any(value)
    return [{"type": "text", "text": value}] if has_text else []


def _merge_items(items: list[Any], pieces: list[Any]) -> list[Any]:
    for piece in pieces:
        if type(piece) is not dict:
            items.append(piece)
        elif (item := _continued(items, piece)) is not None:
            _merge(item, piece)
        else:
            items.append(_merge({}, piece))
    return items


def _continued(items: list[Any], piece: Object) -> Object | None:
    """The item that `piece` goes on with. Some hosts give calls no index, or all the same one."""
    if piece.get("index") is not None:
        earlier = [item for item in objects(items) if item.get("index") == piece["index"]]
    elif "function" in piece or piece.get("type") in ("text", "thinking"):
        earlier = objects(items[-1:])
    else:
        return None
    return earlier[-1] if earlier and not _differ(earlier[-1], piece) else None


def _differ(item: Object, piece: Object) -> bool:
    return any(
        item.get(key) and piece.get(key) and item[key] != piece[key] for key in ("id", "type")
    )
