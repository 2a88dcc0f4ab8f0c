"""The path as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from tracetui.spans.path import Graph
from tracetui.spans.path.diagram import figures, shown_name


def mermaid(graphs: list[Graph]) -> str:
    lines = []
    boxes: dict[str | None, str] = {}  # by the name of their node
    failed = []
    has_one_top = [graph.within for graph in graphs[:2]].count(None) < 2
    for number, graph in enumerate(graphs):
        ids = {name: f"g{number}n{at}" for at, name in enumerate([*graph.nodes, *graph.ends])}
        body = list(_body(graph, ids))
        if number or not has_one_top:
            title = _escaped(shown_name(graph.name))
            body = [f'subgraph g{number}["{title}"]', *_indented(body), "end"]
            if graph.within in boxes:
                body.append(f"{boxes[graph.within]} -.- g{number}")
        boxes.update(ids.items())
        failed += [ids[name] for name, node in graph.nodes.items() if node.errors]
        lines += body
    if failed:
        lines.append("classDef failed stroke:#d33,stroke-width:2px")
        lines.append(f"class {','.join(failed)} failed")
    return "\n".join(["flowchart TD", *_indented(lines), ""])


def _body(graph: Graph, ids: dict[str, str]) -> Iterator[str]:
    for name in graph.ends:
        yield f'{ids[name]}(["{shown_name(name)}"])'
    for name, node in graph.nodes.items():
        yield f'{ids[name]}["{_escaped(shown_name(name))}<br>{figures(node)}"]'
    for edge in graph.edges.values():
        count = f"|×{edge.count}|" if edge.count > 1 else ""
        yield f"{ids[edge.source]} {'-->' if edge.sure else '-.->'}{count} {ids[edge.target]}"


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _escaped(name: str) -> str:
    """Entity codes keep a name from being read as Mermaid, HTML or Markdown."""
    return re.sub(r"[^\w .…-]|(?<!\w)_|_(?![^\W_])", lambda match: f"#{ord(match[0])};", name)
