"""`unfinished`: the step that hangs, or was running when the run was stopped or its writer died."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.related_spans import LONG_SILENCE, last_heard
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    run = context.run
    root = run.root

    def is_open(span: Span) -> bool:
        if span.status == "cancelled":
            # Under asyncio, Ctrl-C reaches a step as a cancellation, just as a timeout does.
            return _by_ctrl_c(span) or (root.status == "cancelled" and _by_asyncio(span))
        return span.status in ("running", "unfinished")

    # A cancellation leaves a traceback only on some of the spans that it passes through.
    waiting: set[str | None] = set()
    for span in reversed(run.spans):
        if span.id in waiting or is_open(span):
            waiting.add(span.parent)
    for span in run.spans:
        if span.id in waiting or not is_open(span):
            continue
        node = None if span.kind == "node" else context.enclosing(span, "node")
        step = label(span) if node is None else f"{label(span)}, in {node.name},"
        if span.status == "running":
            if run.end_of(span) - (heard := last_heard(span)) >= LONG_SILENCE:
                message = f"{step} is still running, and silent since {units.clock(heard)}."
                yield found(span, "unfinished", "note", message)
        elif span.status == "cancelled":
            took = units.duration(context.took(span))
            cause = "Ctrl-C stopped it" if _by_ctrl_c(span) else "the run was cancelled"
            yield found(span, "unfinished", "note", f"{step} had run for {took} when {cause}.")
        elif root.end is not None:
            yield found(span, "unfinished", "note", f"{step} has no end in the log.")
        else:
            message = f"{step} was still running when the writer died."
            yield found(span, "unfinished", "error", message)


def _by_ctrl_c(span: Span) -> bool:
    return "KeyboardInterrupt" in (span.traceback or "")


def _by_asyncio(span: Span) -> bool:
    return "CancelledError" in (span.traceback or "")
