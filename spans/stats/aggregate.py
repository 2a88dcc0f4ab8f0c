"""The measures of many runs, added up."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from tracetui.spans.display.labels import step_title
from tracetui.spans.model.span import Kind
from tracetui.spans.model.usage import Cost, Usage, total_usage
from tracetui.spans.stats.per_run import Clock, Measured, RunFigures, Slowest, StepKey, Visits


class Step(Struct, frozen=True):
    """All the spans of one kind, name or model, and subgraph. Times are microseconds."""

    kind: Kind
    name: str
    model: str | None
    within: str | None
    """The subgraph that it is a node of."""
    count: int
    errors: int
    cut_short: int
    """How many stopped with no end, which makes its times lower bounds."""
    total: int
    self: int
    """The time in which none of their children ran."""
    critical: int
    """The part of that which lay on a critical path."""
    p50: int
    p95: int
    max: int
    usage: Usage | None
    """Of these spans and all below them, as is `cost`."""
    cost: Cost | None
    trace: str
    span: str
    """With `trace`, the one that took `max`."""

    @property
    def title(self) -> str:
        return step_title(self.kind, self.name, self.model, self.within)


class Stats:
    def __init__(self) -> None:
        self.runs: list[RunFigures] = []
        self.clock = Clock()
        self.slowest: Slowest | None = None
        """The span with the most own time."""
        self.per_run: dict[StepKey, tuple[list[int], list[int]]] = {}
        """For each step, its time and its count in each run that had it."""
        self._steps: dict[StepKey, Visits] = {}

    def add(self, run: Measured) -> None:
        for key, visits in run.steps.items():
            if key not in self._steps:
                self._steps[key], self.per_run[key] = Visits(visits.name), ([], [])
            self._steps[key].add(visits)
            times, counts = self.per_run[key]
            times.append(sum(visits.durations))
            counts.append(len(visits.durations))
        self.runs.append(run.figures)
        self.clock += run.clock
        if self.slowest is None or run.slowest.own > self.slowest.own:
            self.slowest = run.slowest

    def named(self, key: StepKey) -> StepKey:
        """With the name that a model's key leaves out."""
        kind, _, model, within = key
        return kind, self._steps[key].name, model, within

    def steps(self) -> list[Step]:
        """Those with the most own time first."""
        steps = []
        for key, each in self._steps.items():
            times = each.durations
            times.sort()
            step = Step(
                *self.named(key),
                count=len(times),
                errors=each.errors,
                cut_short=each.cut_short,
                total=sum(times),
                self=each.own,
                critical=each.critical,
                p50=percentile(times, 50),
                p95=percentile(times, 95),
                max=times[-1],
                usage=each.usage,
                cost=each.cost,
                trace=each.trace,
                span=each.span,
            )
            steps.append(step)
        return sorted(steps, key=lambda step: -step.self)

    @property
    def failed(self) -> int:
        return sum([run.status == "error" for run in self.runs])

    @property
    def incomplete(self) -> list[str]:
        """The runs that lost lines, and so count for too little."""
        return [run.trace for run in self.runs if run.incomplete]

    @property
    def usage(self) -> Usage | None:
        return total_usage([run.usage for run in self.runs])

    @property
    def cost(self) -> Cost:
        return sum([run.cost for run in self.runs if run.cost], Cost())


def busiest(steps: Sequence[Step]) -> Step | None:
    """The step with the most own time overall. A graph's own time is only its gaps."""
    return next((step for step in steps if step.kind != "graph"), steps[0] if steps else None)


def percentile(ordered: Sequence[int], percent: int) -> int:
    """By nearest rank, so that it is a time that was really seen."""
    return ordered[max(0, ceil(len(ordered) * percent / 100) - 1)]
