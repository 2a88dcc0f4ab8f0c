"""Whether a tool only reads, or changes something. Logs seldom say, so English verbs decide."""

import re
from functools import lru_cache
from typing import Literal

Effect = Literal["read", "write"]

_READS = """
    analyse analyze browse calculate calculator cat check compare compute count describe details
    estimate extract fetch find get glob grep info inspect list load look lookup ls parse preview
    query read recall reflect retrieve retriever scrape search show status summarise summarize
    think validate verify view
"""
_WRITES = """
    add append apply approve archive assign book buy cancel change charge clear close create delete
    edit execute insert issue make mark modify move pay post publish put refund remove rename
    replace reserve reset run save schedule send set store submit transfer update upload write
"""
_VERBS: dict[str, Effect] = {
    **dict.fromkeys(_READS.split(), "read"),
    **dict.fromkeys(_WRITES.split(), "write"),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NAMES_A_RESULT = re.compile(r"\s*(?:the|what|whether|how|current|returns|an? \w+'s)\b", re.I)
_OPENING_WORDS = 5


def words_in(name: str) -> list[str]:
    """Of `get_order`, `getOrder` or `shop.get-order`, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(4096)
def effect_of(name: str, description: str) -> Effect | None:
    """By the first verb in the name, or else in the description. None if neither has one."""
    words = words_in(name)
    if words[:2] in (["check", "in"], ["check", "out"]):
        return "write"
    effects = [_VERBS[word] for word in words if word in _VERBS]
    if "write" in effects and ("and" in words or "or" in words):  # such as `get_or_create`
        return "write"
    return effects[0] if effects else _described_effect(description)


def _described_effect(description: str) -> Effect | None:
    if _NAMES_A_RESULT.match(description):
        return "read"
    for word in words_in(description[:200])[:_OPENING_WORDS]:
        for stem in (word, word.removesuffix("s"), word.removesuffix("es")):
            if stem in _VERBS:
                return _VERBS[stem]
    return None
