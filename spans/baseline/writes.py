"""The changes that good runs made with one tool, and whether another call is among them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain, islice

from tracetui.spans.baseline.actions import Action
from tracetui.spans.baseline.arguments import Argument, Arguments

_ANY_WORDS = ("any words",)
_MOST_COMPARED = 32


class Writes:
    def __init__(self, by_run: list[list[Action]]) -> None:
        """`by_run` has each good run's calls, and an empty list for a run that made none."""
        self._free = _free_dates(by_run)
        self._expected = _always_given(by_run)
        distinct = [{self.target(call): call for call in calls} for calls in by_run]
        self.fewest: list[Action] = list(min(distinct, key=len).values())
        """The different calls of the run that made the fewest."""
        self.most = max(map(len, distinct))
        self.repeats = any(len(set(map(signature, calls))) < len(calls) for calls in by_run)
        """Whether any run made the same call twice."""
        self._calls = list({_forms(call): call for calls in by_run for call in calls}.values())
        self._is_unknown = any(call.arguments is None for call in self._calls)
        self._index = _by_argument(self._calls)

    def target(self, call: Action) -> Hashable:
        """Equal for two calls of one run that change the same thing, in whatever words."""
        if call.arguments is None:
            return call.span
        return frozenset((path, each.forms) for path, each in self._firm(call.arguments))

    def nearest(self, call: Action) -> tuple[Action, list[str]] | None:
        """The good call most like it, and the paths that differ. None if one does the same."""
        if call.arguments is None or self._is_unknown:
            return None
        # Only calls that agree on its rarest value can agree on all, which keeps this linear.
        agreeing = [self._agreeing(path, each) for path, each in self._firm(call.arguments)]
        agreeing.sort(key=lambda lists: sum(map(len, lists)))
        candidates = chain(*agreeing[0]) if agreeing else self._calls
        if any(not self.differing(call, good) for good in candidates):
            return None
        likely = islice(chain(*chain(*agreeing), self._calls), _MOST_COMPARED)
        compared = [(good, self.differing(call, good)) for good in likely]
        return min(compared, key=lambda pair: len(pair[1]))

    def differing(self, call: Action, good: Action) -> list[str]:
        ours, theirs = call.arguments or {}, good.arguments or {}
        lacking = [path for path in theirs if path not in ours and path in self._expected]
        paths = [path for path in (*ours, *lacking) if path not in self._free]
        return [path for path in paths if not _agree(ours.get(path), theirs.get(path))]

    def _firm(self, arguments: Arguments) -> Iterable[tuple[str, Argument]]:
        return (
            (path, argument)
            for path, argument in arguments.items()
            if not argument.is_optional and path not in self._free
        )

    def _agreeing(self, path: str, argument: Argument) -> list[list[Action]]:
        return [self._index.get((path, form), []) for form in (*argument.forms, _ANY_WORDS)]


def signature(call: Action) -> Hashable:
    """Equal for a call and its repeat. Two edits of one file have one target, but differ here."""
    if call.arguments is None:
        return call.span
    return frozenset((path, each.forms) for path, each in call.arguments.items())


def _agree(ours: Argument | None, good: Argument | None) -> bool:
    if ours is None or good is None:
        return all(each.is_optional for each in (ours, good) if each)
    return good.is_wording or not ours.forms.isdisjoint(good.forms)


def _by_argument(calls: list[Action]) -> dict[tuple[str, Hashable], list[Action]]:
    index = defaultdict(list)
    for call in calls:
        for path, argument in (call.arguments or {}).items():
            for form in [_ANY_WORDS] if argument.is_wording else argument.forms:
                index[path, form].append(call)
    return index


def _forms(call: Action) -> Hashable:
    """Equal for good calls that allow the same."""
    if call.arguments is None:
        return None
    pairs = call.arguments.items()
    return frozenset((path, None if each.is_wording else each.forms) for path, each in pairs)


def _always_given(by_run: list[list[Action]]) -> set[str]:
    """The paths that every run gave the tool, if it used it. Any other may be left out."""
    given = [{path for call in calls for path in call.arguments or ()} for calls in by_run if calls]
    return set.intersection(*given)


def _free_dates(by_run: list[list[Action]]) -> set[str]:
    """The paths of dates that good runs do not agree on: the task leaves those to the model."""
    first: dict[str, set[Hashable]] = {}
    free = set()
    for calls in by_run:
        dates: dict[str, set[Hashable]] = defaultdict(set)
        for path, argument in chain(*((call.arguments or {}).items() for call in calls)):
            if argument.is_date:
                dates[path] |= argument.forms
        free |= {
            path for path, forms in dates.items() if first.setdefault(path, forms).isdisjoint(forms)
        }
    return free
