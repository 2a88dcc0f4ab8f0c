"""Each call that a model asked for, paired with the spans that ran it."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import partial

from tracetui.spans.analysis.related_spans import spans_after, spans_before
from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.analysis.tool_calls.arguments import lost, opened
from tracetui.spans.analysis.tool_calls.requests import ToolRequest, requests_in
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.genai.types import ToolCall
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_MOST_GUESSES = 32
"""Past this many calls to choose from, a tool is paired only if that needs no guess."""


def match_requests(index: SpanIndex, requests: list[ToolRequest]) -> list[ToolRequest]:
    """The requests in order of time, with their `spans`. Text that names no tool is left out."""
    if not requests:
        return []
    # A function with a tool's name stands for it, in a program that has no tool objects.
    wanted = {request.name for request in requests} - {tool.name for tool in index.kinds["tool"]}
    tools = index.kinds["tool"] + [span for span in index.kinds["function"] if span.name in wanted]
    missing = wanted.difference([tool.name for tool in tools])
    requests = [request for request in requests if request.native or request.name not in missing]
    _match(index, requests, tools)
    return requests


def tool_spans(run: Run, model: Span, calls: Sequence[ToolCall]) -> list[Span | None]:
    """The span that last ran each of a model's calls. As quick in a run of any size."""
    if not calls:
        return []
    index = SpanIndex(run, _neighbours(run, model, calls))
    own = [ToolRequest.of(model, call) for call in calls]
    rivals = []
    for other in index.kinds["model"]:
        may_compete = other.start >= model.start or index.side_by_side(other, model)
        if may_compete and not index.wrapper(other):
            rivals += requests_in(other, reply_message(other.output))
    match_requests(index, own + rivals)
    return [request.spans[-1] if request.spans else None for request in own]


def _neighbours(run: Run, model: Span, calls: Sequence[ToolCall]) -> Iterator[Span]:
    """The nearby models, and the spans that may have run `calls`, up to the next turn."""
    names = {call.name for call in calls}
    for span in spans_before(run, model):
        if span.kind == "model" or (span.name in names and span.start >= model.start):
            yield span
    answered = 0
    for span in spans_after(run, model, extra=3 * len(calls)):
        if span.kind == "model":
            if 0 < answered <= span.start:
                return
            yield span
        elif span.name in names:
            answered = max(answered, run.end_of(span))
            yield span


def _match(index: SpanIndex, requests: list[ToolRequest], tools: list[Span]) -> None:
    requests.sort(key=partial(_asked_at, index))
    outermost = [tool for tool in tools if not _is_wrapped(index, tool)]
    outermost.sort(key=lambda tool: tool.start)
    if unmatched := _match_exactly(index, requests, outermost):
        _match_by_place(index, requests, unmatched)


def _is_wrapped(index: SpanIndex, tool: Span) -> bool:
    above = index.enclosing(tool, "tool") if tool.kind == "tool" else index.run.parent(tool)
    return above is not None and above.name == tool.name


def _asked_at(index: SpanIndex, request: ToolRequest) -> int:
    """A little early: a tool may start while its model still streams, or under its wrapper."""
    model = request.model
    return model.start + (index.duration(model) // 2 if model.kind == "model" else 0)


def _asked_before(index: SpanIndex, tool: Span, coming: deque[ToolRequest]) -> list[ToolRequest]:
    """Take from `coming` the requests that `tool` may be running."""
    asked = []
    while coming and _asked_at(index, coming[0]) <= tool.start:
        asked.append(coming.popleft())
    return asked


def _match_exactly(index: SpanIndex, requests: list[ToolRequest], tools: list[Span]) -> list[Span]:
    """By the call's id, or else by equal arguments. Returns the tools that are left."""
    by_id: dict[tuple[str | None, str], list[ToolRequest]] = defaultdict(list)
    by_arguments: dict[tuple[str, int], list[ToolRequest]] = defaultdict(list)
    coming, unmatched = deque(requests), []
    digest = index.exact_fingerprinter.digest
    for tool in tools:
        for request in _asked_before(index, tool, coming):
            by_arguments[request.name, digest(request.args)].append(request)
            by_id[request.id or "", request.name].append(request)
        # Ids are not always unique: scripted and small models number each reply's calls anew.
        same_id = by_id[tool.call_id or None, tool.name]
        if len(same_id) == 1:
            same_id[0].spans.append(tool)
            continue
        equal = by_arguments[tool.name, digest(opened(tool.input))]
        if waiting := _next_in_line(index, tool, equal):
            waiting.spans.append(tool)
        else:
            unmatched.append(tool)
    return unmatched


def _next_in_line(index: SpanIndex, tool: Span, equal: list[ToolRequest]) -> ToolRequest | None:
    """Of equal requests that wait, one from the tool's own node; else the latest reply's first."""
    while equal and equal[-1].spans:
        equal.pop()
    node = index.enclosing(tool, "node")
    return max(
        [request for request in equal[-_MOST_GUESSES:] if not request.spans],
        key=lambda request: (index.enclosing(request.model, "node") is node, request.model.start),
        default=None,
    )


def _match_by_place(index: SpanIndex, requests: list[ToolRequest], tools: list[Span]) -> None:
    """With what was last asked of that tool nearby: in its node, or else in its graph."""
    latest: dict[tuple[Span | None, str], list[ToolRequest]] = defaultdict(list)
    settled = {request for request in requests if request.spans}
    models = sorted(index.kinds["model"], key=lambda model: model.start)
    coming = deque(requests)
    for tool in tools:
        for request in _asked_before(index, tool, coming):
            for place in _places(index, request.model):
                _keep_latest(index, latest[place, request.name], request)
        groups = (latest[place, tool.name] for place in _places(index, tool))
        if best := _best_guess(index, tool, next(filter(None, groups), []), settled, models):
            best.spans.append(tool)


def _keep_latest(index: SpanIndex, group: list[ToolRequest], request: ToolRequest) -> None:
    if group and not index.side_by_side(group[-1].model, request.model):
        group.clear()
    group.append(request)


def _best_guess(
    index: SpanIndex,
    tool: Span,
    group: list[ToolRequest],
    settled: set[ToolRequest],
    models: list[Span],
) -> ToolRequest | None:
    """The request of `group` that `tool` got the most of."""
    received = tool.input
    if len(group) > _MOST_GUESSES:
        # With no arguments, it got nothing of whichever it was meant for.
        group = [group.pop()] if received == {} else []
    losses = {each: len(lost(each.args, received)) for each in group if each not in settled}
    if not losses:
        return None
    best = min(losses, key=lambda each: (losses[each] > 0, len(each.spans), losses[each]))
    is_another_call = losses[best] and received and _is_outdated(index, best, tool, models)
    return None if is_another_call else best


def _is_outdated(index: SpanIndex, request: ToolRequest, tool: Span, models: list[Span]) -> bool:
    """Once a model has spoken again, the request may have been refused or given up."""
    since = bisect_left(models, index.run.end_of(request.model), key=lambda model: model.start)
    later = [model for model in models[since : since + 8] if model.start < tool.start]
    return not all(index.side_by_side(request.model, model) for model in later)


def _places(index: SpanIndex, span: Span) -> list[Span | None]:
    """Innermost first. What a tool calls in its turn is not what the model outside asked for."""
    near = [index.enclosing(span, "node", "tool"), index.enclosing(span, "graph", "tool")]
    inside = [place for place in near if place and place.kind != "tool"]
    return [*inside, index.enclosing(span, "tool")]
