"""`swallowed-interrupt`: an `except` caught the exception by which `interrupt()` pauses a run."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.related_spans import asker
from tracetui.spans.display.labels import label
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    # The most exact sign in a node is the one reported.
    by_node = {node: node for node in context.kinds["node"] if node.caught_interrupts}
    for tool, error in context.failed_tools.items():
        if "Interrupt(value=" in error and (node := _node_that_went_on(context, tool)):
            by_node[node] = tool
    for span in context.run.spans if "interrupted" in context.statuses else ():
        if _raised_a_pause(context, span) and (node := _node_that_went_on(context, span)):
            by_node[node] = span
    for span in by_node.values():
        yield explaining(_finding(span), span)


def _raised_a_pause(context: RunContext, span: Span) -> bool:
    """A graph that is not run as a subgraph pauses by returning, with no question of its own."""
    if span.status != "interrupted" or (span.kind == "graph" and not span.raw_interrupt):
        return False
    above = context.run.parent(span)
    return above is not None and above.kind != "graph" and above.status != "interrupted"


def _node_that_went_on(context: RunContext, span: Span) -> Span | None:
    node = context.enclosing(span, "node")
    return node if node and node.status == "ok" else None


def _finding(span: Span) -> Finding:
    holder = asker(span)
    question = f" with {quoted(holder.interrupt, 60)}" if holder else ""
    message = (
        f"{label(span)} called interrupt(){question}, but an except clause caught it, so nobody "
        "was asked; catch narrower errors, or let GraphInterrupt pass."
    )
    return found(span, "warning", message)
