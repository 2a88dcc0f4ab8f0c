"""`retry`: attempts, and what the failed ones cost."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found, listed, reason, spent
from tracetui.spans.model.span import Span

_OUTCOMES = {"ok": "succeeded on", "error": "still failed on"}


def find(context: RunContext) -> Iterator[Finding]:
    reported = set()
    for *failed, last in context.retried_steps:
        reported.update([*failed, last])
        describe = _of_a_client if failed[0] in context.client_retries else _of_a_step
        errors = [span.error for span in failed]
        yield found(last, "note", describe(context, failed, last), *failed, errors=errors)
    for span in context.run.spans:
        if span.attempt and span.attempt > 1 and span not in reported:
            yield found(span, "note", f"{_outcome(span, span.attempt)}.")


def _of_a_step(context: RunContext, failed: list[Span], last: Span) -> str:
    cost = spent(last.start - failed[0].start, context.tokens(failed))
    return (
        f"{_outcome(last, last.attempt or len(failed) + 1)}; "
        f"the earlier {'ones' if failed[1:] else 'one'} cost {cost}, waiting included."
    )


def _of_a_client(context: RunContext, failed: list[Span], last: Span) -> str:
    """With the reasons, as these attempts have no findings of their own."""
    lost = last.start - failed[0].start
    waited = lost - sum(map(context.duration, failed))
    reasons = [f"HTTP {span.http_status}" if span.http_status else reason(span) for span in failed]
    caller = context.wrapper(last) if last.kind == "request" else None
    return (
        f"{_outcome(last, len(failed) + 1, caller)}, after {listed(dict.fromkeys(reasons))}; "
        f"that cost {units.duration(lost)}, {units.duration(waited)} of it waiting."
    )


def _outcome(span: Span, attempt: int, caller: Span | None = None) -> str:
    return f"{label(caller or span)} {_OUTCOMES.get(span.status, 'reached')} attempt {attempt}"
