"""`tracetui runs`: one line for each run."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import click

from tracetui.cli import options
from tracetui.cli.output import columns, json_lines, print_lines, write
from tracetui.spans.display import units
from tracetui.spans.display.text import fit, table
from tracetui.spans.model import timestamps
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Summary


@click.command()
@options.files_argument
@options.run_option("all")
@options.where_option
@options.json_option
def command(files: Sequence[str], choice: str, where: str | None, as_json: bool) -> None:
    """List the runs in a log, oldest first.

    \b
    Examples:
      tracetui runs run.jsonl
      tracetui runs logs/ --where 'status:error duration>2s'
      tracetui runs run.jsonl.gz --json | jq .usage.input
    """
    room = max(24, columns() - 76)

    def describe(trace: str) -> tuple[int, Any]:
        summary = log.summary(trace)
        return summary.start, json_lines([summary]) if as_json else _row(summary, room)

    with options.read_log(files) as log:
        described = log.map_traces(describe, options.choose_runs(log, choice, where))
        rows = [row for _, row in sorted(described, key=itemgetter(0))]
    if as_json:
        write(b"".join(rows))
    else:
        heading = ("RUN", "STARTED", "STATUS", "TOOK", "SPANS", "FAILED", "TOKENS", "ASKED")
        print_lines(table(heading, rows, "<<<>>>><"))


def _row(run: Summary, room: int) -> tuple[str, ...]:
    took = timestamps.now() - run.start if run.status == "running" else run.duration
    return (
        short_id(run.trace),
        units.clock(run.start, date=True),
        f"{run.status}, incomplete" if run.incomplete else run.status,
        "-" if took is None else units.duration(took),
        str(run.spans),
        str(run.errors),
        units.count(run.usage.total) if run.usage else "-",
        fit(run.asked or run.name, room),
    )
