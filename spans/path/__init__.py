"""The path taken: the nodes and edges that really ran, with their visits and time."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, filterfalse, product

from msgspec import Struct

from tracetui.spans.analysis.supersteps import waves
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

START, END = "__start__", "__end__"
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
    cut_short: bool = False
    """Whether a visit stopped with no end, which makes `time` a lower bound."""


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

    @property
    def ends(self) -> list[str]:
        """Those of `START` and `END` that an edge touches."""
        return [name for name in (START, END) if any(name in edge for edge in self.edges)]


def path_taken(run: Run) -> list[Graph]:
    """The run's graph, then its subgraphs. With no nodes, the path goes through its calls."""
    graphs: dict[tuple[str, str | None], Graph] = {}
    for holder, steps in _steps_by_graph(run).items():
        above = holder if holder is None or holder.kind == "node" else run.parent(holder)
        key = (holder or run.root).name, above.name if above else None
        _follow(
            run,
            graphs.setdefault(key, Graph(*key)),
            steps,
            ended=(holder or run.root).status == "ok",
        )
    return list(graphs.values())


def merged(paths: Iterable[list[Graph]]) -> list[Graph]:
    """The paths of several runs as one. Their nodes are reused, and so changed."""
    graphs: dict[tuple[str, str | None], Graph] = {}
    for graph in chain.from_iterable(paths):
        whole = graphs.setdefault((graph.name, graph.within), Graph(graph.name, graph.within))
        for node in graph.nodes.values():
            if (known := whole.nodes.setdefault(node.name, node)) is not node:
                known.visits += node.visits
                known.time += node.time
                known.errors += node.errors
                known.cut_short |= node.cut_short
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
    calls = [span for span in run.spans if span.kind in ("tool", "retriever")]
    calls += run.calls.models + run.calls.embeddings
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
        for span in wave:
            if span.known_nodes and END not in (span.next or ()):  # a lost route is no way out
                del last[span.name]
    _connect(graph, last, routes, Counter([END] if ended else []))


def _visit(run: Run, graph: Graph, span: Span) -> None:
    node = graph.nodes.setdefault(span.name, Node(span.name, span.trace, span.id))
    node.visits += (span.attempt or 1) == 1 or not node.visits
    node.time += run.end_of(span) - span.start
    node.cut_short |= span.is_cut_short
    node.stopped = None if span.status == "ok" else span.status
    if span.status == "error":
        node.span = node.span if node.errors else span.id
        node.errors += 1


def _connect(
    graph: Graph, last: Counter[str], routes: dict[str, Counter[str]], visited: Counter[str]
) -> None:
    """A log names the edges that routers chose. Fixed edges show only in what ran next."""
    choosers = Counter(chain.from_iterable(routes.values()))
    for source, targets in routes.items():
        for target, count in targets.items():
            if target in visited or target == END:
                # One choice may send many branches, and only their visits show how many.
                sent = visited[target] if choosers[target] == 1 else 0
                _add_edge(graph, source, target, max(count, sent), sure=True)
    sources, targets_left, sure = _fixed_edges(last, routes, visited, choosers)
    if sure or len(sources) * len(targets_left) <= _MOST_GUESSES:
        for source, target in product(sources, targets_left):
            _add_edge(graph, source, target, max(last[source], visited[target]), sure=sure)


def _fixed_edges(
    last: Counter[str], routes: dict[str, Counter[str]], visited: Counter[str], chosen: Counter[str]
) -> tuple[list[str], list[str], bool]:
    """The nodes that may have led on with no router, where to, and whether that is sure."""
    silent = list(filterfalse(routes.__contains__, last))
    unexplained = list(filterfalse(chosen.__contains__, visited))
    if END in visited:
        sources = silent or [name for name in last if END not in routes[name]]
        return sources, list(visited) if silent else unexplained, True
    if not unexplained:  # a node with no router led to where another's router did, or nowhere
        return silent, list(visited), False
    sources = silent or list(last)
    return sources, unexplained, 1 in (len(sources), len(unexplained))


def _add_edge(graph: Graph, source: str, target: str, count: int, *, sure: bool) -> None:
    edge = graph.edges.setdefault((source, target), Edge(source, target))
    edge.count += count
    edge.sure |= sure
