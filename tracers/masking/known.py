"""Secrets that are known by their value, and so are masked wherever a text quotes them."""

import base64
import json
import os
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from tracetui.tracers.masking.looks import is_distinctive
from tracetui.tracers.masking.names import secret_test
from tracetui.tracers.masking.screen import screen
from tracetui.tracers.masking.secret_patterns import find_secrets
from tracetui.tracers.masking.shapes import either
from tracetui.tracers.masking.stretch import Stretch, occurrences

_KEPT = 256
_UNSCREENED = 8  # so many are sought one by one, before a new screen is worth compiling
_PERCENT_ESCAPE = re.compile("%[0-9A-F]{2}")


class KnownSecrets:
    """The values of the environment's secret variables, and the last secrets that were `add`ed.

    Both take effect at `refresh`. Threads share it, so its tuples are replaced, never changed.
    """

    def __init__(self) -> None:
        self.texts: tuple[str, ...] = ()
        """Each secret in each of its spellings."""
        self.may_be_in: Callable[[str], bool] | None = None
        """Quickly false for most texts that quote none; None while none is known."""
        self._has_news = False
        self._added: dict[str, None] = {}
        self._environment: dict[Any, Any] = {}
        self._of_environment: tuple[str, ...] = ()
        self._screen: tuple[frozenset[str], Callable[[str], bool]] = frozenset(), lambda _: False

    def add(self, secret: str) -> None:
        if secret not in self._added and " " not in secret and is_distinctive(secret):
            self._added[secret] = None
            self._has_news = True

    def refresh(self) -> tuple[str, ...]:
        """Returns `texts`, which is the same tuple for as long as nothing has changed."""
        # `os.environ` decodes each variable that is read. Its store compares by pointer.
        environment: Any = getattr(os.environ, "_data", os.environ)
        if environment != self._environment:
            self._update(environment := dict(environment))
            self._environment = environment  # last, so that an interrupted refresh is made again
        elif self._has_news:
            self._update(None)
        return self.texts

    def _update(self, environment: dict[Any, Any] | None) -> None:
        before = self._of_environment
        if environment:
            secrets = [text for pair in environment.items() for text in _secrets_of_variable(*pair)]
            # A key that was replaced or unset may still be quoted.
            self._of_environment = (*dict.fromkeys([*secrets, *before[:_KEPT]]),)
        self._has_news = False
        added = list(self._added)
        for forgotten in added[:-_KEPT]:
            self._added.pop(forgotten, None)
        spelled = [text for secret in added[-_KEPT:] for text in _spellings(secret)]
        self._seek((*self._of_environment, *spelled), self._of_environment != before)

    def _seek(self, texts: tuple[str, ...], is_lasting: bool) -> None:
        screened, has_screened = self._screen
        others = [text for text in texts if text not in screened]
        if is_lasting or len(others) > _UNSCREENED:
            self._screen = frozenset(texts), _screen_for(texts)
            self.may_be_in = self._screen[1]
        elif others:
            self.may_be_in = lambda text: any(map(text.__contains__, others)) or has_screened(text)
        if texts != self.texts:
            self.texts = texts

    def may_quote(self, text: str) -> bool:
        """As `may_be_in`, but also for a text with a lone surrogate, which no screen can read."""
        return self.may_be_in is not None and (self.may_be_in(text) or not text.isascii())

    def stretches(self, text: str) -> list[Stretch]:
        secrets = self.texts if self.may_quote(text) else ()
        return [stretch for secret in secrets for stretch in occurrences(secret, text)]

    def unfinished(self, text: str) -> int:
        """Where the tail begins that more text could turn into one; `len(text)` if none does."""
        end = len(text)
        for secret in self.texts:
            start = text.find(secret[0], max(0, len(text) - len(secret)), end)
            while start >= 0 and not secret.startswith(text[start:]):
                start = text.find(secret[0], start + 1, end)
            end = end if start < 0 else start
        return end


@lru_cache(maxsize=16)  # a program may make a tracer for each request
def _screen_for(texts: tuple[str, ...]) -> Callable[[str], bool]:
    return screen(either(text[-12:] for text in texts))


@lru_cache(maxsize=4096)
def _secrets_of_variable(stored_name: Any, stored_value: Any) -> tuple[str, ...]:
    """Its value if its name is secret, and what is secret within it, as in a database's URL."""
    name, value = os.fsdecode(stored_name), os.fsdecode(stored_value).strip().strip("\"'")
    test = secret_test(name)
    secrets = [value] if test and test(value) else []
    secrets += [value[start:end] for start, end in find_secrets(value)]
    secrets += [unquote(secret) for secret in secrets]
    return tuple(
        text for secret in secrets if is_distinctive(secret) for text in _spellings(secret)
    )


@lru_cache(maxsize=4 * _KEPT)
def _spellings(secret: str) -> tuple[str, ...]:
    """As it is, and as a URL, JSON, `repr` and base64 write it."""
    if not secret.isprintable():
        return ()
    encoded = [quote(secret), quote(secret, safe=""), quote_plus(secret)]
    encoded.append(quote(secret, safe="!$&'()*+,/:;=?@"))
    encoded += [_PERCENT_ESCAPE.sub(lambda escape: escape[0].lower(), text) for text in encoded]
    encoded += [json.dumps(secret)[1:-1], repr(secret)[1:-1], *_in_base64(secret.encode())]
    return (*dict.fromkeys([secret, *encoded]),)


def _in_base64(secret: bytes) -> list[str]:
    """Its whole groups of three bytes, wherever the first begins, as in `user:secret`."""
    tails = (secret[skipped:] for skipped in range(3))
    return [base64.b64encode(tail[: len(tail) // 3 * 3]).decode() for tail in tails]
