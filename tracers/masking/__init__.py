"""Masking: replace secrets, and personal details on request, in text."""

import os
import re
from collections.abc import Callable, Iterable
from hashlib import blake2b
from itertools import islice

from tracetui.tracers.masking.known import KnownSecrets
from tracetui.tracers.masking.looks import is_random
from tracetui.tracers.masking.pii import DETAILS, unfinished_detail
from tracetui.tracers.masking.screen import may_hold_secret
from tracetui.tracers.masking.secret_patterns import find_secrets, unfinished_secret
from tracetui.tracers.masking.stretch import occurrences
from tracetui.tracers.masking_settings import Mask, Rule
from tracetui.tracers.signals import reraise_if_from_signal

__all__ = ["Mask", "Masker", "Rule"]

_HASH_KEY = os.urandom(32)
_REPEATS_SOUGHT = 16
_Found = tuple[int, int, str]
_LABEL = re.compile(r"\[secret:[0-9a-f]{4}\]")


class Masker:
    """Masks secrets, and whatever `mask` adds to them.

    `mask` is a rule or a list of rules: `"emails"`, `"phones"`, `"cards"`, a compiled pattern, or a
    function from text to text. `True` adds nothing, and `False` turns all masking off.
    """

    def __init__(self, mask: Mask = True) -> None:
        self.enabled = mask is not False
        self.known = KnownSecrets()
        self.ordinary_keys: set[str] = set()
        """Where callers note the keys that need no masking and name no secret."""
        self.ordinary_names: set[str] = set()
        """The same for the names of spans and models."""
        self._details: list[str] = []
        self._patterns: list[re.Pattern[str]] = []
        self._functions: list[Callable[[str], str]] = []
        if not isinstance(mask, bool):
            is_one = isinstance(mask, str) or not isinstance(mask, Iterable)
            for rule in [mask] if is_one else mask:  # type: ignore[union-attr]
                self._add(rule)
        self._has_rules = bool(self.rules)

    @property
    def rules(self) -> tuple[Rule, ...]:
        """What it masks besides secrets."""
        return (*self._details, *self._patterns, *self._functions)

    def covers(self, other: "Masker") -> bool:
        """Whether it masks all that `other` does."""
        return not other.enabled or (self.enabled and all(r in self.rules for r in other.rules))

    def stricter(self, other: "Masker") -> "Masker":
        """A masker of what either masks: one of the two, if that covers the other."""
        if self.covers(other):
            return self
        if other.covers(self):
            return other
        return Masker([*self.rules, *(rule for rule in other.rules if rule not in self.rules)])

    def _add(self, rule: object) -> None:
        if isinstance(rule, re.Pattern):
            self._patterns.append(rule)
        elif callable(rule):
            self._functions.append(rule)
        elif isinstance(rule, str) and rule in DETAILS:
            self._details.append(rule)
        else:
            names = ", ".join(map(repr, DETAILS))
            raise ValueError(f"mask takes {names}, re.compile(...) or a function, not {rule!r}")

    def text(self, text: str) -> str:
        """`text`, masked."""
        if self.enabled:
            self.known.refresh()
        return self.apply(text)

    def apply(self, text: str) -> str:
        """As `text`, for a caller that masks many texts after one `known.refresh()`."""
        if not self.may_change(text):
            return text
        if found := self._find(text):
            text = _replace(text, _with_repeats(text, found), 0, len(text))
        for function in self._functions:
            try:
                text = str.__str__(function(text))
            except Exception as error:
                reraise_if_from_signal(error)
                return f"[the mask function raised {type(error).__name__}]"
        return text

    def may_change(self, text: str) -> bool:
        """False only if there is nothing to mask in `text`, nor in the value that it encodes."""
        if not self.enabled:
            return False
        may_be_in = self.known.may_be_in
        return self._has_rules or may_hold_secret(text) or bool(may_be_in and may_be_in(text))

    def secret(self, text: str) -> str:
        """The label of a text that is known to be secret. Later text that quotes it is masked."""
        if _LABEL.fullmatch(text):
            return text
        self.known.add(text)
        if is_random(credential := text.partition(" ")[2]):  # after a header's scheme
            self.known.add(credential)
        return _label(text)

    def settled(self, text: str, start: int) -> tuple[str, int]:
        """Mask a stream from `start`, up to a tail that could begin something to mask.

        Returns the masked part and where it ends. `text[:start]` was settled before.
        """
        if not self.enabled:
            return text[start:], len(text)
        if self._patterns or self._functions:  # nothing tells where their matches could begin
            return "", start
        self.known.refresh()
        end = min(unfinished_secret(text), self.known.unfinished(text))
        if self._details:
            end = min(end, unfinished_detail(text))
        found = self._find(text)
        for low, high, _ in reversed(found):
            if low < end <= high:
                end = low
        end = max(start, end)
        return _replace(text, found, start, end), end

    def rest(self, text: str, start: int) -> str:
        """Mask what `settled` held back of a stream that has ended."""
        if not (start and self.enabled):
            return self.text(text[start:])
        self.known.refresh()
        return _replace(text, self._find(text), start, len(text))

    def _find(self, text: str) -> list[_Found]:
        """What to mask, in order: each stretch and its label, which is empty for a secret."""
        secrets = [*find_secrets(text), *self.known.stretches(text)]
        for pattern in self._patterns:
            secrets += [match.span() for match in pattern.finditer(text) if match[0]]
        found = [(low, high, "") for low, high in secrets]
        for name in self._details:
            label, find = DETAILS[name]
            found += [(low, high, label) for low, high in find(text)]
        return sorted(found, key=_outermost_first)


def _outermost_first(found: _Found) -> tuple[int, int]:
    return found[0], -found[1]


def _with_repeats(text: str, found: list[_Found]) -> list[_Found]:
    """A key that a text names in one place may stand bare in another."""
    secrets = dict.fromkeys(text[low:high] for low, high, label in found if not label)
    keys = islice(filter(is_random, secrets), _REPEATS_SOUGHT)
    repeats = [(low, high, "") for key in keys for low, high in occurrences(key, text)]
    return sorted({*found, *repeats}, key=_outermost_first)


def _replace(text: str, found: list[_Found], start: int, end: int) -> str:
    pieces = []
    for low, high, label in found:
        if high > start and low < end:
            pieces += [text[start:low], label or _label(text[low:high])]
            start = high
    return "".join([*pieces, text[start:end]])


def _label(secret: str) -> str:
    digest = blake2b(secret.encode(errors="replace"), key=_HASH_KEY, digest_size=2)
    return f"[secret:{digest.hexdigest()}]"
