"""`tracetui diff`: where two runs part ways."""

from collections.abc import Sequence
from contextlib import ExitStack

import click

from tracetui.cli import options
from tracetui.cli.output import columns, print_json, print_lines
from tracetui.spans.diff import diff
from tracetui.spans.diff.report import diff_lines
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.run import Run


@click.command()
@options.files_argument
@click.option(
    "--run",
    "choices",
    metavar="R",
    multiple=True,
    help="A run's id or a unique end of it, or 'last'. Give it twice: before, then after.",
)
@options.where_option
@options.steps_option("Steps to print as text")
@options.json_option
def command(
    files: Sequence[str], choices: Sequence[str], where: str | None, most: int, as_json: bool
) -> None:
    """Compare two runs step by step, ignoring ids and timestamps.

    By default these are the last two runs of one file, or the last of each of two. One --run is
    compared with the last run.

    \b
    Examples:
      tracetui diff run.jsonl
      tracetui diff before.jsonl after.jsonl
      tracetui diff run.jsonl --run 3ee606c9 --run bc8c44ad --json
      tracetui diff run.jsonl --where paris
    """
    with ExitStack() as stack:
        parts = [files[:1], files[1:]] if len(files) == 2 else [files]
        logs = [stack.enter_context(options.read_log(part)) for part in parts]
        runs = two_runs(logs, choices, where)
    options.warn_of_lost_lines([run.trace for run in runs if run.root.incomplete])
    found = diff(*runs)
    if as_json:
        print_json(found.steps)
    else:
        print_lines(line.text for line in diff_lines(found, columns(), most_steps=most))


def two_runs(logs: Sequence[Log], choices: Sequence[str], where: str | None) -> tuple[Run, Run]:
    """Before and after: both from one log, or one from each of two."""
    if len(choices) > 2 or "all" in choices:
        raise InputError("diff compares two runs: give --run twice, with an id or 'last'")
    if len(logs) == 1 and not choices:
        return _last_two(logs[0], where)
    first, second = [*choices, "last", "last"][:2]
    return _one(logs[0], first, where), _one(logs[-1], second, where)


def _one(log: Log, choice: str, where: str | None) -> Run:
    return log.run(options.require_runs(log, choice, where)[0])


def _last_two(log: Log, where: str | None) -> tuple[Run, Run]:
    traces = options.require_runs(log, "all", where)
    if len(traces) < 2:
        raise InputError(
            f"only one run {'matches' if where else 'is there'}; diff needs two, or a second file"
        )
    return log.run(traces[-2]), log.run(traces[-1])
