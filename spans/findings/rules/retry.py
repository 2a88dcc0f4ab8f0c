"""`retry`: attempts, and what the failed ones cost."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found, spent

_OUTCOMES = {"ok": "succeeded on attempt", "error": "still failed on attempt"}


def find(context: RunContext) -> Iterator[Finding]:
    chained = set()
    for *failed, last in context.attempts:
        chained.update([*failed, last])
        cost = spent(last.start - failed[0].start, sum(map(context.tokens, failed)))
        outcome = _OUTCOMES.get(last.status, "reached attempt")
        message = (
            f"{label(last)} {outcome} {last.attempt or len(failed) + 1}; "
            f"the earlier {'ones' if failed[1:] else 'one'} cost {cost}, waiting included."
        )
        yield found(last, "retry", "note", message, *failed, errors=[span.error for span in failed])
    for span in context.run.spans:
        if span.attempt and span.attempt > 1 and span not in chained:
            outcome = _OUTCOMES.get(span.status, "reached attempt")
            yield found(span, "retry", "note", f"{span.name} {outcome} {span.attempt}.")
