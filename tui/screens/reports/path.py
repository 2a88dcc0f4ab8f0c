"""The nodes and edges that really ran, drawn and as Mermaid text."""

from collections.abc import Callable
from functools import partial

from tracetui.spans.display import units
from tracetui.spans.display.labels import ReportLine
from tracetui.spans.path import Graph, merged, path_taken
from tracetui.spans.path.diagram import diagram_lines
from tracetui.spans.path.mermaid import mermaid
from tracetui.tui.screens.reports.base import Read, Report, ReportScreen, Work


class PathScreen(ReportScreen):
    def __init__(self, read: Read, trace: str, listed: list[str]) -> None:
        """`listed` are the runs in the run list, whose paths are also shown added up."""
        reports = [
            Report("this run", partial(_path, read, [trace], diagram_lines)),
            Report("as Mermaid", partial(_path, read, [trace], _mermaid_lines)),
        ]
        if len(listed) > 1:
            work = partial(_path, read, listed, diagram_lines)
            reports.insert(1, Report(units.plural(len(listed), "run"), work))
        super().__init__("Path", reports)


def _path(read: Read, traces: list[str], draw: Callable[[list[Graph]], list[ReportLine]]) -> Work:
    graphs: list[Graph] = []
    for number, trace in enumerate(traces):
        yield number / len(traces)
        graphs = merged([graphs, path_taken(read(trace))])
    lines = draw(graphs) or [ReportLine("No step ran.", "dim")]
    return lambda _width: lines


def _mermaid_lines(graphs: list[Graph]) -> list[ReportLine]:
    return [ReportLine(text) for text in mermaid(graphs).splitlines()]
