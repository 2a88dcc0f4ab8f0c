"""The path as a Mermaid flowchart."""

import re

from tracetui.spans.path import END, START, Graph
from tracetui.spans.path.diagram import figures, shown_name


def mermaid(graphs: list[Graph]) -> str:
    lines = ["flowchart TD"]
    owners: dict[str, str] = {}
    failed = []
    for number, graph in enumerate(graphs):
        ends = [name for name in (START, END) if any(name in key for key in graph.edges)]
        ids = {name: f"g{number}n{at}" for at, name in enumerate([*graph.nodes, *ends])}
        body = [f'{ids[name]}(["{shown_name(name)}"])' for name in ends]
        for name, node in graph.nodes.items():
            body.append(f'{ids[name]}["{_escaped(shown_name(name))}<br>{figures(node)}"]')
            failed += [ids[name]] * bool(node.errors)
        for edge in graph.edges.values():
            count = f"|×{edge.count}|" if edge.count > 1 else ""
            arrow = "-->" if edge.sure else "-.->"
            body.append(f"{ids[edge.source]} {arrow}{count} {ids[edge.target]}")
        if number or sum(each.within is None for each in graphs[:2]) > 1:
            title = _escaped(shown_name(graph.name))
            body = [f'subgraph g{number}["{title}"]', *(f"  {line}" for line in body), "end"]
            if graph.within in owners:
                body.append(f"{owners[graph.within]} -.- g{number}")
        owners |= {name: ids[name] for name in graph.nodes}
        lines += [f"  {line}" for line in body]
    if failed:
        lines += [
            "  classDef failed stroke:#d33,stroke-width:2px",
            f"  class {','.join(failed)} failed",
        ]
    return "\n".join(lines) + "\n"


def _escaped(name: str) -> str:
    """Entity codes keep a name from being read as Mermaid, HTML or Markdown."""
    return re.sub(r"[^\w .…-]|(?<!\w)_|_(?![^\W_])", lambda match: f"#{ord(match[0])};", name)
