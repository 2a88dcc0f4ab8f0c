"""Each call that a model asked for, paired with the spans that ran it."""

from bisect import bisect_left
from collections import deque
from typing import TYPE_CHECKING, Any

from tracetui.spans.analysis.tool_calls.arguments import lost
from tracetui.spans.analysis.tool_calls.parse import ToolCall, objects, opened, requests_in
from tracetui.spans.model.span import Span

if TYPE_CHECKING:
    from tracetui.spans.analysis.context import RunContext

_MOST_GUESSES = 32
"""Past this many calls to choose from, a tool is paired only if that needs no guess."""


def pair(context: "RunContext") -> list[ToolCall]:
    """The run's requests in order of time, with their `answers`."""
    run = context.run
    requests = [each for model, reply in context.replies for each in requests_in(model, reply)]
    tools = list(context.kinds.get("tool", ()))
    if tools:
        requests += _inherited(context, tools, requests)
    if not requests:
        return []
    # A helper with a tool's name stands for it, in a program that has no tool objects.
    names = {tool.name for tool in tools}
    wanted = {request.name for request in requests} - names
    tools += [span for span in context.kinds.get("function", ()) if span.name in wanted]
    names.update(tool.name for tool in tools)
    requests = [request for request in requests if request.native or request.name in names]
    requests.sort(key=lambda request: _asked_at(context, request))
    tools.sort(key=lambda tool: tool.start)

    outermost = []
    for tool in tools:
        above = context.enclosing(tool, "tool") if tool.kind == "tool" else run.parent(tool)
        if above is None or above.name != tool.name:
            outermost.append(tool)
    if left := _pair_exactly(context, requests, outermost):
        _pair_by_place(context, requests, left)
    return requests


def _asked_at(context: "RunContext", request: ToolCall) -> int:
    """A little early: a tool may start while its model still streams, or under its wrapper."""
    model = request.model
    return model.start if model.kind != "model" else (model.start + context.run.end_of(model)) // 2


def _pair_exactly(context: "RunContext", requests: list[ToolCall], tools: list[Span]) -> list[Span]:
    """By the call's id, or else by equal arguments. Returns the tools that are left."""
    by_id: dict[tuple[str | None, str], list[ToolCall]] = {}
    by_arguments: dict[tuple[str, int], list[ToolCall]] = {}
    coming, left = deque(requests), []
    digest = context.exactly.digest
    for tool in tools:
        while coming and _asked_at(context, coming[0]) <= tool.start:
            request = coming.popleft()
            by_arguments.setdefault((request.name, digest(request.args)), []).append(request)
            if request.id:
                by_id.setdefault((request.id, request.name), []).append(request)
        # Ids are not always unique: scripted and small models number each reply's calls anew.
        same_id = by_id.get((tool.call_id, tool.name), [])
        if len(same_id) == 1:
            same_id[0].answers.append(tool)
            continue
        waiting = by_arguments.get((tool.name, digest(opened(tool.input))), [])
        while waiting and waiting[-1].answers:
            waiting.pop()
        if waiting:
            waiting.pop().answers.append(tool)
        else:
            left.append(tool)
    return left


def _pair_by_place(context: "RunContext", requests: list[ToolCall], tools: list[Span]) -> None:
    """With what was last asked of that tool nearby: in its node, or else in its graph."""
    latest: dict[tuple[Span | None, str], list[ToolCall]] = {}
    settled = {request for request in requests if request.answers}
    models = sorted(context.run.calls.models, key=lambda model: model.start)
    coming = deque(requests)
    for tool in tools:
        while coming and _asked_at(context, coming[0]) <= tool.start:
            request = coming.popleft()
            for place in _places(context, request.model):
                group = latest.setdefault((place, request.name), [])
                if group and not context.side_by_side(group[-1].model, request.model):
                    group.clear()
                group.append(request)
        groups = (latest.get((place, tool.name)) for place in _places(context, tool))
        group = next(filter(None, groups), [])
        received = tool.input
        if len(group) > _MOST_GUESSES:
            if received != {}:
                continue
            group = [group.pop()]  # whichever it was meant for, it got nothing of it
        unsettled = [request for request in group if request not in settled]
        if not unsettled:
            continue
        ranked = [(len(lost(each.args, received)), each) for each in unsettled]
        missing, best = min(ranked, key=lambda it: (it[0] > 0, len(it[1].answers), it[0]))
        # Once a model has spoken again, the request may have been refused or given up.
        since = bisect_left(models, context.run.end_of(best.model), key=lambda model: model.start)
        later = [model for model in models[since : since + 8] if model.start < tool.start]
        outdated = any(not context.side_by_side(best.model, model) for model in later)
        if not (missing and outdated and received):
            best.answers.append(tool)


def _places(context: "RunContext", span: Span) -> list[Span | None]:
    """Innermost first. What a tool calls in its turn is not what the model outside asked for."""
    tool = context.enclosing(span, "tool")
    near = [context.enclosing(span, "node"), context.enclosing(span, "graph")]
    inside = [place for place in near if place and (tool is None or place.depth > tool.depth)]
    return [*inside, tool]


def _inherited(context: "RunContext", tools: list[Span], own: list[ToolCall]) -> list[ToolCall]:
    """The calls that a run began with in its state, as when it resumes after an approval."""
    first_asked = min((request.model.start for request in own), default=None)
    early = [tool for tool in tools if first_asked is None or tool.start < first_asked]
    nodes = dict.fromkeys(context.enclosing(tool, "node") for tool in early[:_MOST_GUESSES])
    found: dict[str | None, ToolCall] = {}
    for node in filter(None, nodes):
        for request in requests_in(node, _last_message(node.input)):
            if request.native:
                found.setdefault(request.id, request)
    return list(found.values())


def _last_message(state: Any) -> dict[str, Any] | None:
    messages = state.get("messages") if isinstance(state, dict) else None
    last = objects(messages[-1:]) if isinstance(messages, list) else []
    return last[0] if last else None
