"""`tracetui runs`: one line for each run."""

from collections.abc import Sequence
from operator import attrgetter

import click

from tracetui.cli import options
from tracetui.cli.output import columns, print_json, print_lines
from tracetui.spans import units
from tracetui.spans.run import Summary
from tracetui.spans.text import fit, table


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
    with options.read_log(files) as log:
        traces = options.choose_runs(log, choice, where)
        summaries = sorted(log.map_traces(log.summary, traces), key=attrgetter("start"))
    if as_json:
        print_json(summaries)
    else:
        heading = ("RUN", "STARTED", "STATUS", "TOOK", "SPANS", "ERRORS", "TOKENS", "ASKED")
        room = max(24, columns() - 76)
        print_lines(table(heading, [_row(summary, room) for summary in summaries], "<<<>>>><"))


def _row(run: Summary, room: int) -> tuple[str, ...]:
    return (
        units.short_id(run.trace),
        units.clock(run.start, date=True),
        run.status,
        "-" if run.duration is None else units.duration(run.duration),
        str(run.spans),
        str(run.errors),
        units.count(run.usage.total) if run.usage else "-",
        fit(run.asked or run.name, room),
    )
