"""`repeated-call`: a call asked for or made again when its result was already there."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from msgspec import Struct

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.polling import is_waiting
from tracetui.spans.analysis.tool_calls.requests import ToolRequest
from tracetui.spans.display.labels import called
from tracetui.spans.findings.finding import Finding, found, quoted, spent
from tracetui.spans.genai.messages import read_message
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import Span

_MOST_AGENTS = 16


class _Repeat(Struct):
    first: Span
    calls: list[Span]
    """The later calls, which could have used its result."""
    requests: list[ToolRequest]
    """What models asked for again once that was there, whether it ran or not."""


def find(context: RunContext) -> Iterator[Finding]:
    repeats = list(_tool_repeats(context))
    asked_for = Counter(request.model for request in context.requests) if repeats else {}
    for repeat in repeats:
        yield _tool_finding(context, repeat, asked_for)
    reported = {request.model for repeat in repeats for request in repeat.requests}
    for first, *later in _equal_model_calls(context, reported):
        if again := [model for model in later if not context.side_by_side(first, model)]:
            message = f"{called(first)} got the same prompt and gave the same reply {_times(again)}"
            yield found(again[0], "note", message + _waste(context, again), first, *again)


def _tool_repeats(context: RunContext) -> Iterator[_Repeat]:
    not_run = _not_run(context)
    groups = [
        calls for calls in _equal_tool_calls(context, not_run) if calls[1:] or calls[0] in not_run
    ]
    polls = sorted([call.start for calls in groups if _is_poll(context, calls) for call in calls])
    for calls in groups:
        # What is done between polls, such as waiting, is part of the polling.
        if bisect_left(polls, calls[0].start) == bisect_right(polls, calls[-1].start):
            for own in _by_agent(context, calls):
                yield from _repeat(context, own, not_run)


def _by_agent(context: RunContext, calls: list[Span]) -> list[list[Span]]:
    """The calls in groups, in each of which the later ones could have used the first's result."""
    groups: list[list[Span]] = []
    for call in calls:
        asker = request.model if (request := context.request_of.get(call)) else call
        latest = groups[-_MOST_AGENTS:]
        if group := next((each for each in latest if _could_know(context, each[0], asker)), None):
            group.append(call)
        else:
            groups.append([call])
    return groups


def _could_know(context: RunContext, first: Span, asker: Span) -> bool:
    """Whether `asker`, a model or a call by code, is of the same agent or was shown the result."""
    request = context.request_of.get(first)
    if request is None or asker.kind != "model":
        return context.enclosing(first, "graph") is context.enclosing(asker, "graph")
    if _agent(context, request.model) == _agent(context, asker):
        return True
    prompt = asker.input if request.id and isinstance(asker.input, list) else ()
    return any(read_message(item).call_id == request.id for item in prompt)


def _agent(context: RunContext, model: Span) -> tuple[Span | None, str | None]:
    """Its graph, and the name of the node or else the function that asks it."""
    step = context.enclosing(model, "node", "graph") or context.enclosing(model, "function")
    return context.enclosing(model, "graph"), step.name if step else None


def _repeat(
    context: RunContext, calls: list[Span], not_run: dict[Span, list[ToolRequest]]
) -> Iterator[_Repeat]:
    first = calls[0]
    again = [call for call in calls[1:] if not _made_together(context, first, call)]
    requests = list(filter(None, map(context.request_of.get, again)))
    for call in calls:
        requests += not_run.get(call, ())
    known_at = context.run.end_of(first)
    requests = [
        request
        for request in requests
        if request.model.start >= known_at and _could_know(context, first, request.model)
    ]
    if again or requests:
        yield _Repeat(first, again, requests)


def _made_together(context: RunContext, first: Span, later: Span) -> bool:
    """Whether they ran side by side, or one reply asked for both."""
    one, other = context.request_of.get(first), context.request_of.get(later)
    return bool(one and other and one.model is other.model) or context.side_by_side(first, later)


