"""`tracetui runs`: one line for each run."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import click
from msgspec.structs import asdict

from tracetui.cli import options
from tracetui.cli.output import columns, json_lines, print_lines, write
from tracetui.spans.display import units
from tracetui.spans.display.labels import title
from tracetui.spans.display.text import aligned, columns_of, fit, table, widest
from tracetui.spans.model import timestamps
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.json_codec import dumps, loads
from tracetui.spans.model.run import Summary
from tracetui.spans.model.usage import Cost

_NO_COST = Cost()
_HEADING = ("RUN", "STARTED", "STATUS", "TOOK", "SPANS", "FAILED", "TOKENS", "COST", "ASKED")
_ALIGN = "<<<>>>>><"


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
    room = max(16, columns(in_a_pipe=160) - 86)

    def describe(trace: str) -> tuple[Summary, Cost]:
        return (log.summary(trace), _NO_COST) if no_cost else log.summary_and_cost(trace)

    def as_lines(batch: list[str]) -> bytes:
        return json_lines([_as_object(*describe(trace)) for trace in batch])

    def as_rows(batch: list[str]) -> _Rows:
        return _Rows.of([row(*describe(trace), room) for trace in batch])

    with options.open_log(files) as log:
        if not no_cost:
            log.price_calls()
        options.read_whole(log)
        traces = options.choose_runs(log, choice, where)
        if as_json:
            for data in log.map_batches(as_lines, traces):
                write(data)
        else:
            _print_table([_Rows.of([_HEADING]), *log.map_batches(as_rows, traces)])


def run_table(rows: Iterable[Sequence[str]]) -> list[str]:
    return table(_HEADING, rows, _ALIGN)


class _Rows(NamedTuple):
    """Some rows of the table, packed, as all must wait until the widths are known."""

    widths: list[int]
    columns: bytes

    @classmethod
    def of(cls, rows: list[tuple[str, ...]]) -> "_Rows":
        columns = columns_of(rows)
        return cls(list(map(widest, columns)), zlib.compress(dumps(columns), 1))


def _print_table(parts: list[_Rows]) -> None:
    widths = list(map(max, zip(*[part.widths for part in parts], strict=True)))
    for part in parts:
        print_lines(aligned(loads(zlib.decompress(part.columns)), widths, _ALIGN))


def _as_object(run: Summary, cost: Cost) -> dict[str, Any]:
    # Rounded, as the last digits depend on the order in which the calls were added up.
    dollars = round(cost.dollars, 12) if cost.priced else None
    return asdict(run) | {"cost": dollars, "unpriced_calls": cost.unknown}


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
        fit(title(run), max(room, 64) if run.test else room),
    )
