"""Two sets of runs side by side, and which of their differences exceed the noise."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import erfc, sqrt
from statistics import median
from typing import Literal

from msgspec import Struct

from tracetui.spans.model.span import Kind
from tracetui.spans.stats.aggregate import Stats
from tracetui.spans.stats.per_run import RunFigures, StepKey

Metric = Literal[
    "duration", "failed", "model calls", "tool calls", "input tokens", "output tokens", "cost",
    "time", "count",
]  # fmt: skip
Verdict = Literal["higher", "lower", "noise", "too few runs"]

FEWEST_RUNS = 4
"""With fewer on a side, even sets that do not overlap at all are too likely by chance."""
FALSE_ALARMS = 0.05
SMALLEST_CHANGE = 0.05
SHORTEST_CHANGE = 1000
"""Microseconds."""

_OF_RUNS: dict[Metric, Callable[[RunFigures], float | None]] = {
    "duration": lambda run: run.duration,
    "failed": lambda run: run.status == "error",
    "model calls": lambda run: run.model_calls,
    "tool calls": lambda run: run.tool_calls,
    "input tokens": lambda run: run.usage.input if run.usage else None,
    "output tokens": lambda run: run.usage.output if run.usage else None,
    "cost": lambda run: run.cost.dollars if run.cost and not run.cost.unknown else None,
}


class Difference(Struct):
    """One measure of a run, or of a step in a run: the median for times, else the mean."""

    metric: Metric
    kind: Kind | None
    name: str | None
    model: str | None
    within: str | None
    before: float
    after: float
    p: float | None
    """How likely so large a shift is by chance; None if it was not tested."""
    verdict: Verdict

    @property
    def matters(self) -> bool:
        least = SHORTEST_CHANGE if self.metric in ("duration", "time") else 0
        return abs(self.after - self.before) > max(least, SMALLEST_CHANGE * self.before)


class Comparison(Struct, frozen=True):
    runs_before: int
    runs_after: int
    overall: list[Difference]
    steps: list[Difference]


def compare(before: Stats, after: Stats) -> Comparison:
    """Each run counts as one sample, since the spans within one are not independent."""
    overall = []
    for metric, of in _OF_RUNS.items():
        old, new = ([v for v in map(of, side.runs) if v is not None] for side in (before, after))
        if old and new and any(old + new):
            overall.append(_difference(metric, None, old, new))
    steps = list(_of_steps(before, after))
    _judge(overall)
    _judge(steps)
    return Comparison(len(before.runs), len(after.runs), overall, steps)


def _of_steps(before: Stats, after: Stats) -> Iterator[Difference]:
    for key in before.per_run | after.per_run:
        old_times, old_counts = before.per_run.get(key, ([], []))
        new_times, new_counts = after.per_run.get(key, ([], []))
        step = (after if new_times else before).named(key)
        if old_times and new_times:
            yield _difference("time", step, old_times, new_times)
        absent = len(before.runs) - len(old_counts), len(after.runs) - len(new_counts)
        yield _difference("count", step, old_counts, new_counts, absent)


def _difference(
    metric: Metric,
    step: StepKey | None,
    old: Sequence[float],
    new: Sequence[float],
    absent: tuple[int, int] = (0, 0),
) -> Difference:
    """`absent` says how many more runs on each side count as zero."""
    sizes = len(old) + absent[0], len(new) + absent[1]
    if metric in ("duration", "time"):
        before, after = median(old), median(new)
    else:
        before, after = sum(old) / sizes[0], sum(new) / sizes[1]
    p, enough = None, min(sizes) >= FEWEST_RUNS
    if enough:
        p = chance(Counter(old) + Counter({0: absent[0]}), Counter(new) + Counter({0: absent[1]}))
    kind, name, model, within = step or (None, None, None, None)
    verdict: Verdict = "noise" if enough else "too few runs"
    return Difference(metric, kind, name, model, within, before, after, p, verdict)


def chance(old: Counter[float], new: Counter[float]) -> float | None:
    """The two-sided Mann-Whitney test, corrected for ties. None if every value is the same.

    It goes by rank, so one run that hung does not decide it.
    """
    olds, news = old.total(), new.total()
    wins, below, ties = 0.0, 0, 0
    for value in sorted(old.keys() | new.keys()):
        wins += new[value] * (below + old[value] / 2)
        below += old[value]
        tied = old[value] + new[value]
        ties += tied**3 - tied
    size = olds + news
    if ties == size**3 - size:
        return None
    variance = olds * news / 12 * (size + 1 - ties / (size * (size - 1)))
    return erfc(max(0, abs(wins - olds * news / 2) - 0.5) / sqrt(2 * variance))


def _judge(differences: list[Difference]) -> None:
    """By Benjamini and Hochberg: of many measures, some would stand out by chance alone."""
    chances = sorted([each.p for each in differences if each.p is not None])
    ranks = [rank for rank, p in enumerate(chances, 1) if p <= FALSE_ALARMS * rank / len(chances)]
    passing = set(chances[: max(ranks, default=0)])
    for each in differences:
        if each.p in passing and each.matters:
            each.verdict = "higher" if each.after > each.before else "lower"
