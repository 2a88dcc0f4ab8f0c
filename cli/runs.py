"""`tracetui runs`: one line for each run."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

import click
from msgspec.structs import asdict

from tracetui.cli import options
from tracetui.cli.output import columns, json_lines, print_lines, write
from tracetui.spans.display import units
from tracetui.spans.display.labels import title
from tracetui.spans.display.text import fit, table
from tracetui.spans.model import timestamps
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Summary
from tracetui.spans.model.usage import Cost

_NO_COST = Cost()
_HEADING = ("RUN", "STARTED", "STATUS", "TOOK", "SPANS", "FAILED", "TOKENS", "COST", "ASKED")


@click.command()
@options.files_argument
@options.run_option("all")
@options.where_option
@click.option("--no-cost", is_flag=True, help="Skip the price list, which takes a moment to load.")
@options.json_option
def command(
    files: Sequence[str], choice: str, where: str | None, no_cost: bool, as_json: bool
) -> None:
    """List the runs in a log, oldest first.

    \b
    Examples:
      tracetui runs run.jsonl
      tracetui runs logs/ --where 'status:error duration>2s'
      tracetui runs run.jsonl.gz --json | jq .usage.input
    """
    room = max(16, columns() - 86)

    def describe(trace: str) -> tuple[int, Any]:
        run, cost = (log.summary(trace), _NO_COST) if no_cost else log.summary_and_cost(trace)
        return run.start, _json_line(run, cost) if as_json else row(run, cost, room)

    with options.open_log(files) as log:
        if not no_cost:
            log.price_calls()
        options.read_whole(log)
        described = log.map_traces(describe, options.choose_runs(log, choice, where))
        rows = [each for _, each in sorted(described, key=itemgetter(0))]
    if as_json:
        write(b"".join(rows))
    else:
        print_lines(run_table(rows))


def run_table(rows: Iterable[Sequence[str]]) -> list[str]:
    return table(_HEADING, rows, "<<<>>>>><")


def _json_line(run: Summary, cost: Cost) -> bytes:
    # Rounded, as the last digits depend on the order in which the calls were added up.
    dollars = round(cost.dollars, 12) if cost.priced else None
    return json_lines([asdict(run) | {"cost": dollars, "unpriced_calls": cost.unknown}])


def row(run: Summary, cost: Cost, room: int) -> tuple[str, ...]:
    took = timestamps.now() - run.start if run.status == "running" else run.duration
    return (
        short_id(run.trace),
        units.clock(run.start, date=True),
        f"{run.status}, incomplete" if run.incomplete else run.status,
        "-" if took is None else units.duration(took),
        str(run.spans),
        str(run.errors),
        units.count(run.usage.total) if run.usage else "-",
        str(cost) or "-",
        fit(title(run), room),
    )
