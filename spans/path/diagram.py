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
    return f"{visits}{units.time_taken(node.time, node.cut_short)}{errors}{stopped}"


def _draw(graph: Graph) -> Iterator[ReportLine]:
    names = list(dict.fromkeys([START, *graph.nodes, *graph.ends]))
    left, right = _margins(graph, names)
    labels = list(map(shown_name, names))
    stats = {name: figures(node) for name, node in graph.nodes.items()}
    room, stats_room = max(map(width, labels)), max(map(len, stats.values()), default=0)
    onward: dict[str, list[Edge]] = {}
    for edge in graph.edges.values():
        onward.setdefault(edge.source, []).append(edge)
    for number, (name, label) in enumerate(zip(names, labels, strict=True)):
        row = 2 * number
        if number:
            step = graph.edges.get((names[number - 1], name))
            link = " " if step is None else "▼" if step.sure else "?"
            yield ReportLine(f"  {left[row - 1]}{link:<{room}}{right[row - 1]}".rstrip(), "dim")
        # The line to a lane on the right begins at the label, however short that is.
        joint, lanes = right[row][:2], right[row][2:]
        drawn = (
            left[row] + label + joint + joint[1].replace("◀", "─") * (room - width(label)) + lanes
        )
        text = f"  {drawn}  {stats.get(name, ''):>{stats_room}}  {_targets(onward.get(name, []))}"
        yield _node_line(text.rstrip(), graph.nodes.get(name))


def _node_line(text: str, node: Node | None) -> ReportLine:
    if node is None:
        return ReportLine(text, "dim")
    return ReportLine(text, "error" if node.errors else "", node.trace, node.span)


def _margins(graph: Graph, names: list[str]) -> tuple[list[str], list[str]]:
    """For each row, what stands left of the labels and right of them. Nodes have the even rows."""
    rows = {name: 2 * number for number, name in enumerate(names)}
    ahead: dict[int, Bundle] = {}  # by the row that they leave
    back: dict[int, Bundle] = {}  # by the row that they return to
    for edge in graph.edges.values():
        source, target = rows[edge.source], rows[edge.target]
        if target > source + 2:
            ahead.setdefault(source, [source]).append(target)
        elif target < source:
            back.setdefault(target, [target]).append(source)
    arrivals = {target for bundle in ahead.values() for target in bundle[1:]}
    height = 2 * len(names) - 1
    left, right = _lanes(ahead, height, _RIGHT), _lanes(back, height, _LEFT)
    return (
        [text and f"{text}{_joint(text, '▶', at in arrivals)} " for at, text in enumerate(left)],
        [f" {_joint(text[::-1], '◀', at in back)}{text}" for at, text in enumerate(right)],
    )


def _joint(lanes: str, arrow: str, arrives: bool) -> str:
    """What stands between a label and the last of `lanes`."""
    if not lanes.endswith("─"):
        return " "
    return arrow if arrives else "─"


def _targets(edges: list[Edge]) -> str:
    shown = [
        shown_name(edge.target) + "?" * (not edge.sure) + f" ×{edge.count:,}" * (edge.count > 1)
        for edge in edges[:_TARGETS_SHOWN]
    ]
    more = [f"{len(edges) - len(shown):,} more"] * (len(edges) > len(shown))
    return "→ " + ", ".join(shown + more) if shown else ""


def _lanes(bundles: dict[int, Bundle], height: int, towards: int) -> list[str]:
    """For each row, the lanes' characters. The nodes lie in the direction `towards`."""
    lanes: list[list[int]] = []  # the nearest to the nodes first; for each row, its directions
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
    return [_row([lane[at] for lane in lanes], towards) for at in range(height)]


def _row(lanes: list[int], towards: int) -> str:
    cells, passing = [], False
    for bits in reversed(lanes):
        if passing and bits != _UP | _DOWN:  # a lane that only crosses stays unbroken
            bits |= _LEFT | _RIGHT
        passing = passing or bool(bits & towards)
        cells += [_BOX[bits], "─" if passing else " "]
    return "".join(cells if towards == _RIGHT else reversed(cells))
