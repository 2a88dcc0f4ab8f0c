"""Any value as masked, plain JSON, without changing it or using it up."""

import base64
import math
import re
from dataclasses import dataclass
from typing import Any

from tracetui.tracers.masking import Masker
from tracetui.tracers.masking.looks import SHORTEST_SOUGHT, Test
from tracetui.tracers.masking.structure import (
    VALUE_KEYS,
    Suspect,
    entry_test,
    is_secret,
    suspect_items,
    suspect_parts,
)
from tracetui.tracers.serialize.converters import (
    MESSAGE,
    SCALARS,
    converter_for,
    outline,
    public_attributes,
    type_name,
)
from tracetui.tracers.serialize.introspect import ancestry, class_name
from tracetui.tracers.signals import reraise_if_from_signal

MAX_TEXT = 64_000_000
MAX_DEPTH = 128
MAX_ITEMS = 24_000_000
CONTAINER = 10  # what a list or an object counts towards MAX_ITEMS, besides its items
SHORT_TEXT = 256  # cheaper to write again than to refer to

_OBJECT_LEVELS = 4  # of objects of no known sort: a client or a logger leads to half of the heap
_LARGE = 256  # in items: from here on, a value is not walked twice for one payload
_MAX_BITS = 4000  # Python refuses to print or parse integers that are much longer
_OVERHEAD = 400
_KEYS_KEPT = 4096
_FIELD_NAME = re.compile(r"[^@]{0,7}|[^\d@]{0,80}\d{0,2}|(?=.* )[^@]{0,99}")
_SMALL_ROOT = 16
_NUMBERS = {int, float}
_TEXTS = (str, bytes)
_CONSTANTS = {bool, type(None)}
_NO_TEXT = _NUMBERS | _CONSTANTS
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


@dataclass(slots=True)
class _Shown:
    """A large value that the payload has once already."""

    value: Any
    """Kept, so that its id is not given to another."""
    plain: Any
    """None if it leads back to something that holds it."""
    cost: int
    is_shared: bool = False


