"""The path taken: the nodes and edges that really ran, with their visits and time."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from tracetui.spans.analysis.supersteps import waves
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

START, END = "__start__", "__end__"
_CALLS = ("model", "tool", "retriever")
_MOST_GUESSES = 64


class Node(Struct):
    name: str
    trace: str
    span: str
    """With `trace`, its first visit; or the first that failed."""
    visits: int = 0
    time: int = 0
    """Microseconds, over all visits."""
    errors: int = 0
    stopped: str | None = None
    """The status of its last visit, if that did not end well."""


class Edge(Struct):
    source: str
    target: str
    count: int = 0
    sure: bool = False
    """False where several branches ran at once, and the log does not say which led here."""


class Graph(Struct):
    name: str
    within: str | None
    """The node that runs it as a subgraph."""
    nodes: dict[str, Node] = {}
    """In the order of their first visits."""
    edges: dict[tuple[str, str], Edge] = {}


def path_taken(run: Run) -> list[Graph]:
    """The run's graph, then its subgraphs. With no nodes, the path goes through its calls."""
    graphs: dict[tuple[str, str | None], Graph] = {}
    for holder, steps in _steps_by_graph(run).items():
        above = holder if holder is None or holder.kind == "node" else run.parent(holder)
        key = (holder or run.root).name, above.name if above else None
        if key not in graphs:
            graphs[key] = Graph(*key)
        _follow(run, graphs[key], steps, ended=(holder or run.root).status == "ok")
    return list(graphs.values())


def merged(paths: Iterable[list[Graph]]) -> list[Graph]:
    """The paths of several runs as one. It takes them apart."""
    graphs: dict[tuple[str, str | None], Graph] = {}
    for graph in (graph for path in paths for graph in path):
        whole = graphs.setdefault((graph.name, graph.within), Graph(graph.name, graph.within))
        for node in graph.nodes.values():
            if (known := whole.nodes.setdefault(node.name, node)) is not node:
                known.visits += node.visits
                known.time += node.time
                known.errors += node.errors
                known.stopped = node.stopped
        for edge in graph.edges.values():
            _add_edge(whole, edge.source, edge.target, edge.count, sure=edge.sure)
    return list(graphs.values())


def _steps_by_graph(run: Run) -> dict[Span | None, list[Span]]:
    found: dict[Span | None, list[Span]] = {}
    for span in run.spans:
        if span.kind == "node":
            found.setdefault(run.parent(span), []).append(span)
    if found:
        return found
    calls = [span for span in run.spans if span.kind in _CALLS[1:]] + run.calls.models
    steps = calls or (list(run.root.children) if len(run.tops) == 1 else []) or run.roots
    return {None: sorted(steps, key=lambda span: span.start)}


def _follow(run: Run, graph: Graph, steps: list[Span], *, ended: bool) -> None:
    # For each node of the last wave: its visits, and where it said that the run would go.
    last: Counter[str] = Counter([START])
    routes: dict[str, Counter[str]] = {}
    for wave in waves(run, steps):
        visited: Counter[str] = Counter()
        chosen: dict[str, Counter[str]] = {}
        for span in wave:
            _visit(run, graph, span)
            visited[span.name] += (span.attempt or 1) == 1 or span.name not in visited
            if span.next:
                chosen.setdefault(span.name, Counter()).update(span.next)
        _connect(graph, last, routes, visited)
        last, routes = visited, chosen
    _connect(graph, last, routes, Counter([END] if ended else []))


def _visit(run: Run, graph: Graph, span: Span) -> None:
    if span.name not in graph.nodes:
        graph.nodes[span.name] = Node(span.name, span.trace, span.id)
    node = graph.nodes[span.name]
    node.visits += (span.attempt or 1) == 1 or not node.visits
    node.time += run.end_of(span) - span.start
    node.stopped = None if span.status == "ok" else span.status
    if span.status == "error":
        node.span = node.span if node.errors else span.id
        node.errors += 1


def _connect(
    graph: Graph, last: Counter[str], routes: dict[str, Counter[str]], visited: Counter[str]
) -> None:
    """A log names the edges that routers chose. Fixed edges show only in what ran next."""
    choosers = Counter(target for targets in routes.values() for target in targets)
    for source, targets in routes.items():
        for target, count in targets.items():
            if target in visited or target == END:
                # One choice may send many branches, and only their visits show how many.
                sent = visited[target] if choosers[target] == 1 else 0
                _add_edge(graph, source, target, max(count, sent), sure=True)
    unexplained = [name for name in visited if name not in choosers]
    silent = [name for name in last if name not in routes]
    sources = silent or list(last)
    # A node with no router may have led to where another's router did, or nowhere.
    targets_left = unexplained or (list(visited) if silent else [])
    sure = END in visited or len(sources) == 1 or len(targets_left) == 1
    sure = sure and bool(unexplained or END in visited)
    if END in visited and not silent:
        sources = [name for name in last if END not in routes[name]]
    if sure or len(sources) * len(targets_left) <= _MOST_GUESSES:
        for source in sources:
            for target in targets_left:
                _add_edge(graph, source, target, max(last[source], visited[target]), sure=sure)


def _add_edge(graph: Graph, source: str, target: str, count: int, *, sure: bool) -> None:
    edge = graph.edges.setdefault((source, target), Edge(source, target))
    edge.count += count
    edge.sure |= sure
