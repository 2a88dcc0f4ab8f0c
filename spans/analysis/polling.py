"""Telling a program that waits for something from one that repeats itself."""

import re
from typing import Any

from tracetui.spans.model.json_codec import dumps

_WAITING = re.compile(
    rb"\b(?:pending|queued|in.?progress|waiting|try.again|check.(?:back|again))\b"
    rb"|\bnot.?(?:yet|ready|done|finished|complete)"
    # These also begin other things, such as working hours.
    rb"|\b(?:running|processing|working|building|starting|busy)(?! \w)"
    rb'|"(?:is_)?(?:done|ready|finished|completed?)":false',
    re.IGNORECASE,
)
_WAITER = re.compile(r"(?<![a-z])(?:poll|wait|sleep|pause|heartbeat)(?:ing|s)?(?![a-z])")
_LONGEST_STATUS = 400


def is_waiting(name: str, result: Any) -> bool:
    """Whether a step's name, or its short result, says that something is not ready yet."""
    if _WAITER.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()):
        return True
    text = dumps(result).replace(b'\\"', b'"').replace(b'": ', b'":')
    return len(text) <= _LONGEST_STATUS and _WAITING.search(text) is not None
