"""`unfinished`: the step that was running when the writer died, or was stopped by hand."""

from collections.abc import Iterator

from tracetui.spans import units
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.findings.survey import Survey
from tracetui.spans.span import Span


def find(survey: Survey) -> Iterator[Finding]:
    ended = survey.run.root.end is not None
    for span in survey.run.spans:
        if _is_open(span) and not any(map(_is_open, span.children)):
            node = None if span.kind == "node" else survey.enclosing(span, "node")
            step = span.name if node is None else f"{span.name}, in {node.name},"
            if span.status == "cancelled":
                took = units.duration(survey.took(span))
                message = f"{step} had run for {took} when Ctrl-C stopped it."
                yield found(span, "unfinished", "note", message)
            elif ended:
                yield found(span, "unfinished", "note", f"{step} has no end in the log.")
            else:
                message = f"{step} was still running when the writer died."
                yield found(span, "unfinished", "error", message)


def _is_open(span: Span) -> bool:
    stopped = span.status == "cancelled" and "KeyboardInterrupt" in (span.traceback or "")
    return stopped or span.status == "unfinished"
