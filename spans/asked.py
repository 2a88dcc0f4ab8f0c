"""What a run was asked, in a few words for the run list."""

from typing import Any

LENGTH = 120
_QUESTION_KEYS = ("messages", "question", "query", "input", "prompt", "text", "resume", "content")


def what_was_asked(value: Any) -> str:
    """The last user message in a root's input, or else its most likely text."""
    return " ".join(_question(value, depth=6)[: 4 * LENGTH].split())[:LENGTH]


def _question(value: Any, depth: int) -> str:
    if isinstance(value, str):
        return value
    if not depth or value is None:
        return ""
    if isinstance(value, dict):
        likely = [value[key] for key in _QUESTION_KEYS if key in value]
        texts = (_question(item, depth - 1) for item in likely or _non_numbers(value))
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


def _non_numbers(value: dict[str, Any]) -> list[Any]:
    return [item for item in value.values() if not isinstance(item, int | float)]


def _numbers(value: dict[str, Any]) -> str:
    pairs = list(value.items())[:8]
    return " ".join(f"{key}={item}" for key, item in pairs if isinstance(item, int | float))
