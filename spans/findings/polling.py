"""Telling a program that waits for something from one that repeats itself."""

import re
from typing import Any

from tracetui.spans.jsontext import dumps

_WAITING = re.compile(
    rb"pending|queued|running|in.?progress|processing|waiting|working|building|starting|busy"
    rb"|not.?(?:yet|ready|done|finished|complete)|try.again|check.(?:back|again)"
    rb'|"(?:is_)?(?:done|ready|finished|completed?)":false',
    re.IGNORECASE,
)
_WAITER = re.compile(r"(?<![a-z])(?:poll|wait|sleep|pause|status|heartbeat)", re.IGNORECASE)
_LONGEST_STATUS = 400


def is_waiting(name: str, result: Any) -> bool:
    """Whether a step's name, or its short result, says that something is not ready yet."""
    if _WAITER.search(name):
        return True
    text = dumps(result)
    return len(text) <= _LONGEST_STATUS and _WAITING.search(text) is not None
