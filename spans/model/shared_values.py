"""Payloads: decoding them, and filling in the values that a run wrote once and shares."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar

from msgspec import Raw

from tracetui.spans.model.json_codec import loads

MISSING = "[not in this log]"
TOO_DEEP = "[nested too deeply to read]"

# Each join of a long history is a list of its own, so only the latest are kept.
_JOINS_KEPT = 32
# Far above what the tracer writes; only a join that doubles at each link gets there.
_LONGEST: dict[type, int] = {list: 1 << 25, str: 1 << 29}
REFERENCE = re.compile(rb'"@": ?"([^"]*)"')


class Values:
    """The shared values of one run. Each is decoded once, however many spans hold it."""

    NONE: ClassVar["Values"]
    """For one-line spans, whose payloads mean just what they say."""

    def __init__(self) -> None:
        self._raw: dict[str, Raw] = {}
        self._is_join: set[str] = set()
        self._parts: dict[str, list[Any]] = {}
        self._whole: dict[str, Any] = {}
        self._joined: dict[str, Any] = {}
        self._missed = False

    def add(self, ref: str, value: Raw, join: Raw) -> None:
        if join or value:
            self._raw[ref] = join or value
        if join:
            self._is_join.add(ref)
        if self._missed:  # what was decoded with a hole in it may be whole now
            self._parts, self._whole, self._joined, self._missed = {}, {}, {}, False

    def stored(self, ref: str) -> tuple[Raw, bool] | None:
        """A shared value's undecoded text, and whether that is a join."""
        return (self._raw[ref], ref in self._is_join) if ref in self._raw else None

    def decode(self, raw: Raw) -> Any:
        """The value of a payload; None if it is absent."""
        if not raw:
            return None
        try:
            return loads(raw) if self is Values.NONE else self._expand(raw)
        except RecursionError:
            return TOO_DEEP

    def pieces(self, raw: Raw, seen: set[str]) -> list[bytes]:
        """A payload's JSON text, and that of the shared values that it holds, undecoded.

        Those in `seen` are left out and the others join it, so that going through all of a run's
        payloads takes time in proportion to its lines.
        """
        pieces = [bytes(raw)] if raw else []
        for piece in pieces if self._raw else ():
            for found in REFERENCE.findall(piece):
                ref = found.decode(errors="replace")
                if ref not in seen and ref in self._raw:
                    seen.add(ref)
                    pieces.append(bytes(self._raw[ref]))
        return pieces

    def _expand(self, raw: Raw) -> Any:
        text = bytes(raw)
        return self._fill(loads(text)) if b'"@' in text else loads(text)

    def _fill(self, value: Any) -> Any:
        if type(value) is list:
            return [self._fill(item) for item in value]
        if type(value) is not dict:
            return value
        if "@" in value:
            return self._get(str(value["@"]))
        return {key if key.strip("@") else key[1:]: self._fill(item) for key, item in value.items()}

    def _get(self, ref: str) -> Any:
        if ref in self._is_join:
            return self._get_join(ref)
        if ref not in self._raw:
            self._missed = True
            return MISSING
        if ref not in self._whole:
            self._whole[ref] = self._expand(self._raw[ref])
        return self._whole[ref]

    def _get_join(self, ref: str) -> Any:
        joined = self._joined.get(ref)
        if joined is None:
            try:
                joined = self._join(ref)
            except (LookupError, TypeError):
                self._missed = True
                return MISSING
            if len(self._joined) >= _JOINS_KEPT:
                self._joined = dict(list(self._joined.items())[_JOINS_KEPT // 2 :])
            self._joined[ref] = joined
        return joined

    def _join(self, ref: str) -> Any:
        """Build `ref` and the joins that it is made of, oldest first."""
        known = self._joined  # which an eviction replaces, and does not shrink
        order, uses = self._chain(ref, known)
        built: dict[str, Any] = {}

        def cut(base: str, low: int, high: int) -> Any:
            uses[base] -= 1
            if base in built and not uses[base]:
                return _slice(built.pop(base), low, high, is_spent=True)
            if base in self._is_join:
                return _slice(built[base] if base in built else known[base], low, high)
            return _slice(self._get(base), low, high)

        for link in order:
            parts = self._parts_of(link)
            built[link] = _concat(cut(*part) if type(part) is tuple else part[:] for part in parts)
        return built[ref]

    def _chain(self, ref: str, known: dict[str, Any]) -> tuple[list[str], Counter[str]]:
        """The joins to build, each after its bases, and how often each base is used."""
        order: list[str] = []
        uses: Counter[str] = Counter()
        entered: set[str] = set()
        pending = [(ref, False)]  # no recursion, as a chain is as long as its run
        while pending:
            link, ready = pending.pop()
            if ready:
                order.append(link)
            elif link not in entered:
                entered.add(link)
                pending.append((link, True))
                for part in self._parts_of(link):
                    if type(part) is tuple:
                        uses[base := part[0]] += 1
                        if base in self._is_join and base not in known:
                            pending.append((base, False))
        return order, uses

    def _parts_of(self, ref: str) -> list[Any]:
        """A join's literals, decoded, and its slices as `(ref, from, to)`."""
        if ref not in self._parts:
            self._parts[ref] = [
                (part["@"], part["from"], part["to"]) if type(part) is dict else self._fill(part)
                for part in loads(self._raw[ref])
            ]
        return self._parts[ref]


Values.NONE = Values()


def _slice(source: Any, low: int, high: int, *, is_spent: bool = False) -> Any:
    if source is MISSING or len(source) < high:
        raise LookupError
    if is_spent and not low and type(source) is list:
        del source[high:]  # so that a history grows in place, not by copies
        return source
    return source[low:high]


def _concat(parts: Iterator[Any]) -> Any:
    whole: Any = next(parts, [])
    for part in parts:
        whole += part
        if len(whole) > _LONGEST[type(whole)]:
            raise LookupError
    return whole