def _equal_tool_calls(context: RunContext, asked_again: Collection[Span]) -> list[list[Span]]:
    """The calls that worked and may have been repeated, by tool and arguments, in order of time."""
    calls = {*context.kinds["tool"], *context.kinds["retriever"], *context.request_of}
    rough = {call: (call.name, _rough_input(call)) for call in calls if call.status == "ok"}
    counts = Counter(rough.values())
    suspects = [call for call, key in rough.items() if counts[key] > 1 or call in asked_again]
    groups: dict[tuple[str, int], list[Span]] = defaultdict(list)
    for call in sorted(suspects, key=lambda call: (call.start, call.id)):
        if call.raw_input and call.raw_output and call not in context.failed_tools:
            groups[call.name, context.exact_fingerprinter.digest(call.input)].append(call)
    return list(groups.values())


def _rough_input(call: Span) -> object:
    """It tells most calls apart undecoded. Keys may come in any order, and values be shared."""
    if call.values is not Values.NONE:
        return None
    text = bytes(call.raw_input)
    return len(text) if text.startswith((b"{", b"[")) else text


def _not_run(context: RunContext) -> dict[Span, list[ToolRequest]]:
    """What was asked again and not run, as when a guard steps in, by the call that it repeats."""
    digest = context.exact_fingerprinter.digest
    not_run: dict[Span, list[ToolRequest]] = defaultdict(list)
    if unanswered := [request for request in context.requests if not request.spans]:
        ran = {(each.name, digest(each.args)): tool for tool, each in context.request_of.items()}
        for request in unanswered:
            if tool := ran.get((request.name, digest(request.args))):
                not_run[tool].append(request)
    return not_run


def _is_poll(context: RunContext, calls: list[Span]) -> bool:
    """Whether the same call gave another result at some point, or one that says to wait."""
    results = {context.fingerprinter.digest(call.output) for call in calls}
    return len(results) > 1 or is_waiting(calls[0].name, calls[0].output)


def _tool_finding(context: RunContext, repeat: _Repeat, asked_for: dict[Span, int]) -> Finding:
    first, models = repeat.first, [request.model for request in repeat.requests]
    # A reply that also asked for something new was needed anyway.
    needless = [model for model, count in Counter(models).items() if count == asked_for[model]]
    who = "The model asked for" if models else "The run called"
    args = repeat.requests[0].args if models else first.input
    message = (
        f"{who} {first.name} with {quoted(args, 60)} {_times(max(repeat.calls, models, key=len))} "
        f"when the result was already there{_waste(context, repeat.calls + needless)}"
    )
    span = min(models or repeat.calls, key=lambda span: span.start)
    return found(span, "note", message, first, *repeat.calls, call=args, result=first.output)


def _equal_model_calls(context: RunContext, reported: set[Span]) -> Iterator[list[Span]]:
    """The same prompt with the same reply. With another reply, it is sampling."""
    if len(counts := Counter(context.gists.values())) == len(context.gists):
        return
    digest, real = context.fingerprinter.digest, set(context.run.calls.models) - reported
    by_reply: dict[tuple[str | None, int], list[Span]] = defaultdict(list)
    for model, reply in context.replies:
        is_suspect = counts[context.gists[model]] > 1 and model in real
        if is_suspect and model.raw_input and reply.value is not None:
            by_reply[model.model, digest(reply.value)].append(model)
    # Prompts are dear to decode, and cheapest in order of time.
    suspects = {model: key for key, models in by_reply.items() if models[1:] for model in models}
    by_prompt: dict[object, list[Span]] = defaultdict(list)
    for model in sorted(suspects, key=lambda model: model.start):
        by_prompt[suspects[model], digest(model.input)].append(model)
    yield from by_prompt.values()


def _times(repeats: list[Span]) -> str:
    return "again" if len(repeats) == 1 else f"{len(repeats):,} more times"


def _waste(context: RunContext, spans: list[Span]) -> str:
    cost = spent(sum(map(context.duration, spans)), context.tokens(spans))
    return f", which wasted {cost}." if spans else "."
