"""`timeout`: a node ran out of its own time, or of its graph's `step_timeout`.

LangGraph only cancels the node, and raises in the graph, so the node's span has no error.
"""

import re
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.related_spans import latest_under, place_among
from tracetui.spans.analysis.stack_frames import stopped_at
from tracetui.spans.analysis.supersteps import waves
from tracetui.spans.display import units
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.span import Span

_OF_A_NODE = re.compile(r"Node \\?'(.{1,200}?)\\?' exceeded (its \w+ timeout of [\d.]+s)")
_OF_A_STEP = re.compile(r"(?:\w+\.)*TimeoutError(?:: Timed out|\((?:'Timed out')?\).*)?$", re.M)
_NEAR = 100


def find(context: RunContext) -> Iterator[Finding]:
    for graph in context.error_origins:
        nodes = [span for span in graph.children if span.kind == "node"]
        if nodes and graph.error:
            yield from _raised(context, graph, waves(context.run, nodes)[-1], graph.error[:1000])
    for node in context.kinds["node"]:
        if node.status == "cancelled" and _was_handled(context, node):
            yield _finding(
                context, node, "its timeout", ", and its error handler went on without it"
            )


def _raised(context: RunContext, graph: Span, step: list[Span], error: str) -> Iterator[Finding]:
    if own := _OF_A_NODE.search(error):
        limit, late = own[2], [node for node in step if node.name == own[1]]
    elif _OF_A_STEP.match(error) and _is_langgraphs(graph, step):
        limit, late = "the graph's step_timeout", step
    else:
        return
    if late:
        # A node on a thread cannot be cancelled, and is waited for.
        last = max(late, key=lambda node: (node.status == "cancelled", context.run.end_of(node)))
        yield explaining(_finding(context, last, limit, "", graph), graph)


def _is_langgraphs(graph: Span, step: list[Span]) -> bool:
    """A checkpointer may time out too."""
    was_cancelled = any(node.status == "cancelled" for node in step)
    return was_cancelled or "_panic_or_proceed" in (graph.traceback or "")


def _was_handled(context: RunContext, node: Span) -> bool:
    """Of the ways to be cancelled, only a timeout reaches an error handler."""
    if (graph := context.run.parent(node)) is None:
        return False
    after = place_among(graph.children, node) + 1
    later = [span.name for span in graph.children[after : after + _NEAR] if span.step == node.step]
    handlers = (f"__error_handler__{node.name}", "__default_error_handler__")
    return node.name not in later and any(name in later for name in handlers)


def _finding(context: RunContext, node: Span, limit: str, outcome: str, *related: Span) -> Finding:
    stopped = [span for span in (*latest_under(node), node) if span.status == "cancelled"]
    lines = [line for span in stopped for line in stopped_at(span)]
    where = f" at {lines[0]}" if lines else ""
    message = (
        f"{node.name} ran out of {limit} after {units.elapsed(context.run, node)}{where}{outcome}; "
        "make what it waits for quicker, or allow it more time."
    )
    return found(node, "warning", message, *related)
