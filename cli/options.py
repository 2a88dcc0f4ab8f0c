"""The arguments that most commands share, and the runs that they choose."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from tracetui.cli.output import warn
from tracetui.spans.display.text import printable
from tracetui.spans.display.units import plural
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.system import expanded

files_argument = click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(allow_dash=True, readable=False),
    callback=lambda _, __, given: tuple(path for word in given for path in expanded(word)),
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object per line."
)
where_option = click.option(
    "--where", metavar="QUERY", help="Only the runs that match, such as 'status:error duration>2s'."
)


def run_option(default: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--run",
        "choice",
        metavar="R",
        default=default,
        show_default=True,
        shell_complete=_complete_run,
        help="A run's id or a unique end of it, 'last', or 'all'.",
    )


def steps_option(what: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--steps", "most", metavar="N", type=click.IntRange(1), default=40, help=f"{what} (40)."
    )


def _complete_run(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    # While completing, the files are still among the words that click has not placed.
    files = [file for file in context.params.get("files") or context.args if os.path.isfile(file)]
    with Log(files) as log:
        log.read(0.1)  # the newest runs
        choices = ["last", "all", *map(short_id, log.traces()[:-21:-1])]
    return [printable(choice) for choice in choices if choice.startswith(typed)]


def open_log(files: Sequence[str], *, follow: bool = False) -> Log:
    """A log that has not been read yet."""
    return Log(files, follow=follow)


@contextlib.contextmanager
def read_log(files: Sequence[str]) -> Iterator[Log]:
    """A log that has been through `read_whole`."""
    with open_log(files) as log:
        read_whole(log)
        yield log


def read_whole(log: Log) -> None:
    """Index all of `log`, and say on standard error what had to be skipped."""
    log.read_all(fork=True)
    for note in log.notes():
        warn(note)


def lost_lines_notes(traces: Sequence[str]) -> list[str]:
    """That these runs, which a command has counted or compared, are incomplete."""
    named = ", ".join(map(short_id, traces[:3])) + (", …" if len(traces) > 3 else "")
    note = f"{plural(len(traces), 'run')} lost lines, so this may be wrong: {named}"
    return [note] if traces else []


def warn_of_lost_lines(traces: Sequence[str]) -> None:
    for note in lost_lines_notes(traces):
        warn(note)


def choose_runs(log: Log, choice: str = "all", where: str | None = None) -> list[str]:
    """The ids that `--run` and `--where` leave, oldest first. `last` is the last that matches."""
    if where is None:
        return log.find(choice)
    from tracetui.spans.search import matching_runs
    from tracetui.spans.search.query import parse

    traces = matching_runs(log, parse(where), log.find("all" if choice == "last" else choice))
    return traces[-1:] if choice == "last" else traces


def require_runs(log: Log, choice: str, where: str | None) -> list[str]:
    """As `choose_runs`, for a command that has nothing to do without one."""
    if traces := choose_runs(log, choice, where):
        return traces
    if len(log):
        raise InputError(f"no run matches {where!r}")
    names = ", ".join(source.name for source in log.index.sources) or ", ".join(log.paths)
    raise InputError(f"{names} holds no runs; trace some with `tracetui run -o FILE -- COMMAND`")
