"""`tracetui stats`: where the time went, and how two sets of runs differ."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click
from msgspec.structs import asdict

from tracetui.cli import options
from tracetui.cli.output import columns, print_json, print_lines
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.spans.stats import Stats, measure
from tracetui.spans.stats.aggregate import busiest, percentile
from tracetui.spans.stats.compare import compare
from tracetui.spans.stats.report import comparison_lines, stats_lines


@click.command()
@options.files_argument
@options.run_option("all")
@options.where_option
@click.option(
    "--baseline",
    metavar="FILE",
    multiple=True,
    type=click.Path(allow_dash=True, readable=False),
    help="Compare with the runs in this log, which are 'before'.",
)
@click.option("--baseline-where", metavar="QUERY", help="Compare with the runs that match this.")
@options.steps_option("Rows in the table")
@click.option("--no-cost", is_flag=True, help="Skip the price list, which takes a moment to load.")
@click.option("--overall", is_flag=True, help="As --json, but one object for all the runs.")
@options.json_option
def command(
    files: Sequence[str],
    choice: str,
    where: str | None,
    baseline: Sequence[str],
    baseline_where: str | None,
    most: int,
    no_cost: bool,
    overall: bool,
    as_json: bool,
) -> None:
    """Say where the time went: by step, by sort of work, and from run to run.

    With a baseline, compare two sets of runs and say which differences exceed the noise.

    \b
    Examples:
      tracetui stats run.jsonl --run last
      tracetui stats logs/ --where 'duration>2s' --json
      tracetui stats after.jsonl --baseline before.jsonl
      tracetui stats run.jsonl --where meta.prompt:v2 --baseline-where meta.prompt:v1
    """
    if overall and (baseline or baseline_where):
        raise click.UsageError("--overall does not go with a baseline")
    with options.read_log(files) as log:
        traces = options.require_runs(log, choice, where)
        if baseline:
            with options.read_log(baseline) as old:
                before = _gather(old, options.require_runs(old, "all", baseline_where), no_cost)
        elif baseline_where:
            earlier = options.require_runs(log, "all", baseline_where)
            before, traces = _gather(log, earlier, no_cost), others(traces, set(earlier))
        else:
            return _print_stats(_gather(log, traces, no_cost), most, overall, as_json)
        comparison = compare(before, _gather(log, traces, no_cost))
    if as_json:
        return print_json(comparison.overall + comparison.steps)
    return print_lines(line.text for line in comparison_lines(comparison))


def others(traces: list[str], baseline: set[str]) -> list[str]:
    """The runs to compare with `baseline`, which is a part of the same log."""
    if baseline.issuperset(traces):
        raise InputError("every run is in the baseline, so none is left to compare")
    return [trace for trace in traces if trace not in baseline]


def _print_stats(stats: Stats, most_steps: int, overall: bool, as_json: bool) -> None:
    if overall or as_json:
        print_json([_overall(stats)] if overall else stats.steps())
    else:
        print_lines(line.text for line in stats_lines(stats, columns(), most_steps=most_steps))


def _gather(log: Log, traces: list[str], no_cost: bool) -> Stats:
    stats = Stats()
    for measured in log.map_runs(partial(measure, cost=not no_cost), traces):
        stats.add(measured)
    options.warn_of_lost_lines(stats.incomplete)
    return stats


def _overall(stats: Stats) -> dict[str, Any]:
    times = sorted([run.duration for run in stats.runs])
    return {
        "runs": len(times),
        "failed": stats.failed,
        "incomplete": len(stats.incomplete),
        "total": sum(times),
        "p50": percentile(times, 50),
        "p95": percentile(times, 95),
        "max": times[-1],
        "usage": stats.usage,
        "cost": stats.cost,
        "clock": asdict(stats.clock) | {"parallelism": stats.clock.parallelism},
        "slowest_span": stats.slowest,
        "busiest_step": busiest(stats.steps()),
    }