class Serializer:
    """Turns values into plain ones. It remembers texts, so that each is masked once."""

    _memory = 128_000_000  # for the texts that are remembered, in characters

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._keys = masker.ordinary_keys
        self._texts: dict[Any, Any] = {}
        self._other_texts: set[str | bytes] = set()  # that are part of something remembered
        self._known = masker.known.texts  # what is remembered is free of these
        self._remembered = 0
        self._inside: set[int] = set()
        self._shown: dict[int, _Shown] = {}
        self._object_levels = 0
        self._spent = 0
        self._flaws = 0  # how often something was left out
        self._cycles = 0

    def payload(self, value: Any, name: str = "") -> Any:
        """`value` as plain JSON. `name` tells values that play the same part."""
        self._spent = 0
        if type(value) is dict and len(value) < _SMALL_ROOT:  # a state, an update, arguments
            plain = Serializer._dict(self, value, "")
            is_textless = _NO_TEXT.issuperset(map(type, plain.values()))
            if is_textless and self._keys.issuperset(plain):
                return plain
        else:
            plain = self._root(value, name)
            if plain is None or (type(plain) is str and len(plain) < SHORTEST_SOUGHT):
                return plain
        self._shown.clear()
        known = self._masker.known
        if self._masker.enabled and known.refresh() is not self._known:
            # It may quote a secret that it names only further on, or that has just been set.
            self._learn(known.texts)
            self._spent = 0
            plain = self._root(value, name)
            self._shown.clear()
        return plain

    def _root(self, value: Any, name: str) -> Any:
        return self._value(value, name)

    def _learn(self, secrets: tuple[str, ...]) -> None:
        """Drop what is remembered, if it quotes a secret that was not known at the time."""
        new = set(secrets).difference(self._known)
        self._known = secrets
        read = (*self._texts, *self._other_texts) if new else ()
        texts = (text if isinstance(text, str) else text.decode("latin-1") for text in read)
        if any(
            secret in text for text in filter(self._masker.known.may_quote, texts) for secret in new
        ):
            self._start_afresh()

    def _start_afresh(self) -> None:
        self.forget()

    def _value(self, value: Any, name: str, test: Test | None = None) -> Any:
        """`name` is the key that it is under, and `test` is for its parts if that is a secret's."""
        kind: type = type(value)
        if kind in SCALARS:
            return (
                (self._texts.get(value) or self._new_text(value)) if kind is str else _scalar(value)
            )
        # This runs for every container of every payload, so it is one function.
        inside, identity = self._inside, id(value)
        is_met_again = identity in inside or identity in self._shown
        if is_met_again or len(inside) >= MAX_DEPTH or self._spent > MAX_ITEMS:
            return self._stand_in(value, name, test)
        spent, cycles = self._spent, self._cycles
        try:
            inside.add(identity)
            if kind is dict and test is None:
                plain = self._dict(value, name)
            elif kind is list and not (test or (len(value) > 1 and type(value[0]) in _TEXTS)):
                plain = self._list(value, name)
            elif test is None and MESSAGE in ancestry(kind):
                plain = self._message_object(value)
            else:
                plain = self._other(value, name, test)
        except Exception as error:
            reraise_if_from_signal(error)
            return self._flaw(f"<{class_name(kind)}, unreadable: {class_name(type(error))}>")
        finally:
            inside.discard(identity)
        if self._spent - spent > _LARGE:
            self._note_shown(value, plain, self._spent - spent, self._cycles > cycles)
        return plain

    def _other(self, value: Any, name: str, test: Test | None) -> Any:
        """Bytes, an object, or a container that may have secrets by their place in it."""
        kind: type = type(value)
        if kind is bytes:
            return self._bytes(value)
        if kind is Suspect:
            return self._suspect(value.value, name, value.test)
        if kind not in (list, dict):
            convert = converter_for(kind)
            if convert is public_attributes:
                return self._unknown_object(value, name, test)
            value = convert(value)
            kind = type(value)
        if kind is dict and test is None:
            return self._dict(value, name)
        if kind in (list, dict):
            return self._container(value, name, test)
        return self._suspect(value, name, test) if test else self._value(value, name)

    def _message_object(self, message: Any) -> Any:
        kind: type = type(message)
        return Serializer._dict(self, converter_for(kind)(message), "")

    def _container(self, value: Any, name: str, test: Test | None) -> Any:
        if test:
            value = suspect_parts(test, value)
        if type(value) is dict:
            return self._dict(value, name)
        if len(value) > 1 and type(value[0]) in _TEXTS and self._masker.enabled:
            value = suspect_items(value, name)
        return self._list(value, name)

    def _unknown_object(self, value: Any, name: str, test: Test | None) -> Any:
        if self._object_levels >= _OBJECT_LEVELS:
            return self._flaw(type_name(value))
        self._object_levels += 1
        try:
            return self._value(public_attributes(value), name, test)
        finally:
            self._object_levels -= 1

    def _suspect(self, value: Any, name: str, test: Test | None) -> Any:
        if not self._masker.enabled:
            return self._value(value, name)
        if test is None or (type(value) in (str, bytes, int, float) and is_secret(test, value)):
            return self._masker.secret(_as_text(value, _BARE))
        return self._value(value, name, test)

    def _stand_in(self, value: Any, name: str, test: Test | None) -> Any:
        """What to write for a value that is met again, or past a limit."""
        shown = self._shown.get(id(value))
        if id(value) in self._inside or (shown and shown.plain is None):
            self._cycles += 1
            return self._flaw("[cut: shown above]" if shown else "[cycle]")
        if len(self._inside) >= MAX_DEPTH:
            return self._flaw("[cut: nested too deeply]")
        if not shown or self._spent > MAX_ITEMS:
            return self._flaw("[cut: too large]")
        return self._other(value, name, test) if test else self._again(shown)

    def _note_shown(self, value: Any, plain: Any, cost: int, is_cyclic: bool) -> None:
        """Each of an owner's many parts may refer to it, and it must not be walked for each."""
        if is_cyclic or type(value) not in (dict, list):
            self._shown[id(value)] = _Shown(value, None if is_cyclic else plain, cost)

    def _again(self, shown: _Shown) -> Any:
        if self._spent + shown.cost > MAX_ITEMS // 2:  # whoever reads it gets each repeat whole
            return self._flaw("[cut: shown above]")
        self._spent += shown.cost
        if not shown.is_shared:
            shown.plain, shown.is_shared = self._share(shown.plain), True
        return self._flaw(shown.plain)  # or a snapshot would copy each repeat

    def _share(self, plain: Any) -> Any:
        return plain

    def _dict(self, mapping: dict[Any, Any], name: str) -> Any:
        self._spent += CONTAINER + len(mapping)
        plain: dict[str, Any] = {}
        for key, value in mapping.copy().items():  # another thread may be adding to it
            kind = type(value)
            if type(key) is not str or key not in self._keys:
                self._add_unknown(plain, mapping, key, value, name)
            elif kind is str:
                plain[key] = self._texts.get(value) or self._new_text(value)
            elif kind in _CONSTANTS or (kind is int and value.bit_length() < _MAX_BITS):
                plain[key] = value
            else:
                plain[key] = self._value(value, key)
        return plain

    def _add_unknown(
        self, plain: dict[str, Any], mapping: dict[Any, Any], key: Any, value: Any, name: str
    ) -> None:
        """Add an entry whose key is not known to be ordinary."""
        text = _as_text(key, self._masker)
        written = self._key(self._masker.apply(text))
        test = entry_test(mapping, text, name) if self._masker.enabled else None
        if written == text and test is None and text not in VALUE_KEYS:
            self._note_ordinary(text)
        # Masking may have made it the same as another.
        unused = f"{written} ({len(plain) + 1})" if written in plain else written
        plain[unused] = self._suspect(value, written, test) if test else self._value(value, written)

    def _note_ordinary(self, key: str) -> None:
        if not _FIELD_NAME.fullmatch(key):  # it may yet turn out to be a secret
            self._note_text(key)
            return
        if len(self._keys) >= _KEYS_KEPT:
            self._keys.clear()
        self._keys.add(key)

    def _note_text(self, text: str | bytes) -> None:
        if text not in self._other_texts:
            self._remember(len(text))
            self._other_texts.add(text)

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
        url = self._texts.get(data)
        if url is None:
            masked = self._masker.apply(data.decode("latin-1")).encode("latin-1", "replace")
            encoded = base64.b64encode(masked).decode()
            url = self._text(f"data:application/octet-stream;base64,{encoded}")
            self._remember(len(data))
            self._texts[data] = url
        return url

    def _new_text(self, text: str) -> Any:
        size = len(text)
        masked = self._masker.apply(text)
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
        self._other_texts.clear()
        self._remembered = 0

    def _flaw(self, note: Any) -> Any:
        self._flaws += 1
        return note


def _scalar(value: int | float | None) -> Any:
    """A number or a constant. One that JSON cannot hold becomes text."""
    if type(value) is float:
        return value if math.isfinite(value) else _NOT_FINITE[repr(value)]
    return hex(value) if type(value) is int and value.bit_length() >= _MAX_BITS else value


def _as_text(value: Any, masker: Masker) -> str:
    """A key or a secret, which may be any value, as text."""
    if type(value) is str:
        return value
    if type(value) is bytes:
        return value.decode("latin-1")
    return str(value if type(value) is int else Serializer(masker).payload(outline(value, 2)))


def are_numbers(items: list[Any]) -> bool:
    """Whether these are numbers that JSON can hold, found at the speed that an embedding needs."""
    try:
        return (
            type(items[0]) in _NUMBERS
            and set(map(type, items)) <= _NUMBERS
            and math.isfinite(math.fsum(items))
        )
    except (OverflowError, ValueError) as error:
        reraise_if_from_signal(error)
        return False


_BARE = Masker(False)
