"""Whether a tool received the values that were asked for, in whatever form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tracetui.spans.analysis.tool_calls.parse import opened

_HIDDEN = re.compile(r"\[secret:|\[email\]|\[not in this log\]|\[cut\b|redacted|\*\*\*", re.I)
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


def _lost_keys(asked: dict[str, Any], received: Any, depth: int) -> Iterator[str]:
    if not isinstance(received, dict):
        yield from (key for key in asked if not _arrived(asked[key], received, depth))
        return
    # A value may not turn up in the place of another, as when two are swapped.
    spare = {key: value for key, value in received.items() if key not in asked}
    changed = {key: value for key, value in received.items() if asked.get(key) != value}
    for key, value in asked.items():
        if key in received:
            here = _arrived(value, received[key], depth)
            if not here and not (spare and _arrived(value, spare, depth)):
                yield key
        elif not _arrived(value, changed, depth):
            yield key


def _arrived(value: Any, received: Any, depth: int) -> bool:
    if value == received or depth > _DEEPEST:
        return True
    if type(value) is type(received) is str and value.casefold() == received.casefold():
        return True
    value, received = opened(value), opened(received)
    if isinstance(value, dict) and isinstance(received, dict):
        return next(_lost_keys(value, received, depth + 1), None) is None
    there = list(leaves(received, keys=isinstance(value, str)))
    exact = set(there)
    missing = [leaf for leaf in leaves(value) if leaf not in exact and leaf not in _NOTHING]
    if not missing:
        return True
    text = " ".join(map(str, there))
    if _HIDDEN.search(text):
        return True
    words = _words(text)
    meanings = {_meaning(leaf) for leaf in there} | set(map(float, _NUMBER.findall(text)))
    return all(_is_among(leaf, text, words, meanings) for leaf in missing)


def _is_among(leaf: Any, text: str, words: Counter[str], meanings: set[object]) -> bool:
    meaning = _meaning(leaf)
    if meaning in meanings or _HIDDEN.search(str(leaf)):
        return True
    if text and _PLACEHOLDER.search(str(leaf)):
        return True
    if isinstance(meaning, float) and not isinstance(leaf, bool):
        return False
    own = _words(str(leaf))
    if own and (own <= words or _meaning("".join(_WORD.findall(str(leaf)))) in meanings):
        return True
    # Scripts without spaces have no words to compare, and signs are not words.
    return (not own or not str(leaf).isascii()) and str(leaf).strip() in text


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


def _meaning(leaf: Any) -> object:
    """The number, truth or time that a value stands for; or else itself."""
    text = str(leaf).strip().casefold()
    if text in _TRUTHS:
        return _TRUTHS[text]
    try:
        # Past 15 digits, floats make different numbers equal.
        return float(text) if len(text) < 16 or "." in text else datetime.fromisoformat(str(leaf))
    except ValueError:
        return text
