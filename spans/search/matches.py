"""The lines of a span that hold a word, as if its shared values were written out.

Each shared value is searched once, and a history that has grown refers to the matches of the one
before it. So the work is in proportion to the log, not to the histories that it stands for.
"""

import contextlib
import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress
from operator import attrgetter, itemgetter
from typing import Any

import msgspec

from tracetui.spans.model.json_codec import dumps, raw
from tracetui.spans.model.shared_values import MISSING, REFERENCE, Values
from tracetui.spans.model.span import FIELDS, Span, Trait
from tracetui.spans.search.prefilter import Needle, fold

_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_TEXTS = [field.key for field in FIELDS if field.is_text]
SEARCHED_PAYLOADS = {
    f.key: f.attribute for f in FIELDS if f.is_payload and Trait.NOTE not in f.traits
}
_payloads = attrgetter(*SEARCHED_PAYLOADS.values())
_texts = attrgetter(*_TEXTS)
_needle_of = lru_cache(maxsize=16)(lambda word: Needle.of([word]))

_Entry = tuple[int, int, "str | Matches"]
"""A line or a tree of lines, after its first and last position: an item's index, or the offset of
a line in a text."""


class Matches:
    """The lines of one value that hold the word, in order, as a tree that other values share."""

    def __init__(self, entries: Iterable[_Entry], *, is_text: bool = False) -> None:
        self.entries = list(entries)
        self.is_text = is_text
        first = self.entries[0][2] if self.entries else ""
        self.first_line: str = first if isinstance(first, str) else first.first_line

    def slice(self, low: int, high: int, at: int) -> Iterator[_Entry]:
        """The entries from position `low` up to `high`, moved so that `low` comes to `at`."""
        entries = self.entries
        pending: list[_Entry] = [(entries[0][0], entries[-1][1], self)] if entries else []
        while pending:
            first, last, match = pending.pop()
            if low <= first and last < high:
                yield first + at - low, last + at - low, match
            elif isinstance(match, Matches) and first < last:
                shift = first - match.entries[0][0]
                begin = bisect_left(match.entries, low - shift, key=itemgetter(1))
                end = bisect_left(match.entries, high - shift, key=itemgetter(0))
                pending += [(a + shift, b + shift, m) for a, b, m in match.entries[begin:end][::-1]]


_NOTHING = Matches(())


class _Slice(msgspec.Struct):
    ref: str = msgspec.field(name="@")
    low: int = msgspec.field(name="from")
    high: int = msgspec.field(name="to")


_Part = _Slice | str | list[msgspec.Raw]
_decode_join = msgspec.json.Decoder(list[_Part]).decode


