"""`error`: each error once, where it began."""

import re
from collections.abc import Iterator
from itertools import chain

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, Level, found, reason
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.span import Span

_HTTP_REFUSAL = re.compile(r"(?:HTTP )?4\d\d")


def find(context: RunContext) -> Iterator[Finding]:
    run = context.run
    last_attempts = {span: last for *failed, last in context.retried_steps for span in failed}
    fatal = {span.error for span in run.tops.values() if span.status == "error"}
    for origin, outermost in context.error_origins.items():
        last_attempt = last_attempts.get(outermost)
        is_told_later = last_attempt is not None and last_attempt.error == outermost.error
        if is_told_later or _is_left_to_a_note(context, origin, outermost):
            continue
        level, outcome = _outcome(origin, run.parent(outermost), last_attempt, fatal)
        yield _finding(context, origin, outermost, level, outcome)


def _finding(
    context: RunContext, origin: Span, outermost: Span, level: Level, outcome: str
) -> Finding:
    if outermost is context.run.root and (retry := (outermost.meta or {}).get("retried_in")):
        level, outcome = "note", f", and was tried again in run {short_id(str(retry))}"
    elif level == "warning" and (later := _recovery(context, origin, outermost)):
        level, outcome = "note", f", and {label(later)} worked later"
    elif origin.id in context.run.tops:
        outcome = ""
    return found(origin, level, f"{label(origin)} failed{outcome}: {reason(origin)}", outermost)


def _is_left_to_a_note(context: RunContext, origin: Span, outermost: Span) -> bool:
    """`retry` and `failed-request` report these."""
    stayed_there = outermost is origin and origin.id not in context.run.tops
    return stayed_there and (origin.kind == "request" or origin in context.client_retries)


def _recovery(context: RunContext, origin: Span, outermost: Span) -> Span | None:
    """Of any span that the error passed through."""
    for span in chain([origin], context.run.ancestors(origin)):
        if (later := context.recoveries.of(span)) or span is outermost:
            return later
    return None


def _outcome(
    origin: Span, above: Span | None, last_attempt: Span | None, fatal: set[str | None]
) -> tuple[Level, str]:
    """`above` is the first span that did not fail with it, and `fatal` the roots' errors."""
    if last_attempt:
        return "warning" if last_attempt.status == "error" else "note", ", and was tried again"
    if above is None or (origin.error in fatal and above.error == origin.error):
        return "error", ", and the run with it"
    level: Level = "note" if _is_only_a_status(origin) else "warning"
    if above.status == "error":
        return level, f", and later so did {label(above)}"
    return "note" if origin.http_status else level, ", and the run went on"


def _is_only_a_status(span: Span) -> bool:
    """Other tracers mark every 4xx reply as an error, though programs often expect one."""
    return not span.traceback and bool(_HTTP_REFUSAL.fullmatch(span.error or ""))
