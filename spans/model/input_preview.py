"""What a run was asked, in a few words for the run list."""

from itertools import islice
from typing import Any

LENGTH = 120
_QUESTION_KEYS = ("messages", "question", "query", "input", "prompt", "text", "resume", "content")
_COMMAND_KEYS = {"resume", "update", "goto", "graph"}


def what_was_asked(value: Any) -> str:
    """The last user message in a root's input, or else its most likely text."""
    text = _question(value, depth=6)[: 4 * LENGTH]
    if text and isinstance(value, dict) and "resume" in value and value.keys() <= _COMMAND_KEYS:
        text = f"resumed with {text}"
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    return text.strip()[:LENGTH]


def _question(value: Any, depth: int) -> str:
    if isinstance(value, str):
        return value
    if not depth or value is None:
        return ""
    if isinstance(value, dict):
        for key in _QUESTION_KEYS:
            if key in value and (text := _question(value[key], depth - 1)):
                return text
        texts = (_question(item, depth - 1) for item in _others(value))
        return next(filter(None, texts), "") or _numbers(value)
    if isinstance(value, list):
        said = next(filter(None, map(_user_content, reversed(value))), None)
        texts = (_question(item, depth - 1) for item in ([said] if said else value[:8]))
        return next(filter(None, texts), "")
    return str(value)


def _user_content(message: Any) -> Any:
    match message:
        case {"role": "user" | "human", "content": content} | ["user" | "human", content]:
            return content
        case {"type": "human", "content": content}:
            return content
    return None


def _others(value: dict[str, Any]) -> list[Any]:
    items = [item for key, item in islice(value.items(), 32) if key not in _QUESTION_KEYS]
    return [item for item in items if not isinstance(item, int | float)]


def _numbers(value: dict[str, Any]) -> str:
    pairs = islice(value.items(), 8)
    return " ".join(f"{key}={item}" for key, item in pairs if isinstance(item, int | float))
