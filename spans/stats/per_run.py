"""One run, boiled down to numbers that are small enough to keep for every run of a log."""

from itertools import accumulate, chain, pairwise

from msgspec import Struct

from tracetui.spans.analysis.cost import cost_by_span, usage_by_span
from tracetui.spans.analysis.critical_path import critical_path
from tracetui.spans.analysis.intervals import (
    Interval,
    callees,
    covered,
    most_at_once,
    own_intervals,
)
from tracetui.spans.display.labels import label
from tracetui.spans.genai.pricing import run_cost
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Kind, Span, Status
from tracetui.spans.model.usage import Cost, Usage

StepKey = tuple[Kind, str, str | None, str | None]
"""Kind, name, model and subgraph, as every prebuilt agent has a node called `tools`.

A call of a known model has no name here: one class stands for many models, and many call one.
"""

_UNNAMED = "LangGraph"
_MODEL, _TOOL, _REQUEST, _CODE = range(4)
_WORK = {
    "model": _MODEL,
    "embedding": _MODEL,
    "tool": _TOOL,
    "retriever": _TOOL,
    "graph": _CODE,
    "node": _CODE,
}


class Clock(Struct, gc=False):
    """The wall clock in microseconds. Each moment goes to the first of these that was going on."""

    model: int = 0
    tool: int = 0
    request: int = 0
    code: int = 0
    gaps: int = 0
    work: int = 0
    """The spans' own time, added up even where they overlap."""
    most_at_once: int = 0

    def __add__(self, other: "Clock") -> "Clock":
        return Clock(
            self.model + other.model,
            self.tool + other.tool,
            self.request + other.request,
            self.code + other.code,
            self.gaps + other.gaps,
            self.work + other.work,
            max(self.most_at_once, other.most_at_once),
        )

    @property
    def busy(self) -> int:
        return self.model + self.tool + self.request + self.code

    @property
    def parallelism(self) -> float:
        """How many spans were at work, on average, while any was."""
        return self.work / self.busy if self.busy else 1.0


class Slowest(Struct, frozen=True, gc=False):
    """A span, and its own time: that in which none of its children ran."""

    own: int
    trace: str
    span: str
    kind: Kind
    name: str


class Visits(Struct, gc=False):
    """The spans of one step."""

    name: str = ""
    """That of the first."""
    durations: list[int] = []
    own: int = 0
    critical: int = 0
    errors: int = 0
    cut_short: int = 0
    usage: Usage | None = None
    cost: Cost | None = None
    longest: int = -1
    trace: str = ""
    span: str = ""
    """With `trace`, the span that took `longest`."""

    def add(self, more: "Visits") -> None:
        self.durations += more.durations
        self.own += more.own
        self.critical += more.critical
        self.errors += more.errors
        self.cut_short += more.cut_short
        self.spend(more.usage, more.cost)
        if more.longest > self.longest:
            self.longest, self.trace, self.span = more.longest, more.trace, more.span

    def spend(self, usage: Usage | None, cost: Cost | None) -> None:
        if usage:
            self.usage = self.usage + usage if self.usage else usage
        if cost:
            self.cost = self.cost + cost if self.cost else cost


class RunFigures(Struct, frozen=True, gc=False):
    trace: str
    root: str
    duration: int
    status: Status
    incomplete: bool
    model_calls: int
    tool_calls: int
    usage: Usage | None
    cost: Cost | None


class Measured(Struct, gc=False):
    figures: RunFigures
    clock: Clock
    slowest: Slowest
    steps: dict[StepKey, Visits]


def measure(run: Run, *, cost: bool = True) -> Measured:
    """With `cost`, the first run that has tokens loads the price list, which is slow."""
    steps, step_of = _steps(run)
    work, slowest = _add_own_times(run, step_of)
    clock = _clock(work, duration := run.elapsed)
    if clock.most_at_once > 1:
        for span, waited in critical_path(run).items():
            step_of[span].critical += waited
    else:  # the run waited for everything
        for visits in steps.values():
            visits.critical = visits.own
    calls, total_cost = run.calls, None
    if calls.models or calls.embeddings:
        _add_spending(run, step_of, cost_by_span(run) if cost else {})
        total_cost = run_cost(run) if cost else None
    counts = len(calls.models), sum([len(v.durations) for k, v in steps.items() if k[0] == "tool"])
    root = run.root
    outcome = duration, run.status, bool(root.incomplete)
    figures = RunFigures(run.trace, root.id, *outcome, *counts, calls.usage, total_cost)
    return Measured(figures, clock, slowest, steps)


