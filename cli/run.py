"""`tracetui run`: trace a command without changing its code."""

import os
import re
import signal
from itertools import takewhile

import click

from tracetui.spans.model.errors import InputError
from tracetui.tracers.autoinstrument import Launch, with_hook

_DETAILS = click.Choice(["emails", "phones", "cards"])


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "-o",
    "--output",
    default="run.jsonl",
    show_default=True,
    metavar="FILE",
    help="The log to append to.",
)
@click.option("--mask", "details", type=_DETAILS, multiple=True, help="Mask these besides secrets.")
@click.option(
    "--mask-pattern", "patterns", metavar="REGEX", multiple=True, help="Mask what this matches."
)
@click.option(
    "--mask-function",
    "functions",
    metavar="MODULE:NAME",
    multiple=True,
    help="Pass all text through this function.",
)
@click.option("--no-mask", is_flag=True, help="Mask nothing, not even secrets.")
@click.option("--no-content", is_flag=True, help="Record timings and tokens, and no values.")
@click.option("--project", metavar="NAME", help="Record this name with each run.")
@click.argument("program", metavar="-- COMMAND...", nargs=-1, required=True)
def command(
    output: str,
    details: tuple[str, ...],
    patterns: tuple[str, ...],
    functions: tuple[str, ...],
    no_mask: bool,
    no_content: bool,
    project: str | None,
    program: tuple[str, ...],
) -> None:
    """Trace a Python command and its child processes.

    The command takes the place of this process, so its input, output, signals and exit status are
    its own. Its Python must have tracetui installed.

    \b
    Examples:
      tracetui run -o run.jsonl -- python app.py
      tracetui run --mask emails -- pytest tests/
      tracetui run --no-content -- uvicorn app:api
    """
    if output == "-":
        raise click.UsageError("-o takes a file: standard output is the command's own")
    if no_mask and (details or patterns or functions):
        raise click.UsageError("--no-mask cannot go with an option that adds to the mask")
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(f"--mask-pattern {pattern!r} is not a pattern: {error}") from None
    for function in functions:
        if not re.fullmatch(r"[\w.]+:[\w.]+", function):
            raise InputError(f"--mask-function takes MODULE:NAME, not {function!r}")
    launch = Launch(
        path=os.path.abspath(output),
        mask=not no_mask,
        details=list(details),
        patterns=list(patterns),
        functions=list(functions),
        content=not no_content,
        project=project,
    )
    _become(list(program), launch.environment())


def _become(program: list[str], environment: dict[str, str]) -> None:
    name = os.path.basename(program[0])
    if name == "env":  # it would put its own path in place of ours
        program = [re.sub("^(PYTHONPATH=)(.*)", _hooked, word) for word in program]
    elif name.startswith("python"):
        environment["TRACETUI_PYTHON_PID"] = str(os.getpid())
        flags = takewhile(re.compile("-[abd-ln-zA-VYZ]+$").match, program[1:])
        if deaf := re.search("[IES]", "".join(flags)):
            click.echo(f"tracetui: not tracing, because python -{deaf[0]} skips our hook", err=True)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(program[0], program, environment)
    except ValueError:
        raise click.UsageError("the command is empty") from None
    except OSError as error:
        raise InputError(f"cannot run {program[0]}: {error.strerror}{_hint(program[0])}") from None


def _hooked(setting: re.Match[str]) -> str:
    return setting[1] + with_hook(setting[2])


def _hint(word: str) -> str:
    if not os.path.exists(word) and " " in word:
        return "; give the command without quotes"
    if re.match(r"\w+=", word):
        return "; set variables before `tracetui run`"
    return f"; try `-- python {word}`" if word.endswith(".py") else ""
