"""Where a text holds personal details: emails, phone numbers and card numbers."""

import re
from collections.abc import Callable, Iterator

from tracetui.tracers.masking.lazy_pattern import lazy_pattern
from tracetui.tracers.masking.stretch import Stretch

_MAILBOX = lazy_pattern(r"(?:(?<=\\[nrt])|(?<!\\))[\w.%+-]+\Z")
_DOMAIN = lazy_pattern(r"@(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}")
# With a country code, or grouped as in North America. Bare digits are more often ids and times.
_PHONE = lazy_pattern(
    r"(?<![\w.+-])(?:\+[1-9](?:[ .-]?\(?\d\)?){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4})"
    r"(?![\w-]|\.\d)",
    re.ASCII,
)
_CARD = lazy_pattern(
    r"(?<![\w.-])(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|3[04-8]\d\d|6[0245]\d\d)"
    r"(?:([ -]?)\d{4}\1\d{4}\1\d{4}|([ -]?)\d{6}\2\d{4,5})(?![\w-]|\.\d)",
    re.ASCII,
)
_UNFINISHED = lazy_pattern(r"(?:[+(\d][\d ().-]{0,30}|[\w.%+@-]{1,320})\Z")


def _emails(text: str) -> Iterator[Stretch]:
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        if mailbox := _MAILBOX.search(text, max(0, at - 64), at):
            yield mailbox.start(), domain.end()


def _phones(text: str) -> Iterator[Stretch]:
    return (match.span() for match in _PHONE.finditer(text))


def _cards(text: str) -> Iterator[Stretch]:
    return (match.span() for match in _CARD.finditer(text) if _passes_luhn(match[0]))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


DETAILS: dict[str, tuple[str, Callable[[str], Iterator[Stretch]]]] = {
    "emails": ("[email]", _emails),
    "phones": ("[phone]", _phones),
    "cards": ("[card]", _cards),
}
"""By the name that asks for it: what replaces a detail, and how to find it."""


def unfinished_detail(text: str) -> int:
    """Where the tail begins that more text could turn into a detail; `len(text)` if none does."""
    match = _UNFINISHED.search(text, max(0, len(text) - 320))
    return match.start() if match else len(text)
