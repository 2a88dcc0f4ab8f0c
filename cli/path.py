"""`tracetui path`: the nodes and edges that really ran."""

from collections.abc import Iterator, Sequence

import click
from msgspec.structs import asdict

from tracetui.cli import options
from tracetui.cli.output import print_json, print_lines
from tracetui.spans.log import Log
from tracetui.spans.path import Graph, merged, path_taken
from tracetui.spans.path.diagram import diagram_lines
from tracetui.spans.path.mermaid import mermaid


@click.command()
@options.files_argument
@options.run_option("last")
@options.where_option
@click.option("--mermaid", "as_mermaid", is_flag=True, help="Print a Mermaid flowchart.")
@options.json_option
def command(
    files: Sequence[str], choice: str, where: str | None, as_mermaid: bool, as_json: bool
) -> None:
    """Draw the nodes and edges that really ran, with their visits and time.

    \b
    Examples:
      tracetui path run.jsonl
      tracetui path run.jsonl --run all --where name:support   # many runs, added up
      tracetui path run.jsonl --mermaid > path.mmd
    """
    if as_mermaid and as_json:
        raise click.UsageError("give --mermaid or --json, not both")
    with options.read_log(files) as log:
        graphs = merged(_paths(log, options.require_runs(log, choice, where)))
    if as_json:
        print_json(
            asdict(graph) | {"nodes": [*graph.nodes.values()], "edges": [*graph.edges.values()]}
            for graph in graphs
        )
    elif as_mermaid:
        print_lines(mermaid(graphs).splitlines())
    else:
        print_lines(line.text for line in diagram_lines(graphs))


def _paths(log: Log, traces: list[str]) -> Iterator[list[Graph]]:
    incomplete = []
    found = log.map_runs(lambda run: (path_taken(run), run.root.incomplete), traces)
    for trace, (path, lost_lines) in zip(traces, found, strict=True):
        yield path
        if lost_lines:
            incomplete.append(trace)
    options.warn_of_lost_lines(incomplete)
