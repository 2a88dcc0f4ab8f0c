"""`unfinished`: the step that hangs, or was running when the run was stopped or its writer died."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.intervals import callees
from tracetui.spans.analysis.related_spans import LONG_SILENCE, innermost, last_heard
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    run, root = context.run, context.run.root
    for span in innermost(run, lambda span: _is_open(span, root)):
        if any(_is_open(callee, root) for callee in callees(run, span)):
            continue  # it only waits
        step = _step(context, span)
        if span.status == "running":
            # The tokens that a model's own request brings are on the model's span.
            heard = last_heard(context.wrapper(span) or span)
            if run.end_of(span) - heard >= LONG_SILENCE:
                since = units.clock(heard)
                yield found(span, "note", f"{step} is still running, and silent since {since}.")
        elif span.status == "cancelled":
            took = units.elapsed(run, span)
            cause = "Ctrl-C stopped it" if _by_ctrl_c(span) else "the run was cancelled"
            yield found(span, "note", f"{step} had run for {took} when {cause}.")
        elif root.end is not None:
            yield found(span, "note", f"{step} has no end in the log.")
        else:
            yield found(span, "error", f"{step} was still running when the writer died.")


def _step(context: RunContext, span: Span) -> str:
    node = None if span.kind == "node" else context.enclosing(span, "node")
    return f"{label(span)}, in {node.name}," if node else label(span)


def _is_open(span: Span, root: Span) -> bool:
    if span.status != "cancelled":
        return span.status in ("running", "unfinished")
    # Under asyncio, Ctrl-C reaches a step as a cancellation, just as a timeout does.
    by_asyncio = root.status == "cancelled" and "CancelledError" in (span.traceback or "")
    return by_asyncio or _by_ctrl_c(span)


def _by_ctrl_c(span: Span) -> bool:
    return "KeyboardInterrupt" in (span.traceback or "")
