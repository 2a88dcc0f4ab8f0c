"""Any value as masked, plain JSON, without changing it or using it up."""

import base64
import math
from typing import Any

from tracetui.tracers.masking import Masker, unused_key
from tracetui.tracers.masking.secret_patterns import holds_secret, may_name_secret
from tracetui.tracers.serialize.converters import Secret, converter_for

MAX_TEXT = 64_000_000
MAX_DEPTH = 128
MAX_ITEMS = 24_000_000
MAX_REVISITS = 5_000
CONTAINER = 10  # what a list or an object counts towards MAX_ITEMS, besides its items
SHORT_TEXT = 256  # cheaper to write again than to refer to

_DEEP = 8
_MAX_BITS = 4000  # Python refuses to print or parse integers that are much longer
_OVERHEAD = 400
_KEYS_KEPT = 4096
_NUMBERS = {int, float}
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class Serializer:
    """Turns values into plain ones. It remembers texts, so that each is masked once."""

    _memory = 128_000_000  # for the texts that are remembered, in characters

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._texts: dict[str, Any] = {}
        self._keys = masker.ordinary_keys
        self._remembered = 0
        self._inside: set[int] = set()
        self._forget_depths()
        self._spent = 0
        self._flaws = 0  # how often something was left out

    def payload(self, value: Any) -> Any:
        """`value` as plain JSON."""
        self._spent = 0
        if type(value) is dict and len(value) < 16:  # a state, an update, arguments
            plain = Serializer._dict(self, value, "")
        else:
            plain = self._value(value, "")
        if self._deep:
            self._forget_depths()
        return plain

    def _forget_depths(self) -> None:
        self._deep: dict[int, Any] = {}
        self._revisits, self._watched_depth = 0, _DEEP

    def _value(self, value: Any, name: str) -> Any:
        """`name` is the key that it is under, which tells values that play the same part."""
        kind: type = type(value)
        if kind is str:
            return self._texts.get(value) or self._new_text(value)
        if kind is int:
            return value if value.bit_length() < _MAX_BITS else hex(value)
        if value is None or kind is bool:
            return value
        if kind is float:
            return value if math.isfinite(value) else _NOT_FINITE[repr(value)]
        inside, identity = self._inside, id(value)
        if len(inside) >= self._watched_depth and (note := self._limit_in_depth(value)):
            return self._flaw(note)
        if identity in inside:
            return self._flaw("[cycle]")
        if self._spent > MAX_ITEMS:
            return self._flaw("[cut: too large]")
        try:
            inside.add(identity)
            if kind is not dict and kind is not list and kind not in (bytes, Secret):
                value = converter_for(kind)(value)
                kind = type(value)
            if kind is dict:
                return self._dict(value, name)
            if kind is list:
                return self._list(value, name)
            if kind is bytes:
                return self._bytes(value)
            if kind is Secret:
                return self._masker.secret(value.value) if self._masker.enabled else "[secret]"
            return self._value(value, name)
        except Exception as error:
            return self._flaw(f"<{kind.__name__}, unreadable: {type(error).__name__}>")
        finally:
            inside.discard(identity)

    def _limit_in_depth(self, value: Any) -> str | None:
        if len(self._inside) >= MAX_DEPTH:
            return "[cut: nested too deeply]"
        # Objects that all refer to each other are reached by more paths than can ever be walked.
        if id(value) in self._deep:
            self._revisits += 1
            if self._revisits > MAX_REVISITS + 8 * len(self._deep):
                self._watched_depth = 0
                return "[cut: shown above, and too often]"
        self._deep[id(value)] = value
        return None

    def _dict(self, mapping: dict[Any, Any], name: str) -> Any:
        self._spent += CONTAINER + len(mapping)
        plain: dict[str, Any] = {}
        keys, texts = self._keys, self._texts
        for key, value in mapping.copy().items():  # another thread may be adding to it
            written = keys.get(key)
            if written is None:
                self._add_unknown(plain, key, value)
            elif type(value) is str:
                plain[written] = texts.get(value) or self._new_text(value)
            elif type(value) is int and value.bit_length() < _MAX_BITS:
                plain[written] = value
            else:
                plain[written] = self._value(value, written)
        return plain

    def _add_unknown(self, plain: dict[str, Any], key: Any, value: Any) -> None:
        text = key if type(key) is str else self._key_text(key)
        written = self._key(self._masker.text(text))
        if self._masker.enabled and may_name_secret(text):
            if holds_secret(text, value):
                is_text = isinstance(value, str)
                value = Secret(str.__str__(value) if is_text else Serializer(_BARE).payload(value))
        elif written == text and text is key and len(key) < 100 and "@" not in key:
            if len(self._keys) >= _KEYS_KEPT:
                self._keys.clear()
            self._keys[key] = key
        plain[unused_key(written, plain)] = self._value(value, written)

    def _key_text(self, key: Any) -> str:
        return str(key) if type(key) is int else str(Serializer(self._masker).payload(key))

    def _key(self, key: str) -> str:
        return key

    def _list(self, items: list[Any], name: str) -> Any:
        self._spent += CONTAINER + len(items)
        if len(items) > 8 and are_numbers(items):
            return items.copy()
        plain = items.copy()
        for at, item in enumerate(plain):
            if type(item) is str:
                plain[at] = self._texts.get(item) or self._new_text(item)
            else:
                plain[at] = self._value(item, name)
        return plain

    def _bytes(self, data: bytes) -> Any:
        if len(data) > MAX_TEXT:
            return f"[cut: {len(data):,} bytes]"
        url = self._texts.get(data)  # type: ignore[call-overload]
        if url is None:
            masked = self._masker.text(data.decode("latin-1")).encode("latin-1", "replace")
            encoded = base64.b64encode(masked).decode()
            url = self._text(f"data:application/octet-stream;base64,{encoded}")
            self._remember(len(data))
            self._texts[data] = url  # type: ignore[index]
        return url

    def _new_text(self, text: str) -> Any:
        size = len(text)
        masked = self._masker.text(text)
        if size > MAX_TEXT:
            masked = f"{masked[:MAX_TEXT]} [cut: {size:,} characters in all]"
        self._remembered += size + _OVERHEAD
        if self._remembered > self._memory:
            self.forget()
        plain = self._texts[text] = masked if size < SHORT_TEXT else self._text(masked)
        return plain

    def _text(self, masked: str) -> Any:
        return masked

    def _remember(self, size: int) -> None:
        self._remembered += size + _OVERHEAD
        if self._remembered > self._memory:
            self.forget()

    def forget(self) -> None:
        """Drop all that is remembered."""
        self._texts.clear()
        self._remembered = 0

    def _flaw(self, note: str) -> str:
        self._flaws += 1
        return note


def are_numbers(items: list[Any]) -> bool:
    """Whether these are numbers that JSON can hold, found at the speed that an embedding needs."""
    try:
        return (
            type(items[0]) in _NUMBERS
            and set(map(type, items)) <= _NUMBERS
            and math.isfinite(math.fsum(items))
        )
    except (OverflowError, ValueError):
        return False


_BARE = Masker(False)
