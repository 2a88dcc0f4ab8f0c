"""`unknown-node`: a router or a `Command` sent the run to a name that is no node."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.findings.finding import Finding, found, listed, quoted, suggestion
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    findings = [_finding(span, span.known_nodes) for span in context.run.spans if span.known_nodes]
    return iter({finding.message: finding for finding in findings[::-1]}.values())


def _finding(span: Span, nodes: list[str]) -> Finding:
    lost = [name for name in span.next or () if name not in nodes and name != "__end__"]
    sender = span.name if span.kind == "node" else "The graph's first router"
    message = (
        f"{sender} sent the run to {listed(map(quoted, lost))}, which the graph has no node for, "
        "so LangGraph dropped that route"
    )
    message += suggestion("".join(lost[:1]), nodes) or f"; choose END, or one of {listed(nodes)}."
    return found(span, "warning", message, asked=lost, nodes=nodes)