class WordFinder:
    """Finds one folded word or phrase in the spans of one run."""

    def __init__(self, word: str) -> None:
        self._word = word
        self._needle = _needle_of(word)
        self._visited: set[str] = set()
        self._complete: set[str] = set()  # the shared values that lack no part
        self._shared: dict[str, Matches] = {}  # of those whose bytes may hold the word
        self._items: dict[int, Any] = {}  # those of masked lists, by identity
        self._in_each_item: dict[int, _Entry] = {}

    def find(self, span: Span) -> list[tuple[str, Matches]]:
        """The fields of `span` that hold the word, by their keys."""
        found = self._in_masked(span) if span.values.is_masked else self._in_stored(span)
        if span.tokens:
            found.append(("output", self._in_item(span.partial_output, 0, shares=False)))
        return [(key, Matches(entries)) for key, entries in found if entries]

    def _in_stored(self, span: Span) -> list[tuple[str, list[_Entry]]]:
        payloads, texts = _payloads(span), _texts(span)
        data = b" ".join([*payloads, dumps(texts)])
        shares = span.values is not Values.NONE
        refs = _references(data) if shares else []
        if not self._visited.issuperset(refs):
            self._search_shared(span.values, refs)
        present = compress(zip(SEARCHED_PAYLOADS, payloads, strict=True), payloads)
        if self._may_hold(data):
            found = [(key, self._in_json(payload, 0, shares=shares)) for key, payload in present]
            return found + self._in_texts(texts)
        if self._shared.keys().isdisjoint(refs):
            return []
        return [(key, self._in_references(_references(each), 0)) for key, each in present]

    def _in_masked(self, span: Span) -> list[tuple[str, list[_Entry]]]:
        values = zip(SEARCHED_PAYLOADS, map(span.values.decode, _payloads(span)), strict=True)
        found = [(key, self._in_decoded(value)) for key, value in values]
        return found + self._in_texts(_texts(span))

    def _in_decoded(self, value: Any) -> list[_Entry]:
        """A history, alone or in a state, has the same messages as the last: each is read once."""
        if type(value) is dict:
            parts = [*value, *value.values()]
            return [entry for part in parts for entry in self._in_items(part)]
        return self._in_items(value)

    def _in_items(self, value: Any) -> list[_Entry]:
        if type(value) is not list:
            return self._in_item(value, 0, shares=False)
        for item in [item for item in value if id(item) not in self._items]:
            self._items[id(item)] = item  # so that its id is not given to another
            if entries := self._in_item(item, 0, shares=False):
                self._in_each_item[id(item)] = 0, 0, Matches(entries)
        return list(filter(None, map(self._in_each_item.get, map(id, value))))

    def _in_texts(self, texts: tuple[Any, ...]) -> list[tuple[str, list[_Entry]]]:
        return [
            (key, self._in_item(msgspec.to_builtins(value), 0, shares=False))
            for key, value in compress(zip(_TEXTS, texts, strict=True), texts)
        ]

    def _may_hold(self, data: bytes) -> bool:
        return self._needle is None or self._needle.is_in(data)

    def _in_json(self, data: msgspec.Raw, at: int, *, shares: bool) -> list[_Entry]:
        if self._may_hold(bytes(data)):
            return self._in_item(Values.NONE.decode(data), at, shares=shares)
        return self._in_references(_references(data), at) if shares else []

    def _in_references(self, refs: list[str], at: int) -> list[_Entry]:
        found = [self._shared.get(ref, _NOTHING) for ref in refs]
        return [(at, at, matches) for matches in found if matches.entries]

    def _search_shared(self, values: Values, refs: list[str]) -> None:
        """Each after those that it is made of, with no recursion: a chain is as long as its run."""
        pending: list[tuple[str, list[str] | None]] = [(ref, None) for ref in refs]
        while pending:
            ref, parts = pending.pop()
            if (stored := values.stored(ref)) is None:
                continue
            if parts is not None:
                if self._complete.issuperset(parts):
                    self._complete.add(ref)
                if not self._shared.keys().isdisjoint(parts) or self._may_hold(bytes(stored[0])):
                    self._shared[ref] = self._in_shared(values, ref, *stored)
            elif ref not in self._visited:
                self._visited.add(ref)
                parts = _references(stored[0])
                pending += [(ref, parts), *[(part, None) for part in parts]]

    def _in_shared(self, values: Values, ref: str, data: msgspec.Raw, is_join: bool) -> Matches:
        if not is_join:
            return self._in_value(Values.NONE.decode(data), shares=True)
        if ref in self._complete:
            with contextlib.suppress(ValueError, RecursionError):
                parts = _decode_join(data)
                if any(map(self._is_text, parts)):
                    return self._in_joined_text(values.decode(raw({"@": ref})), parts[0])
                return Matches(self._in_joined_list(parts))
        return self._in_value(values.decode(raw({"@": ref})), shares=False)

    def _is_text(self, part: _Part) -> bool:
        if isinstance(part, _Slice):
            return self._shared.get(part.ref, _NOTHING).is_text
        return isinstance(part, str)

    def _in_joined_list(self, parts: list[_Part]) -> Iterator[_Entry]:
        at = 0
        for part in parts:
            if isinstance(part, _Slice):
                yield from self._shared.get(part.ref, _NOTHING).slice(part.low, part.high, at)
                at += part.high - part.low
            elif isinstance(part, list):
                for item in part:
                    yield from self._in_json(item, at, shares=True)
                    at += 1

    def _in_joined_text(self, text: Any, opening: _Part) -> Matches:
        """The whole lines that it takes from the start of an earlier text are not read again."""
        if not (isinstance(text, str) and isinstance(opening, _Slice) and opening.low == 0):
            return self._in_value(text, shares=False)
        kept = text.rfind("\n", 0, opening.high) + 1
        earlier = self._shared.get(opening.ref, _NOTHING).slice(0, kept, 0)
        return Matches([*earlier, *self._in_text(text[kept:], kept)], is_text=True)

    def _in_value(self, value: Any, *, shares: bool) -> Matches:
        if isinstance(value, str):
            return Matches(self._in_text(value, 0), is_text=True)
        items = enumerate(value if isinstance(value, list) else [value])
        return Matches(e for at, item in items for e in self._in_item(item, at, shares=shares))

    def _in_item(self, item: Any, at: int, *, shares: bool) -> list[_Entry]:
        """In its keys, strings and numbers. With `shares`, `{"@": ref}` is a shared value."""
        entries: list[_Entry] = []
        pending = [item]
        while pending:
            value = pending.pop()
            if type(value) in (str, int, float):
                for _, _, line in self._in_text(str(value), 0):
                    entries.append((at, at, line))
            elif type(value) is list:
                pending += value[::-1]
            elif type(value) is dict and shares and "@" in value:
                entries += self._in_references([str(value["@"])], at)
            elif type(value) is dict:
                pending += [*value, *value.values()][::-1]
        return entries

    def _in_text(self, text: str, at: int) -> list[_Entry]:
        if self._word not in fold(shown := _unescaped(text)) or text == MISSING:
            return []
        if "\n" not in text:
            return [(at, at, shown)]
        entries: list[_Entry] = []
        for line in text.split("\n"):
            if self._word in fold(shown := _unescaped(line)):
                entries.append((at, at, shown))
            at += len(line) + 1
        return entries


def _references(data: bytes | msgspec.Raw) -> list[str]:
    return [ref.decode(errors="replace") for ref in REFERENCE.findall(data)]


def _unescaped(text: str) -> str:
    """A string may hold JSON, with `\\u` escapes of its own."""
    if "\\u" not in text:
        return text
    return _ESCAPES.sub(lambda match: json.loads(f'"{match[0]}"'), text)
