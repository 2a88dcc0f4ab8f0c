"""`tracetui rerun`: run a command again, with its calls answered from a log."""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

import click

from tracetui.cli import run
from tracetui.cli.mask_options import json_mask
from tracetui.cli.program import flag_against_hook, wait_for
from tracetui.spans.display.text import printable_lines
from tracetui.spans.model.errors import InputError
from tracetui.tracers.autoinstrument import Launch, rerun_variables
from tracetui.tracers.rerun import recording, report
from tracetui.tracers.rerun.ledger import Ledger
from tracetui.tracers.rerun.plan import Plan

_DIVERGED = 3


def _steps(name: str, metavar: str, said: str) -> Callable[[Callable[..., Any]], Any]:
    return click.option(name, metavar=metavar, multiple=True, help=said)


@click.command()
@click.argument("log", metavar="FILE")
@_steps("--allow", "STEP", "These calls run for real if the log cannot answer them.")
@_steps("--live", "STEP", "These calls always run for real.")
@_steps("--answer", "STEP=VALUE", "These calls return VALUE: JSON if it parses, else text.")
@_steps("--ignore", "REGEX", "Leave this text, or this parameter, out of the comparison.")
@click.option("--run", "choice", metavar="R", help="Use this run, and not the last launch's.")
@run.recording_options(None, "Record the rerun in this log.")
@click.argument("program", metavar="-- COMMAND...", nargs=-1, required=True)
def command(
    log: str,
    allow: Sequence[str],
    live: Sequence[str],
    answer: Sequence[str],
    ignore: Sequence[str],
    choice: str | None,
    launch: Launch,
    program: tuple[str, ...],
) -> int:
    """Run a command again, offline, with its calls answered from a log.

    Models, tools and retrievers are answered, and all other code runs for real. The first call that
    the log cannot answer stops the command, with status 3.

    A STEP is model, tool, retriever, embeddings or all; the name of a tool, retriever, model or
    node; or a span's id. --allow also takes network.

    \b
    Examples:
      tracetui rerun run.jsonl -- python app.py
      tracetui rerun run.jsonl --allow model -o new.jsonl -- python app.py
      tracetui rerun run.jsonl --answer 'stock={"left": 0}' -- python app.py
    """
    mask = json_mask(launch.masking)
    given = Plan(log, list(live), list(allow), dict(map(_answer, answer)), list(ignore))
    plan, recorded = recording.prepare(given, choice)
    if flag := flag_against_hook(program):
        raise InputError(f"python -{flag} skips the hook that answers calls; leave it out")
    ledger = Ledger.create(plan)
    try:
        variables = launch.variables(program) | rerun_variables(ledger.folder)
        status = wait_for(program, variables)
        has_joined = any(what == "joined" for what, _ in ledger.notes())
        is_refused = os.path.exists(os.path.join(ledger.folder, "refused"))
        verdict = report.verdict(plan, recorded, ledger)
    finally:
        ledger.remove()
    if is_refused:  # the hook has said why
        return 2
    if not has_joined:
        raise InputError(
            f"{program[0]} started no Python that the hook reached: nothing was answered"
        )
    for line in verdict.lines:
        click.echo("\n".join(printable_lines(f"tracetui: {mask(line)}")), err=True)
    return _DIVERGED if verdict.has_stopped else status or _DIVERGED * verdict.has_unused


def _answer(given: str) -> tuple[str, Any]:
    step, has_value, text = given.partition("=")
    if not has_value:
        raise click.UsageError(f"--answer takes STEP=VALUE, not {given!r}")
    try:
        return step, json.loads(text)
    except ValueError:
        return step, text
