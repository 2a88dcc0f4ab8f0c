"""The path as text: a row for each node, with jumps ahead on its left and loops on its right."""

from collections.abc import Iterator

from tracetui.spans.display import units
from tracetui.spans.display.labels import ReportLine
from tracetui.spans.display.text import fit, width
from tracetui.spans.path import END, START, Edge, Graph, Node

_MOST_LANES = 8
"""With more, lines no longer help; the list beside each node has its edges all the same."""
_TARGETS_SHOWN = 6
_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_BOX = " │││─╯╮┤─╰╭├─┴┬┼"

Bundle = list[int]
"""The rows that one lane joins, in order."""


def diagram_lines(graphs: list[Graph]) -> list[ReportLine]:
    lines = []
    for graph in graphs:
        within = f", in {fit(graph.within, 40)}" if graph.within not in (None, graph.name) else ""
        lines += [ReportLine(), ReportLine(fit(graph.name, 40) + within, "heading"), *_draw(graph)]
    if any(not edge.sure for graph in graphs for edge in graph.edges.values()):
        lines += [
            ReportLine(),
            ReportLine("? ran next, but the log does not say after which branch", "dim"),
        ]
    return lines[1:]


def shown_name(name: str) -> str:
    return {START: "START", END: "END"}.get(name) or fit(name, 32)


def figures(node: Node) -> str:
    """`×3 150ms`, and what went wrong."""
    visits = f"×{node.visits:,} " if node.visits > 1 else ""
    errors = f" {units.plural(node.errors, 'error')}" if node.errors else ""
    stopped = f" {node.stopped}" if node.stopped not in (None, "error") else ""
    return f"{visits}{units.duration(node.time)}{errors}{stopped}"


def _draw(graph: Graph) -> Iterator[ReportLine]:
    ended = any(target == END for _, target in graph.edges)
    names = list(dict.fromkeys([START, *graph.nodes, *[END] * ended]))
    row = {name: 2 * number for number, name in enumerate(names)}
    onward: dict[str, list[Edge]] = {}
    ahead: dict[int, Bundle] = {}  # by the row that they leave
    back: dict[int, Bundle] = {}  # by the row that they return to
    for edge in graph.edges.values():
        onward.setdefault(edge.source, []).append(edge)
        source, target = row[edge.source], row[edge.target]
        if target > source + 2:
            ahead.setdefault(source, [source]).append(target)
        elif target < source:
            back.setdefault(target, [target]).append(source)
    height = 2 * len(names) - 1
    left, right = _lanes(ahead, height, _RIGHT), _lanes(back, height, _LEFT)
    arrivals = {target for bundle in ahead.values() for target in bundle[1:]}

    labels = [shown_name(name) for name in names]
    stats = [figures(graph.nodes[name]) if name in graph.nodes else "" for name in names]
    room, stats_room = max(map(width, labels)), max(map(len, stats))
    for number, (name, label) in enumerate(zip(names, labels, strict=True)):
        at = 2 * number
        lead, trail = left[at], right[at]
        if lead:
            lead += ("▶ " if at in arrivals else "─ ") if lead[-1] not in " │" else "  "
        filler = " " * (room - width(label) + 2)
        if trail and trail[0] not in " │":
            filler = (" ◀" if at in back else " ─") + "─" * (room - width(label))
        targets = _targets(onward.get(name, []))
        text = f"  {lead}{label}{filler}{trail}  {stats[number]:>{stats_room}}  {targets}".rstrip()
        if node := graph.nodes.get(name):
            yield ReportLine(text, "error" if node.errors else "", node.trace, node.span)
        else:
            yield ReportLine(text, "dim")
        if number + 1 < len(names):
            step = graph.edges.get((name, names[number + 1]))
            link = " " if step is None else "▼" if step.sure else "?"
            gutter = left[at + 1] and left[at + 1] + "  "
            yield ReportLine(f"  {gutter}{link:<{room + 2}}{right[at + 1]}".rstrip(), "dim")


def _targets(edges: list[Edge]) -> str:
    shown = [
        shown_name(edge.target) + "?" * (not edge.sure) + f" ×{edge.count:,}" * (edge.count > 1)
        for edge in edges[:_TARGETS_SHOWN]
    ]
    more = [f"{len(edges) - len(shown):,} more"] * (len(edges) > len(shown))
    return "→ " + ", ".join(shown + more) if shown else ""


def _lanes(bundles: dict[int, Bundle], height: int, towards: int) -> list[str]:
    """For each row, the lanes' characters. The nodes lie in the direction `towards`."""
    lanes: list[list[int]] = []  # the nearest to the nodes first
    for bundle in sorted(map(sorted, bundles.values()), key=lambda rows: rows[-1] - rows[0]):
        first, last = bundle[0], bundle[-1]
        lane = next((lane for lane in lanes if not any(lane[first : last + 1])), None)
        if lane is None:
            if len(lanes) == _MOST_LANES:
                return [""] * height
            lanes.append(lane := [0] * height)
        for at in range(first, last + 1):
            lane[at] = _UP * (at > first) | _DOWN * (at < last)
        for at in bundle:
            lane[at] |= towards
    rows = []
    for at in range(height):
        cells, passing = [], False
        for lane in reversed(lanes):
            bits = lane[at]
            if passing and bits != _UP | _DOWN:  # a lane that only crosses stays unbroken
                bits |= _LEFT | _RIGHT
            passing = passing or bool(bits & towards)
            cells.append(_BOX[bits] + ("─" if passing else " "))
        text = "".join(cells if towards == _RIGHT else [cell[::-1] for cell in reversed(cells)])
        rows.append(text)
    return rows
