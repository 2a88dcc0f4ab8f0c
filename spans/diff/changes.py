"""The places where two payloads differ, leaving out what an earlier step already showed."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from itertools import zip_longest
from typing import Any

from msgspec import UNSET, Struct

from tracetui.spans.analysis.fingerprint import extends, id_keys
from tracetui.spans.diff.digests import Payloads
from tracetui.spans.diff.volatile_values import Noise, are_stamps, only_noise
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
        self.noise = Noise.of(old, new), Noise.of(new, old)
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
        last_seen = self._see(pair, path.rpartition(".")[2] if _is_small(old) else "")
        # Below the keys of a state lie its histories, which a node may return whole.
        if since is not None and (since if depth < 2 else 0) < last_seen < self.moment:
            return
        match old, new:
            case dict(), dict() if depth < _DEEPEST:
                yield from self._walk_dicts(path, old, new, since, depth)
            case list(), list() if depth < _DEEPEST:
                yield from self._walk_lists(path, old, new, since, depth)
            case _ if self._is_news(old, new, pair, repeats=since is None):
                yield Change(path, old, new)

    def _see(self, pair: tuple[int, int], name: str) -> int:
        """Note a difference, and return the moment at which it was last seen; 0 if never."""
        key = (*pair, name)
        last_seen, self._shown[key] = self._shown.get(key, 0), self.moment
        return last_seen

    def _is_news(self, old: Any, new: Any, pair: tuple[int, int], *, repeats: bool) -> bool:
        """Whether two values that differ, and are not walked into, are worth reporting."""
        if old is UNSET or new is UNSET:
            alone = old is UNSET, pair[old is UNSET]
            was_shown = alone in self._shown_alone
            self._shown_alone.add(alone)
            return repeats or not was_shown
        if type(old) is type(new) and only_noise(old, new, *self.noise):
            self._only_noise.add(pair)
            return False
        return True

    def _walk_dicts(
        self, path: str, old: dict[str, Any], new: dict[str, Any], since: int | None, depth: int
    ) -> Iterator[Change]:
        ids = id_keys(old) | id_keys(new)
        if ids:  # a message, which a later history may have where the other run's has none
            self._shown_alone.add((False, self.sides[0].digest(old)))
            self._shown_alone.add((True, self.sides[1].digest(new)))
        if old.keys() != new.keys():
            old = self._with_keys_of(new, old)
        for key in old | new:
            values = old.get(key, UNSET), new.get(key, UNSET)
            if key not in ids and not are_stamps(key, *values):
                yield from self._walk(f"{path}.{key}", *values, since, depth + 1)

    def _with_keys_of(self, new: dict[str, Any], old: dict[str, Any]) -> dict[str, Any]:
        """`old`, in which each made-up key, such as a UUID, has the name of its partner in `new`.

        Partners are those with equal values, as parallel branches file theirs in any order, and
        then the first with the first.
        """
        partners: dict[str, str] = {}
        for by_value in (True, False):
            waiting: dict[Hashable, deque[str]] = {}
            for key in _other_keys(new, {*old, *partners.values()}):
                likeness = self.noise[1].blank(key), by_value and self.sides[1].digest(new[key])
                waiting.setdefault(likeness, deque()).append(key)
            for key in _other_keys(old, {*new, *partners}):
                likeness = self.noise[0].blank(key), by_value and self.sides[0].digest(old[key])
                if queue := waiting.get(likeness):
                    partners[key] = queue.popleft()
        return {partners.get(key, key): value for key, value in old.items()}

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


def _is_small(value: Any) -> bool:
    """Many unrelated fields go from true to false, so a small value counts with its name."""
    return len(value) <= _SMALL if type(value) is str else not isinstance(value, dict | list)


def _other_keys(mapping: dict[str, Any], taken: set[str]) -> list[str]:
    return [key for key in mapping if key not in taken]
