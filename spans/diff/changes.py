"""The places where two payloads differ, leaving out what an earlier step already showed."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from msgspec import UNSET, Struct

from tracetui.spans.analysis.fingerprint import extends, id_keys
from tracetui.spans.diff.digests import Payloads
from tracetui.spans.diff.volatile_values import Noise, is_stamp, only_noise
from tracetui.spans.model.run import Run

_DEEPEST = 40
_LONG = 16
_SMALL = 8
_HISTORIES_KEPT = 8
_Numbered = list[tuple[int, Any]]


class Change(Struct, frozen=True):
    """A side that lacks the value has `msgspec.UNSET`, and is left out of JSON."""

    path: str
    """Such as `input.messages[2].content`, or `status`."""
    before: Any = UNSET
    after: Any = UNSET


class Changes:
    """Give it the payloads of two runs in order of time."""

    def __init__(self, old: Run, new: Run) -> None:
        self.sides = Payloads(), Payloads()
        self._noise = Noise(old), Noise(new)
        self.moment = 0
        """Grows with each pair of payloads."""
        self._shown: dict[tuple[int, int, str], int] = {}  # when each difference was last seen
        self._shown_alone: set[tuple[bool, int]] = set()
        self._only_noise: set[tuple[int, int]] = set()
        self._histories: list[tuple[list[Any], list[Any]]] = []

    def between(self, path: str, old: Any, new: Any, *, since: int | None = 0) -> list[Change]:
        """Leaves out what was seen after the moment `since`, as merely handed on; None, nothing."""
        self.moment += 1
        return list(self._walk(path, old, new, since, 0))

    def hand_on(self, value: Any, *, is_new: bool) -> None:
        """Note the output of a step that only one run has: later steps will carry it."""
        for part in value.values() if isinstance(value, dict) else [value]:
            for item in part[-32:] if isinstance(part, list) else ():
                self._shown_alone.add((is_new, self.sides[is_new].digest(item)))

    def _walk(
        self, path: str, old: Any, new: Any, since: int | None, depth: int
    ) -> Iterator[Change]:
        pair = self.sides[0].digest(old), self.sides[1].digest(new)
        if pair[0] == pair[1] or pair in self._only_noise:
            return
        # Many unrelated fields go from true to false, so a small value counts with its name.
        small = not isinstance(old, dict | list) and (type(old) is not str or len(old) <= _SMALL)
        which = (*pair, path.rpartition(".")[2] if small else "")
        seen, self._shown[which] = self._shown.get(which, 0), self.moment
        # Below the keys of a state lie its histories, which a node may return whole.
        if since is not None and (since if depth < 2 else 0) < seen < self.moment:
            return
        if type(old) is type(new) is dict and depth < _DEEPEST:
            ids = id_keys(old) | id_keys(new)
            if ids:  # a message, which a later history may have where the other run's has none
                self._shown_alone |= {(False, pair[0]), (True, pair[1])}
            for key in old | new:
                pieces = old.get(key, UNSET), new.get(key, UNSET)
                if key not in ids and not (is_stamp(key) and UNSET not in pieces):
                    yield from self._walk(f"{path}.{key}", *pieces, since, depth + 1)
        elif type(old) is type(new) is list and depth < _DEEPEST:
            yield from self._walk_lists(path, old, new, since, depth)
        elif old is UNSET or new is UNSET:
            alone = old is UNSET, pair[old is UNSET]
            if since is None or alone not in self._shown_alone:
                self._shown_alone.add(alone)
                yield Change(path, old, new)
        elif type(old) is type(new) and only_noise(old, new, *self._noise):
            self._only_noise.add(pair)
        else:
            yield Change(path, old, new)

    def _walk_lists(
        self, path: str, old: list[Any], new: list[Any], since: int | None, depth: int
    ) -> Iterator[Change]:
        done = self._already_compared(old, new)
        olds = list(enumerate(old[done[0] :], done[0]))
        news = list(enumerate(new[done[1] :], done[1]))
        if len(olds) != len(news):  # an item that was put in shifts the rest, and changes none
            olds, news = self._without(olds, news, 0), self._without(news, olds, 1)
        for (at, one), (to, other) in zip_longest(olds, news, fillvalue=(-1, UNSET)):
            yield from self._walk(f"{path}[{max(at, to)}]", one, other, since, depth + 1)

    def _without(self, items: _Numbered, others: _Numbered, side: int) -> _Numbered:
        spare = Counter([self.sides[1 - side].digest(item) for _, item in others])
        kept = []
        for number, item in items:
            spare[digest := self.sides[side].digest(item)] -= 1
            if spare[digest] < 0:
                kept.append((number, item))
        return kept

    def _already_compared(self, old: list[Any], new: list[Any]) -> tuple[int, int]:
        """How much of two long lists an earlier step had too."""
        done = 0, 0
        if len(old) >= _LONG:
            for number, (one, other) in enumerate(self._histories):
                if extends(old, one) and extends(new, other):
                    done = len(one), len(other)
                    del self._histories[number]
                    break
            self._histories = [(old, new), *self._histories[:_HISTORIES_KEPT]]
        return done
