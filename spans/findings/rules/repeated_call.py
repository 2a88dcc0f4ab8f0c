"""`repeated-call`: a call asked for or made again when its result was already there."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.polling import is_waiting
from tracetui.spans.analysis.tool_calls.parse import ToolCall
from tracetui.spans.display.labels import called
from tracetui.spans.findings.finding import Finding, found, quoted, spent
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    reported: set[Span] = set()
    for finding, spans in _tools(context):
        reported.update(spans)
        yield finding
    yield from _models(context, reported)


def _tools(context: RunContext) -> Iterator[tuple[Finding, list[Span]]]:
    run, digest = context.run, context.exactly.digest
    asked_by = {tool: request for request in context.requests for tool in request.answers}
    calls = {*context.kinds.get("tool", ()), *context.kinds.get("retriever", ()), *asked_by}
    if len(calls) + len(context.requests) < 2:
        return
    same: dict[tuple[str, int], list[Span]] = {}
    for call in sorted(calls, key=lambda call: (call.start, call.id)):
        if call.status == "ok" and call.raw_input and call.raw_output:
            same.setdefault((call.name, digest(call.input)), []).append(call)
    # What was asked again and not run, as when a guard steps in, by the call that it repeats.
    not_run: dict[Span, list[ToolCall]] = {}
    if unanswered := [request for request in context.requests if not request.answers]:
        ran = {(r.name, digest(r.args)): r.answers[-1] for r in context.requests if r.answers}
        for request in unanswered:
            if tool := ran.get((request.name, digest(request.args))):
                not_run.setdefault(tool, []).append(request)
    asked_for = Counter(request.model for request in context.requests)

    repeats = [group for group in same.values() if group[1:] or group[0] in not_run]
    polls = sorted([call.start for group in repeats if _is_poll(context, group) for call in group])

    for first, *later in repeats:
        known_at = run.end_of(first)
        # What is done between polls, such as waiting, is part of the polling.
        if bisect_left(polls, first.start) < bisect_right(polls, [first, *later][-1].start):
            continue
        twins = asked_by[first].model if first in asked_by else None
        made = [
            call
            for call in later
            if not context.side_by_side(first, call)
            and (call not in asked_by or asked_by[call].model is not twins)
        ]
        requests = [asked_by[call] for call in made if call in asked_by]
        requests += [request for call in (first, *later) for request in not_run.get(call, ())]
        models = [request.model for request in requests if request.model.start >= known_at]
        if not made and not models:
            continue
        # A reply that also asked for something new was needed anyway.
        wasted = made + [model for model, n in Counter(models).items() if n == asked_for[model]]
        cost = spent(sum(map(context.took, wasted)), sum(map(context.tokens, wasted)))
        again = max(len(made), len(models))
        times = "again" if again == 1 else f"{again:,} more times"
        args = requests[0].args if models else first.input
        what = f"{first.name} with {quoted(args, 60)}"
        said = f"The model asked for {what}" if models else f"The run called {what}"
        message = f"{said} {times} when the result was already there"
        message += f", which wasted {cost}." if wasted else "."
        span = min(models or made, key=lambda span: span.start)
        finding = found(
            span, "repeated-call", "note", message, first, *made, call=args, result=first.output
        )
        yield finding, models


def _models(context: RunContext, reported: set[Span]) -> Iterator[Finding]:
    """The same prompt with the same reply. With another reply, it is sampling."""
    digest, real = context.fingerprinter.digest, set(context.run.calls.models)
    alike: dict[tuple[str | None, int], list[Span]] = {}
    for model, reply in context.replies if len(real) > 1 else ():
        if model in real and model.raw_input and reply is not None and model not in reported:
            alike.setdefault((model.model, digest(reply)), []).append(model)
    same: dict[object, list[Span]] = {}
    suspects = [(model, key) for key, models in alike.items() if models[1:] for model in models]
    for model, key in sorted(suspects, key=lambda suspect: suspect[0].start):
        same.setdefault((key, digest(model.input)), []).append(model)
    for first, *later in same.values():
        if again := [model for model in later if not context.side_by_side(first, model)]:
            cost = spent(sum(map(context.took, again)), sum(map(context.tokens, again)))
            times = "again" if len(again) == 1 else f"{len(again):,} more times"
            message = (
                f"{called(first)} got the same prompt and gave the same reply {times}, "
                f"which wasted {cost}."
            )
            yield found(again[0], "repeated-call", "note", message, first, *again)


def _is_poll(context: RunContext, calls: list[Span]) -> bool:
    """Whether the same call gave another result at some point, or one that says to wait."""
    results = {context.fingerprinter.digest(call.output) for call in calls}
    return len(results) > 1 or is_waiting(calls[0].name, calls[0].output)
