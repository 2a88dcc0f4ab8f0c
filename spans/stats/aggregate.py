"""The measures of many runs, added up."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from tracetui.spans.analysis.cost import Cost
from tracetui.spans.display.labels import step_title
from tracetui.spans.model.model_calls import total_usage
from tracetui.spans.model.span import Kind
from tracetui.spans.model.usage import Usage
from tracetui.spans.stats.per_run import Clock, Measured, Slowest, StepKey, Visits


class Step(Struct, frozen=True):
    """All the spans of one kind, name, model and subgraph. Times are microseconds."""

    kind: Kind
    name: str
    model: str | None
    within: str | None
    """The subgraph that it is a node of."""
    count: int
    errors: int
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


class RunFigures(Struct, frozen=True, gc=False):
    trace: str
    root: str
    duration: int
    failed: bool
    model_calls: int
    tool_calls: int
    usage: Usage | None
    cost: Cost | None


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
        tool_calls = 0
        for key, new in run.steps.items():
            if key not in self._steps:
                self._steps[key], self.per_run[key] = Visits(), ([], [])
            _merge(self._steps[key], new)
            times, counts = self.per_run[key]
            times.append(sum(new.durations))
            counts.append(len(new.durations))
            if key[0] == "tool":
                tool_calls += len(new.durations)
        calls = run.model_calls, tool_calls
        self.runs.append(
            RunFigures(run.trace, run.root, run.duration, run.failed, *calls, run.usage, run.cost)
        )
        if self.slowest is None or run.slowest.own > self.slowest.own:
            self.slowest = run.slowest
        clock, more = self.clock, run.clock
        clock.model += more.model
        clock.tool += more.tool
        clock.code += more.code
        clock.gaps += more.gaps
        clock.work += more.work
        clock.most_at_once = max(clock.most_at_once, more.most_at_once)

    def steps(self) -> list[Step]:
        """Those with the most own time first."""
        steps = []
        for key, each in self._steps.items():
            times = each.durations
            times.sort()
            step = Step(
                *key,
                count=len(times),
                errors=each.errors,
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


def _merge(into: Visits, new: Visits) -> None:
    into.durations += new.durations
    into.own += new.own
    into.critical += new.critical
    into.errors += new.errors
    if new.usage:
        into.usage = into.usage + new.usage if into.usage else new.usage
    if new.cost:
        into.cost = into.cost + new.cost if into.cost else new.cost
    if new.longest > into.longest:
        into.longest, into.trace, into.span = new.longest, new.trace, new.span
