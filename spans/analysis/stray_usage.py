"""Tokens that a log shows, and that no counted call accounts for. A budget must not miss them."""

from collections.abc import Iterator

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.genai.replies import read_reply
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Usage


def stray_tokens(run: Run) -> int:
    """What a step's total has beyond its calls', and the counts in replies that steps returned."""
    counted = usage_by_span(run)
    # A reply is passed from step to step, and may also be that of a counted call.
    known = {(span.usage.input, span.usage.output) for span in run.spans if span.usage}
    returned = {
        (usage.input, usage.output, response_id): usage.total
        for span in run.spans
        if span.id not in counted and not span.cached
        for usage, response_id in _returned(span)
        if (usage.input, usage.output) not in known
    }
    return _excess(run, counted) + sum(returned.values())


def calls_without_usage(run: Run) -> list[Span]:
    """The model calls that have no token counts, but for those that were refused at once."""
    billed = {span for span in run.calls.billed if span.usage}
    spent = [call for call in run.calls.models if call.status != "error" or _was_answered(call)]
    return [call for call in spent if call not in billed and billed.isdisjoint(run.ancestors(call))]


def _was_answered(call: Span) -> bool:
    return bool(call.raw_output or call.tokens or call.first_token)


def _returned(span: Span) -> Iterator[tuple[Usage, str | None]]:
    if isinstance(output := span.output, dict) and (outcome := read_reply(output).outcome).usage:
        yield outcome.usage, outcome.response_id


def _excess(run: Run, counted: dict[str, Usage]) -> int:
    """An agent's span may have the total of calls that the log has only some of."""
    excess: dict[str | None, int] = {}
    for span in reversed(run.spans):
        beyond = excess.pop(span.id, 0)
        if span.usage and span.kind != "model" and span.id in counted:
            beyond = max(beyond, span.usage.total - counted[span.id].total)
        if beyond:
            excess[span.parent] = excess.get(span.parent, 0) + beyond
    return sum(excess.values())
