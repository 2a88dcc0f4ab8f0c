"""`swallowed-interrupt`: an `except` caught the exception by which `interrupt()` pauses a run."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.related_spans import asker
from tracetui.spans.display.labels import label
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    by_node = {node: node for node in context.kinds["node"] if node.caught_interrupts}
    for span in _signs(context):  # the most exact in a node is the one reported
        if (node := context.enclosing(span, "node")) and node.status == "ok":
            by_node[node] = span
    for span in by_node.values():
        yield explaining(_finding(span), span)


def _signs(context: RunContext) -> Iterator[Span]:
    """The tools that returned the exception as text, and the spans that it left unfinished."""
    yield from (tool for tool, error in context.failed_tools.items() if "Interrupt(value=" in error)
    if "interrupted" in context.statuses:
        yield from (span for span in context.run.spans if _raised_a_pause(context, span))


def _raised_a_pause(context: RunContext, span: Span) -> bool:
    """A graph that is not run as a subgraph pauses by returning, with no question of its own."""
    if span.status != "interrupted" or (span.kind == "graph" and not span.raw_interrupt):
        return False
    above = context.run.parent(span)
    return above is not None and above.kind != "graph" and above.status != "interrupted"


def _finding(span: Span) -> Finding:
    holder = asker(span)
    question = f" with {quoted(holder.interrupt, 60)}" if holder else ""
    message = (
        f"{label(span)} called interrupt(){question}, but an except clause caught it, so nobody "
        "was asked; catch narrower errors, or let GraphInterrupt pass."
    )
    return found(span, "warning", message)
