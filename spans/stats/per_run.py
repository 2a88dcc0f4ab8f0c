"""One run, boiled down to numbers that are small enough to keep for every run of a log."""

from msgspec import Struct

from tracetui.spans.analysis.cost import Cost, cost_by_span, usage_by_span
from tracetui.spans.analysis.critical_path import critical_path
from tracetui.spans.analysis.intervals import (
    Interval,
    covered,
    most_at_once,
    own_intervals,
    run_time,
)
from tracetui.spans.display.labels import label
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Kind, Span
from tracetui.spans.model.usage import Usage

StepKey = tuple[Kind, str, str | None, str | None]
"""Kind, name, model and subgraph: one class, such as `ChatOpenAI`, stands for many models, and
every prebuilt agent has a node called `tools`."""
_Subgraphs = dict[str | None, str | None]
"""By span id, what each subgraph is called."""

_UNNAMED = "LangGraph"
_MODEL, _TOOL, _CODE = range(3)
_WORK = {"model": _MODEL, "tool": _TOOL, "retriever": _TOOL, "graph": _CODE, "node": _CODE}


class Clock(Struct, gc=False):
    """The wall clock in microseconds. Each moment goes to the first of these that was going on."""

    model: int = 0
    tool: int = 0
    code: int = 0
    gaps: int = 0
    work: int = 0
    """The spans' own time, added up even where they overlap."""
    most_at_once: int = 0

    @property
    def busy(self) -> int:
        return self.model + self.tool + self.code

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

    durations: list[int] = []
    own: int = 0
    critical: int = 0
    errors: int = 0
    usage: Usage | None = None
    cost: Cost | None = None
    longest: int = -1
    trace: str = ""
    span: str = ""
    """With `trace`, the span that took `longest`."""


class Measured(Struct, gc=False):
    trace: str
    root: str
    duration: int
    failed: bool
    model_calls: int
    usage: Usage | None
    cost: Cost | None
    clock: Clock
    slowest: Slowest
    steps: dict[StepKey, Visits]


def measure(run: Run, *, cost: bool = True) -> Measured:
    """With `cost`, the first run that has tokens loads the price list, which is slow."""
    steps: dict[StepKey, Visits] = {}
    work: tuple[list[Interval], ...] = [], [], []
    sorts: dict[str | None, int] = {}
    subgraphs: _Subgraphs = {}
    root = slowest = run.root
    most = -1
    for span in run.spans:
        kind, start = span.kind, span.start
        end = run.end_of(span) if span.end is None else span.end
        visits = steps.get(key := _key(span, subgraphs))
        if visits is None:
            visits = steps[key] = Visits(trace=run.trace)
        own = took = end - start
        visits.durations.append(took)
        if took > visits.longest:
            visits.longest, visits.span = took, span.id
        if span.status == "error":
            visits.errors += 1
        # A helper that a tool calls is part of the tool's time.
        sort = _WORK[kind] if kind in _WORK else sorts.get(span.parent, _CODE)
        if span.children:
            sorts[span.id] = sort
            intervals = own_intervals(run, span)
            own = sum([high - low for low, high in intervals])
            if kind == "graph":
                visits.own += own
                if span.depth:
                    subgraphs[span.id] = _subgraph_name(run, span)
                continue
            work[sort].extend(intervals)
        elif took:
            work[sort].append((start, end))
        visits.own += own
        if own > most:
            most, slowest = own, span

    duration = run_time(run)
    clock = _clock(work, duration)
    _add_critical(run, steps, subgraphs, in_turn=clock.most_at_once <= 1)
    calls = run.calls
    total_cost = _add_usage(run, steps, subgraphs, cost) if calls.models else None
    return Measured(
        run.trace,
        root.id,
        duration,
        root.status in ("error", "unfinished"),
        len(calls.models),
        calls.usage,
        total_cost,
        clock,
        Slowest(max(most, 0), run.trace, slowest.id, slowest.kind, label(slowest)),
        steps,
    )


def _key(span: Span, subgraphs: _Subgraphs) -> StepKey:
    return span.kind, span.name, span.model, subgraphs.get(span.parent)


def _subgraph_name(run: Run, graph: Span) -> str | None:
    """One that was given no name goes by that of the node or tool that ran it."""
    if graph.name != _UNNAMED:
        return graph.name
    return next((each.name for each in run.ancestors(graph) if each.kind in ("node", "tool")), None)


def _clock(work: tuple[list[Interval], ...], duration: int) -> Clock:
    sums = [sum([end - start for start, end in intervals]) for intervals in work]
    everything = work[_MODEL] + work[_TOOL] + work[_CODE]
    busy, total = covered(everything), sum(sums)
    gaps = max(0, duration - busy)
    if busy == total:
        return Clock(sums[_MODEL], sums[_TOOL], sums[_CODE], gaps, total, min(total, 1))
    model, calls = covered(work[_MODEL]), covered(work[_MODEL] + work[_TOOL])
    return Clock(model, calls - model, busy - calls, gaps, total, most_at_once(everything))


def _add_critical(
    run: Run, steps: dict[StepKey, Visits], subgraphs: _Subgraphs, *, in_turn: bool
) -> None:
    if in_turn:  # nothing overlapped, so the run waited for everything
        for visits in steps.values():
            visits.critical = visits.own
        return
    path = critical_path(run)
    left = {span.id: run.end_of(span) - span.start for span in path}
    for span in path:
        if span.parent is not None and span.parent in left:
            left[span.parent] -= run.end_of(span) - span.start
    for span in path:
        steps[_key(span, subgraphs)].critical += max(0, left[span.id])


def _add_usage(
    run: Run, steps: dict[StepKey, Visits], subgraphs: _Subgraphs, priced: bool
) -> Cost | None:
    """A step has the tokens of all below it, once however deep it nests within itself."""
    usages = usage_by_span(run)
    costs = cost_by_span(run) if priced else {}
    counted: dict[StepKey, Span] = {}
    path: list[Span] = []
    for span in run.spans:
        usage, cost = usages.get(span.id), costs.get(span.id)
        if usage is None and cost is None:
            continue
        path[span.depth :] = [span]
        outer = counted.get(key := _key(span, subgraphs))
        if outer is not None and outer.depth < span.depth and path[outer.depth] is outer:
            continue
        counted[key] = span
        visits = steps[key]
        if usage is not None:
            visits.usage = visits.usage + usage if visits.usage else usage
        if cost is not None:
            visits.cost = visits.cost + cost if visits.cost else cost
    return sum([costs[top] for top in run.tops if top in costs], Cost()) if priced else None
