"""What a run was asked, in a few words for the run list."""

from itertools import chain, islice
from typing import Any

LENGTH = 120
_QUESTION_KEYS = ("messages", "question", "query", "input", "prompt", "text", "resume", "content")
_COMMAND_KEYS = {"resume", "update", "goto", "graph"}
_ATTACHMENTS = {
    **dict.fromkeys(("image", "image_url", "input_image"), "[image]"),
    **dict.fromkeys(("audio", "input_audio"), "[audio]"),
    **dict.fromkeys(("file", "input_file", "document", "video", "media"), "[file]"),
    **dict.fromkeys(("blob", "inline_data", "inlineData"), "[file]"),
}


def question_in(value: Any) -> str:
    """The last user message in a root's input, or else its most likely text."""
    return _question(value, depth=6)


def what_was_asked(value: Any) -> str:
    """The start of `question_in`, on one line."""
    text = question_in(value)[: 4 * LENGTH]
    if text and isinstance(value, dict) and "resume" in value and value.keys() <= _COMMAND_KEYS:
        text = f"resumed with {text}"
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    return text.strip()[:LENGTH]


def is_question(message: Any) -> bool:
    """Whether a list that ends in this message needs no further look."""
    return bool(_user_words(message))


def _question(value: Any, depth: int) -> str:
    if isinstance(value, str):
        return "" if value.startswith("data:") and ";base64," in value[:200] else value
    if not depth or value is None:
        return ""
    if isinstance(value, dict):
        return _in_object(value, depth - 1)
    if isinstance(value, list):
        said = next(filter(None, map(_user_words, reversed(value))), None)
        return _first_text([said] if said else sorted(value[:8], key=_is_attachment), depth - 1)
    return str(value)


def _in_object(value: dict[str, Any], depth: int) -> str:
    for key in _QUESTION_KEYS:
        if key in value and (text := _question(value[key], depth)):
            return text
    return _first_text(_others(value), depth) or _numbers(value)


def _first_text(values: list[Any], depth: int) -> str:
    return next(filter(None, (_question(value, depth) for value in values)), "")


def _user_words(message: Any) -> Any:
    """What a user's message says. One that only returns tools' results says nothing."""
    match message:
        case (
            {"role": "user" | "human", "content": content}
            | {"role": "user", "parts": content}
            | {"type": "human", "content": content}
            | ["user" | "human", content]
        ):
            return _words(content) if type(content) is list else content
    return None


def _words(blocks: list[Any]) -> str | None:
    """The first text among content blocks; for a picture or file alone, `[image]` or the like."""
    texts = (block.get("text") if type(block) is dict else block for block in blocks)
    words = (text for text in texts if type(text) is str)
    return next(filter(None, chain(words, map(_attachment, blocks))), None)


def _is_attachment(block: Any) -> bool:
    return _attachment(block) is not None


def _attachment(block: Any) -> str | None:
    if type(block) is not dict:
        return None
    kind = block.get("type") or (next(iter(block)) if len(block) == 1 else None)
    return _ATTACHMENTS.get(kind) if type(kind) is str else None


def _others(value: dict[str, Any]) -> list[Any]:
    items = [item for key, item in islice(value.items(), 32) if key not in _QUESTION_KEYS]
    return [item for item in items if not isinstance(item, int | float)]


def _numbers(value: dict[str, Any]) -> str:
    pairs = islice(value.items(), 8)
    return " ".join(f"{key}={item}" for key, item in pairs if isinstance(item, int | float))