def _steps(run: Run) -> tuple[dict[StepKey, Visits], dict[Span, Visits]]:
    """The run's steps with their durations and errors, and the step of each span."""
    steps: dict[StepKey, Visits] = {}
    step_of = {}
    subgraphs: dict[str | None, str | None] = {}  # their names, by span id
    models = _models_called(run)
    for span in run.spans:
        model = models.get(span)
        key = span.kind, "" if model else span.name, model, subgraphs.get(span.parent)
        if (visits := steps.get(key)) is None:
            visits = steps[key] = Visits(span.name, trace=run.trace)
        step_of[span] = visits
        took = (span.end or run.end_of(span)) - span.start
        visits.durations.append(took)
        if took > visits.longest:
            visits.longest, visits.span = took, span.id
        if span.status != "ok":
            visits.errors += span.status == "error"
            visits.cut_short += span.is_cut_short
        if span.kind == "graph" and span.depth:
            subgraphs[span.id] = _subgraph_name(run, span)
    return steps, step_of


def _models_called(run: Run) -> dict[Span, str | None]:
    """By the span of each call, and not by those that only wrap one."""
    calls = run.calls
    cached = [span for span in run.spans if span.cached]
    innermost = chain(calls.models, calls.embeddings, calls.retried, calls.repeats, cached)
    return {span: span.model for span in innermost}


def _add_own_times(run: Run, step_of: dict[Span, Visits]) -> tuple[list[list[Interval]], Slowest]:
    """Returns when each sort of work went on, and the span with the most own time."""
    work: list[list[Interval]] = [[], [], [], []]
    sorts: dict[str | None, int] = {}
    slowest, most = run.spans[0], -1
    for span, visits in step_of.items():
        kind, start, end = span.kind, span.start, span.end or run.end_of(span)
        # A helper that a tool calls is part of the tool's time, and a model's attempts of its.
        sort = _WORK[kind] if kind in _WORK else sorts.get(span.parent, _CODE)
        if kind == "request" and sort != _MODEL:
            sort = _REQUEST
        if span.children or callees(run, span):
            sorts[span.id], intervals = sort, own_intervals(run, span)
            visits.own += (own := sum([high - low for low, high in intervals]))
            if kind == "graph":  # whose own time is only gaps
                continue
            work[sort] += intervals
        elif own := end - start:
            visits.own += own
            work[sort].append((start, end))
        if own > most:
            slowest, most = span, own
    return work, Slowest(max(most, 0), run.trace, slowest.id, slowest.kind, label(slowest))


def _subgraph_name(run: Run, graph: Span) -> str | None:
    """One that was given no name goes by that of the node or tool that ran it."""
    if graph.name != _UNNAMED:
        return graph.name
    return next((each.name for each in run.ancestors(graph) if each.kind in ("node", "tool")), None)


def _clock(work: list[list[Interval]], duration: int) -> Clock:
    sums = [sum([end - start for start, end in intervals]) for intervals in work]
    everything = list(chain.from_iterable(work))
    busy, total = covered(everything), sum(sums)
    gaps = max(0, duration - busy)
    if busy == total:
        return Clock(*[*sums, gaps, total, min(total, 1)])
    reached = [0, *map(covered, accumulate(work[:_CODE])), busy]
    shares = [high - low for low, high in pairwise(reached)]
    return Clock(*[*shares, gaps, total, most_at_once(everything)])


def _add_spending(run: Run, step_of: dict[Span, Visits], costs: dict[str, Cost]) -> None:
    """A step has the tokens of all below it, once however deep it nests within itself."""
    usages = usage_by_span(run)
    counted: dict[int, Span] = {}  # by the identity of its step
    path: list[Span] = []
    for span, visits in step_of.items():
        if span.id in usages or span.id in costs:
            path[span.depth :] = [span]
            outer = counted.get(id(visits))
            if not (outer and outer.depth < span.depth and path[outer.depth] is outer):
                counted[id(visits)] = span
                visits.spend(usages.get(span.id), costs.get(span.id))
