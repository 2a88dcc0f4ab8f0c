"""`unknown-node`: a router or a `Command` sent the run to a name that is no node."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.findings.finding import Finding, found, listed, quoted, suggestion


def find(context: RunContext) -> Iterator[Finding]:
    reported = set()
    for span in context.run.spans:
        if not (nodes := span.known_nodes):
            continue
        lost = [name for name in span.next or () if name not in nodes and name != "__end__"]
        if lost and (route := (span.name, *lost)) not in reported:
            reported.add(route)
            sender = span.name if span.kind == "node" else "The graph's first router"
            message = (
                f"{sender} sent the run to {listed(map(quoted, lost))}, which the graph has no "
                "node for, so LangGraph dropped that route"
            )
            message += suggestion(lost[0], nodes) or f"; choose END, or one of {listed(nodes)}."
            yield found(span, "warning", message, asked=lost, nodes=nodes)
