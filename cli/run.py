"""`tracetui run`: trace a command without changing its code."""

import os
import re
import signal
from itertools import takewhile

import click

from tracetui.cli.mask_options import masking_options
from tracetui.spans.model.errors import InputError
from tracetui.tracers.autoinstrument import Launch, with_hook
from tracetui.tracers.masking_settings import MaskSettings
from tracetui.tracers.sizes import bytes_in

_DESCRIPTORS = {"/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "-o",
    "--output",
    default="run.jsonl",
    show_default=True,
    metavar="FILE",
    help="The log to append to.",
)
@masking_options
@click.option("--no-content", is_flag=True, help="Record timings and tokens, and no values.")
@click.option("--no-capture", is_flag=True, help="Leave out SDK calls, requests and log records.")
@click.option("--project", metavar="NAME", help="Record this name with each run.")
@click.option(
    "--max-size",
    type=bytes_in,
    metavar="SIZE",
    help="At this size, such as 100MB, rename the log to FILE.1 and begin anew.",
)
@click.argument("program", metavar="-- COMMAND...", nargs=-1, required=True)
def command(
    output: str,
    masking: MaskSettings,
    no_content: bool,
    no_capture: bool,
    project: str | None,
    max_size: int | None,
    program: tuple[str, ...],
) -> None:
    """Trace a Python command and its child processes.

    The command takes the place of this process, so its input, output, signals and exit status are
    its own. Its Python must have tracetui installed.

    \b
    Examples:
      tracetui run -o run.jsonl -- python app.py
      tracetui run --mask emails -- pytest tests/
      tracetui run --no-content --max-size 100MB -- uvicorn app:api
    """
    if output == "-":
        raise click.UsageError("-o takes a file: standard output is the command's own")
    launch = Launch(
        _path_for_children(output), masking, not no_content, not no_capture, project, max_size
    )
    _become(list(program), launch.environment())


def _path_for_children(output: str) -> str:
    """In a child, `/dev/stdout` would be that child's own output, which its parent may read."""
    path = os.path.abspath(output)
    own = re.sub("^/dev/fd/", f"/proc/{os.getpid()}/fd/", _DESCRIPTORS.get(path, path))
    return own if os.path.exists(own) else path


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
