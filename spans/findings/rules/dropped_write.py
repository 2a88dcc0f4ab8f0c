"""`dropped-write`: a node returned, or a graph was given, a key that the state does not have."""

from collections import defaultdict
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.related_spans import latest_under
from tracetui.spans.analysis.state_history import members
from tracetui.spans.findings.finding import Finding, found, listed, quoted, suggestion
from tracetui.spans.findings.lost_input import lost_inputs
from tracetui.spans.model.span import Span

_LAST_STEPS = 8


def find(context: RunContext) -> Iterator[Finding]:
    nodes = context.kinds["node"]
    written = {key for node in nodes for key in node.wrote or ()}
    dropping: dict[tuple[str, ...], list[Span]] = defaultdict(list)
    for node in nodes:
        if (dropped := _dropped(node, written)) and (keys := _meant_for_the_state(node, dropped)):
            dropping[node.name, *keys].append(node)
    for (_, *keys), visits in dropping.items():
        yield _finding(visits, keys, written)
    yield from lost_inputs(context)


def _finding(visits: list[Span], keys: list[str], written: set[str]) -> Finding:
    first = visits[0]
    known, update = written.union(members(first.input)).difference(keys), members(first.output)
    times = f", on {len(visits):,} visits" if len(visits) > 1 else ""
    message = (
        f"{first.name} returned {listed(map(quoted, keys))}, which the state does not have, so "
        f"LangGraph dropped {'them' if keys[1:] else 'it'}{times}"
    )
    message += suggestion(keys[0], known) or "."
    values = {key: update.get(key) for key in keys} if update else keys
    return found(first, "warning", message, *visits, dropped=values)


def _dropped(node: Span, written: set[str]) -> list[str] | None:
    says_only_what_it_wrote = node.wrote is not None and node.dropped is None and node.step is None
    if says_only_what_it_wrote and node.status == "ok":
        return [key for key in members(node.output) if key not in written]
    return node.dropped


def _meant_for_the_state(node: Span, keys: list[str]) -> list[str]:
    # A node may hand back what a `Send` gave it.
    given, returned = members(node.input), members(node.output)
    others = {key for key in given.keys() & returned.keys() if given[key] == returned[key]}
    for graph in _subgraphs(node):
        others.update(_own_keys(graph) if graph.raw_output else keys)
    return [key for key in keys if key not in others]


def _subgraphs(node: Span) -> list[Span]:
    nearest = latest_under(node, stop_at=lambda span: span.kind not in ("chain", "function"))
    return [span for span in nearest if span.kind == "graph"]


def _own_keys(subgraph: Span) -> set[str]:
    """Its private keys are meant to stay behind, also when a handoff carries all of its state."""
    keys = set(members(subgraph.output))
    for step in subgraph.children[-_LAST_STEPS:]:
        keys.update(members(step.input))
    return keys
