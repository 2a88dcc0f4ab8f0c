"""`--baseline` and `--pair-by`, which `check` and the explorer share."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from tracetui.cli import options
from tracetui.cli.output import warn
from tracetui.spans.display.units import plural
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError

if TYPE_CHECKING:
    from tracetui.spans.baseline import Baseline

BASELINE_RULES = ("baseline", "no-baseline")


def _meta_key(_: click.Context, __: click.Parameter, given: str | None) -> str | None:
    if given is not None and not given.startswith("meta."):
        raise click.BadParameter(f"give a key of the metadata, such as meta.{given or 'row'}")
    return given


def baseline_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command `good` and `pair_by`, for `read_baseline`."""
    good = click.option(
        "--baseline",
        "good",
        metavar="FILE",
        multiple=True,
        type=click.Path(readable=False),
        help="Warn where a run did something else than these good runs of its task.",
    )
    pair_by = click.option(
        "--pair-by",
        metavar="meta.KEY",
        callback=_meta_key,
        help="What names a run's task. By default meta.test, else what was asked.",
    )
    return good(pair_by(command))


def read_baseline(good: Sequence[str], pair_by: str | None) -> "Baseline | None":
    if not good:
        if pair_by:
            raise InputError("--pair-by needs --baseline")
        return None
    from tracetui.spans.baseline import Baseline  # slow to import, and seldom needed

    with options.read_log(good) as log:
        runs = len(options.require_runs(log, "all", None))
        baseline = Baseline(log, pair_by)
    why = "failed, did not end or lost lines"
    if len(baseline.left_out) == runs:
        raise InputError(f"the baseline has no good run: all in {', '.join(good)} {why}")
    if pair_by and pair_by not in baseline.fields:
        raise InputError(f"no good run in {', '.join(good)} has {pair_by}")
    if baseline.left_out:
        warn(f"left out of the baseline: {plural(len(baseline.left_out), 'run')} that {why}")
    return baseline


def require_a_pair(baseline: "Baseline", log: Log, traces: list[str]) -> None:
    """A gate must not pass because nothing was compared."""
    if not any(baseline.has_pair(log.run(trace)) for trace in traces):
        raise InputError(
            "no run has a good run of its task in the baseline; runs pair by meta.test, "
            "by what was asked, or by --pair-by meta.KEY"
        )
