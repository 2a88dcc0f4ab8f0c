"""`write-conflict`: nodes that ran side by side wrote a key that takes one value."""

import re
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.state_history import written_keys
from tracetui.spans.analysis.supersteps import waves
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding, found, listed, quoted
from tracetui.spans.model.span import Span

_REFUSAL = re.compile(
    r"""At key \\?'(.{1,200}?)\\?': \S{0,30} ?[Cc]an receive only one value"""
    r"""|Invalid update for channel "(.{1,200}?)" with values """  # in LangGraph.js
)


def find(context: RunContext) -> Iterator[Finding]:
    for graph in context.error_origins:
        if not (refusal := _REFUSAL.search(graph.error or "", 0, 1000)):
            continue
        key, steps = "".join(refusal.groups("")), waves(context.run, _nodes(graph))
        writers = [node for step in steps[-1:] for node in step if _wrote(node, key)]
        if writers[1:]:
            names = sorted({node.name for node in writers})
            who = listed(names) if names[1:] else f"{len(writers):,} branches of {names[0]}"
            message = (
                f"{who} wrote {quoted(key)} in the same step, and it takes one value; have each "
                "return only the keys that it changes, or give that key a reducer."
            )
            yield explaining(found(writers[-1], "warning", message, graph, *writers), graph)


def _wrote(node: Span, key: str) -> bool:
    """Of an update that is one string, OpenInference keeps only the string."""
    return key in written_keys(node) or isinstance(node.output, str)


def _nodes(graph: Span) -> list[Span]:
    return [span for span in graph.children if span.kind == "node" and span.status == "ok"]
