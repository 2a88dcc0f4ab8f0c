"""`tracetui show`: the spans of a run."""

from collections.abc import Sequence

import click

from tracetui.cli import options
from tracetui.cli.output import json_lines, write
from tracetui.spans.oneline import as_line


@click.command()
@options.files_argument
@options.run_option("last")
@options.where_option
@options.json_option
def command(files: Sequence[str], choice: str, where: str | None, as_json: bool) -> None:
    """Print a run's tree, with its waterfall."""
    with options.read_log(files) as log:
        traces = options.require_runs(log, choice, where)
        for data in log.map_runs(lambda run: json_lines(map(as_line, run.spans)), traces):
            write(data)
