"""`tracetui tail`: the explorer, following a log."""

from collections.abc import Sequence

import click

from tracetui.cli import options
from tracetui.tui import explore


@click.command()
@options.files_argument
def command(files: Sequence[str]) -> None:
    """Explore a log, and follow it as it grows. Press ? there for the keys.

    \b
    Examples:
      tracetui tail run.jsonl
      tracetui tail logs/ old.jsonl.gz
      ssh host tail -n +1 -f run.jsonl | tracetui tail -
    """
    with options.open_log(files, follow=True) as log:
        explore(log)
