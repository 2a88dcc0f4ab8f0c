"""`tracetui tail`: the explorer, following a log."""

from collections.abc import Sequence

import click

from tracetui.cli import options
from tracetui.cli.baseline import baseline_options, read_baseline
from tracetui.tui import explore


@click.command()
@options.files_argument
@baseline_options
def command(files: Sequence[str], good: Sequence[str], pair_by: str | None) -> None:
    """Explore a log, and follow it as it grows. Press ? there for the keys.

    \b
    Examples:
      tracetui tail run.jsonl
      tracetui tail logs/ old.jsonl.gz
      tracetui tail new.jsonl --baseline good.jsonl
      ssh host tail -n +1 -f run.jsonl | tracetui tail -
    """
    baseline = read_baseline(good, pair_by)
    with options.open_log(files, follow=True) as log:
        log.poll()
        log.index.delegate()  # while the explorer loads, and before it starts threads
        explore(log, baseline=baseline)
