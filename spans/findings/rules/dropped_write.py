"""`dropped-write`: a node returned a key that the state does not have."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.findings.finding import Finding, found, listed, quoted, suggestion
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    nodes = context.kinds["node"]
    written = {key for node in nodes for key in node.wrote or ()}
    dropping: dict[tuple[str, ...], list[Span]] = {}
    for node in nodes:
        if keys := _dropped(node, written):
            dropping.setdefault((node.name, *keys), []).append(node)
    for (name, *keys), visits in dropping.items():
        first = visits[0]
        state, update = first.input, first.output
        known = written.union(state) if isinstance(state, dict) else written
        times = f", on {len(visits):,} visits" if len(visits) > 1 else ""
        message = (
            f"{name} returned {listed(quoted(key) for key in keys)}, which the state does not have,"
            f" so LangGraph dropped {'it' if len(keys) == 1 else 'them'}{times}"
        )
        message += suggestion(keys[0], known.difference(keys)) or "."
        values = {key: update.get(key) for key in keys} if isinstance(update, dict) else keys
        yield found(first, "dropped-write", "warning", message, *visits, dropped=values)


def _dropped(node: Span, written: set[str]) -> list[str]:
    keys = node.dropped
    if keys is None and node.wrote is not None and node.status == "ok":
        # Other writers may only say what was written.
        update = node.output if node.step is None else None
        keys = [key for key in update if key not in written] if isinstance(update, dict) else None
    if not keys:
        return []
    # A node may hand back what a `Send` gave it, which was never meant for the state.
    given, returned = node.input, node.output
    if isinstance(given, dict) and isinstance(returned, dict):
        keys = [key for key in keys if key not in given or given[key] != returned.get(key)]
    # A subgraph returns all its state, and its private keys are meant to stay behind.
    for child in node.children:
        if child.kind == "graph":
            state = child.output
            if not child.raw_output:
                return []
            keys = [key for key in keys if not isinstance(state, dict) or key not in state]
    return keys
