"""Whether a tool received the values that were asked for, in whatever form."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

is_hidden = re.compile(r"(?i)\[(?:secret:|email\]|not in this log\]|cut\b)|redacted|\*\*\*").search
"""Whether some of a text was masked, cut or lost on its way into the log."""
_WORD = re.compile(r"\d+|[^\W\d_]+")
_NUMBER = re.compile(r"(?:(?<!\w)-)?(?<![\d.])\d{1,15}(?:\.\d+)?(?!\d)")
_PLACEHOLDER = re.compile(r"\$\d(?![\d.,])|#E\d|\{\{.+\}\}|\$\{.+\}|^<[^<>]+>$|^\$\w+(?:\.\w+)*$")
"""In a plan, what an earlier step's result is to replace."""
_TRUTHS = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}
_NOTHING = (None, "", "null", "None")
_DEEPEST = 20


def lost(asked: Any, received: Any) -> dict[str, Any]:
    """By name, the arguments that did not arrive. Arguments that have no name are under `""`.

    A value may be renamed, wrapped, coerced, tidied, masked or joined by others on its way.
    """
    if asked == received:
        return {}
    received = opened(received)
    if not isinstance(asked, dict):
        return {} if _arrived(asked, received, 0) else {"": asked}
    return {key: asked[key] for key in _lost_keys(asked, received, 0)}


def opened(value: Any) -> Any:
    """The object or list that a string holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False, parse_constant=str)
    return value


def _lost_keys(asked: dict[str, Any], received: Any, depth: int) -> Iterator[str]:
    for key, value in asked.items():
        if not any(_arrived(value, place, depth) for place in _places(key, asked, received)):
            yield key


def _places(key: str, asked: dict[str, Any], received: Any) -> Iterator[Any]:
    """Where an argument may turn up: not in the place of another, as when two are swapped."""
    if not isinstance(received, dict):
        yield received
    elif key not in received:
        yield {name: value for name, value in received.items() if asked.get(name) != value}
    else:
        yield received[key]
        if spare := {name: value for name, value in received.items() if name not in asked}:
            yield spare


def _arrived(value: Any, received: Any, depth: int) -> bool:
    if value == received or depth > _DEEPEST:
        return True
    if type(value) is type(received) is str and value.casefold() == received.casefold():
        return True
    value, received = opened(value), opened(received)
    if isinstance(value, dict) and isinstance(received, dict):
        return next(_lost_keys(value, received, depth + 1), None) is None
    return _holds_all(list(leaves(received, keys=isinstance(value, str))), leaves(value))


def _holds_all(received: list[Any], asked: Iterator[Any]) -> bool:
    exact = {*received, *_NOTHING}
    missing = [leaf for leaf in asked if leaf not in exact]
    if not missing or is_hidden(text := " ".join(map(str, received))):
        return True
    words = _words(text)
    meanings = {*map(meaning_of, received), *map(float, _NUMBER.findall(text))}
    return all(_is_among(leaf, text, words, meanings) for leaf in missing)


def _is_among(leaf: Any, text: str, words: Counter[str], meanings: set[object]) -> bool:
    meaning, spelled = meaning_of(leaf), str(leaf)
    if meaning in meanings or is_hidden(spelled) or (text and _PLACEHOLDER.search(spelled)):
        return True
    is_number = isinstance(meaning, float) and not isinstance(leaf, bool)
    return not is_number and _is_reworded(spelled, text, words, meanings)


def _is_reworded(spelled: str, text: str, words: Counter[str], meanings: set[object]) -> bool:
    own = _words(spelled)
    if own and (own <= words or meaning_of("".join(_WORD.findall(spelled))) in meanings):
        return True
    # Scripts without spaces have no words to compare, and signs are not words.
    return (not own or not spelled.isascii()) and spelled.strip() in text


def leaves(value: Any, *, keys: bool = False) -> Iterator[Any]:
    pending = [value]
    while pending:
        value = opened(pending.pop())
        if isinstance(value, dict):
            pending += [*value, *value.values()] if keys else value.values()
        elif isinstance(value, list):
            pending += value
        else:
            yield value


def _words(text: str) -> Counter[str]:
    if not text.isascii():
        marked = unicodedata.normalize("NFKD", text)
        text = "".join([letter for letter in marked if not unicodedata.combining(letter)])
    return Counter(_WORD.findall(text.casefold()))


def meaning_of(leaf: Any) -> object:
    """The number, truth or time that a value stands for; or else itself."""
    text = str(leaf).strip().casefold()
    if text in _TRUTHS:
        return _TRUTHS[text]
    try:
        # Past 15 digits, floats make different numbers equal.
        return float(text) if len(text) < 16 or "." in text else datetime.fromisoformat(str(leaf))
    except ValueError:
        return text
