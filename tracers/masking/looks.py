"""What a value looks like: a key, a password, or ordinary data.

Each `Test` is the evidence that some names need before their value counts as a secret.
"""

import re
from collections.abc import Callable

from tracetui.tracers.masking.lazy_pattern import lazy_pattern

Test = Callable[[str], bool]

SHORTEST_SOUGHT = 8
SCHEMES = "bearer|basic|token|bot|api-?key|key|digest|negotiate|ntlm|oauth|jwt|ssws"
"""The words that come before the credential in an `Authorization` header."""

_PLACEHOLDER = lazy_pattern(
    r"\[secret:[0-9a-f]{4}\]|\$\{.*\}|\$\(.*|\$[A-Z_][A-Z\d_]*|\{\{.*\}\}|\{[\w.()]*\}|<[\w |-]+>"
    r"|%s|\*+|[\w-]{0,8}\.\.\.|"
)
_PIECE = lazy_pattern(r"[A-Za-z0-9]{7,}")
_WORDS = lazy_pattern(
    r"\d*+(?:[a-z]{1,24}+|[A-Z]{1,24}+(?![a-z]))?"
    r"(?:[A-Z]{1,5}[a-z]{3,24}+|[A-Z]{0,4}Key|[A-Z][a-z]{2}|At|By|Id|In|Of|On|To)*+[A-Z]{0,4}\d*"
)
_HEX = lazy_pattern(r"[0-9a-f-]{32,}", re.IGNORECASE)
_PATH = lazy_pattern(r"(?:[~.]{0,2}/|[A-Z]:\\)(?:[\w.@-]{1,24}[/\\]|[a-z\d._-]*$)")
_ADDRESS = lazy_pattern(
    r"[a-z+]+://.*|arn:.*|0x[0-9a-fA-F]{40}|[\w.+-]+@[\w-]+\.[a-z.]+|[^/]*/.*\.[a-z]{2,5}"
    r"|\d{4}-\d\d-\d\dT.*"
)
_SYMBOL = lazy_pattern(r"[!@#$%^&*+=?~].|^\w+:\w{4}")
_LETTER = lazy_pattern(r"[A-Za-z]")
_SPACE = lazy_pattern(r"\s")
_CREDENTIAL = lazy_pattern(rf"(?:(?P<scheme>{SCHEMES})|[\w-]+) +(?P<rest>\S.*)", re.IGNORECASE)
_UUID = lazy_pattern(r"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-", re.IGNORECASE)
_PARAMETER = lazy_pattern(r"[^\s=]+=\S")


def is_given(value: str) -> bool:
    """Anything but a placeholder, such as `${API_KEY}`."""
    return not _PLACEHOLDER.fullmatch(value)


def is_no_path(value: str) -> bool:
    return is_given(value) and not _PATH.match(value)


def is_no_sentence(value: str) -> bool:
    return is_given(value) and value.count(" ") < 4 and value.lower() not in ("yes", "no")


def is_unusual(value: str) -> bool:
    """One word that is in no dictionary, such as `hunter2`."""
    if not _could_be_key(value):
        return False
    has_symbols = len(value) >= 7 and _SYMBOL.search(value) and _LETTER.search(value)
    return bool(has_symbols) or _has_odd_piece(value, 7)


def is_random(value: str) -> bool:
    """As long and as meaningless as a generated key."""
    return len(value) >= 16 and _could_be_key(value) and _has_odd_piece(value, 12)


def is_authorization(value: str) -> bool:
    """A scheme and its credential, or a credential alone; not `approved by the board`."""
    header = _CREDENTIAL.fullmatch(value)
    if not header:
        return is_unusual(value)
    rest = header["rest"]
    if header["scheme"] and " " not in rest:
        is_prose = header["scheme"].lower() == "basic" and rest.isalpha() and rest.islower()
        return is_given(rest) and not is_prose
    return is_unusual(rest) or bool(_PARAMETER.match(rest))


def is_cookie(value: str) -> bool:
    return bool(_PARAMETER.match(value)) or is_unusual(value)


def is_signed(value: str) -> bool:
    """As long as a signed or encrypted cookie, which the name of a conversation is not."""
    return len(value) >= 60 and is_random(value) and not _UUID.search(value)


def is_distinctive(value: str) -> bool:
    """Whether a secret can be sought in any text. A password such as `postgres` cannot."""
    if not SHORTEST_SOUGHT <= len(value) <= 4096 or not _could_be_key(value.replace(" ", "-")):
        return False
    has_digit_and_letter = any(map(str.isdigit, value)) and bool(_LETTER.search(value))
    return len(value) >= 16 or has_digit_and_letter or is_unusual(value)


def _could_be_key(value: str) -> bool:
    return not _SPACE.search(value) and is_no_path(value) and not _ADDRESS.fullmatch(value)


def _has_odd_piece(value: str, shortest_mixed: int) -> bool:
    """Whether a run of letters and digits is no word, or is a long one that has both."""
    return bool(_HEX.fullmatch(value)) or any(
        not _WORDS.fullmatch(piece)
        or (len(piece) >= shortest_mixed and not piece.isalpha() and not piece.isdigit())
        for piece in _PIECE.findall(value)
    )
