"""`tracetui replay`: the explorer, playing a saved run."""

from collections.abc import Sequence

import click

from tracetui.cli import options
from tracetui.cli.baseline import baseline_options, read_baseline
from tracetui.tui import explore


@click.command()
@options.files_argument
@options.run_option("last")
@options.where_option
@baseline_options
def command(
    files: Sequence[str], choice: str, where: str | None, good: Sequence[str], pair_by: str | None
) -> None:
    """Play a saved run as it happened: space pauses, and . and , step.

    \b
    Examples:
      tracetui replay run.jsonl
      tracetui replay run.jsonl --where status:error
    """
    baseline = read_baseline(good, pair_by)
    with options.read_log(files) as log:
        explore(log, replay=options.require_runs(log, choice, where), baseline=baseline)
