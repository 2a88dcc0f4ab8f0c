"""Tokens that a log shows, and that no counted call accounts for. A budget must not miss them."""

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.genai.replies import read_reply
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span


def returned_tokens(run: Run) -> int:
    """Those in providers' replies that steps returned, where the call itself has no span."""
    counted = usage_by_span(run)
    # A reply is passed from step to step, and may also be that of a counted call.
    known = {(span.usage.input, span.usage.output) for span in run.spans if span.usage}
    outputs = (span.output for span in run.spans if span.id not in counted and not span.cached)
    replies = {}
    for outcome in (read_reply(output).outcome for output in outputs if isinstance(output, dict)):
        if (usage := outcome.usage) and (usage.input, usage.output) not in known:
            replies[outcome.response_id, usage] = usage.total
    return sum(replies.values())


def largest_total(run: Run) -> int:
    """The most that one span shows. An agent's may include calls that are missing, or earlier."""
    return max(
        [span.usage.total for span in run.spans if span.usage and not span.cached], default=0
    )


def calls_without_usage(run: Run) -> list[Span]:
    """The model calls that have no token counts, but for those that were refused at once."""
    billed = {span.id for span in run.calls.billed if span.usage}
    calls = run.calls.models + run.calls.embeddings
    spent = [call for call in calls if call.status != "error" or _was_answered(call)]
    return [
        call
        for call in spent
        if not call.usage
        and billed.isdisjoint(other.id for other in (*run.ancestors(call), *call.children))
    ]


def _was_answered(call: Span) -> bool:
    if call.http_status:
        return call.http_status < 400
    return bool(call.raw_output or call.tokens or call.first_token)
