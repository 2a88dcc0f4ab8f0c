"""`retry`: attempts, and what the failed ones cost."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found, spent
from tracetui.spans.model.span import Span

_OUTCOMES = {"ok": "succeeded on", "error": "still failed on"}


def find(context: RunContext) -> Iterator[Finding]:
    reported = set()
    for *failed, last in context.retried_steps:
        reported.update([*failed, last])
        cost = spent(last.start - failed[0].start, context.tokens(failed))
        message = (
            f"{_outcome(last, last.attempt or len(failed) + 1)}; "
            f"the earlier {'ones' if failed[1:] else 'one'} cost {cost}, waiting included."
        )
        yield found(last, "note", message, *failed, errors=[span.error for span in failed])
    for span in context.run.spans:
        if span.attempt and span.attempt > 1 and span not in reported:
            yield found(span, "note", f"{_outcome(span, span.attempt)}.")


def _outcome(span: Span, attempt: int) -> str:
    return f"{label(span)} {_OUTCOMES.get(span.status, 'reached')} attempt {attempt}"
