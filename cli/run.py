"""`tracetui run`: trace a command without changing its code."""

import functools
import os
import re
import signal
from collections.abc import Callable, Sequence
from itertools import dropwhile, takewhile
from typing import Any

import click

from tracetui.cli.mask_options import masking_options
from tracetui.spans.model.errors import InputError
from tracetui.tracers.autoinstrument import Launch, with_hook
from tracetui.tracers.sizes import bytes_in

_DESCRIPTORS = {"/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}


def recording_options(default: str | None, said: str) -> Callable[[Callable[..., Any]], Any]:
    """Adds `-o` and the tracer's options, and gives the command one parameter, `launch`."""

    def add(command: Callable[..., Any]) -> Any:
        @click.option(
            "-o", "--output", default=default, show_default=True, metavar="FILE", help=said
        )
        @masking_options
        @click.option(
            "--no-content", is_flag=True, help="Record timings and tokens, and no values."
        )
        @click.option(
            "--no-capture", is_flag=True, help="Leave out SDK calls, requests and log records."
        )
        @click.option(
            "--keep-vectors", is_flag=True, help="Record embeddings, so that a rerun has them."
        )
        @click.option("--project", metavar="NAME", help="Record this name with each run.")
        @click.option(
            "--max-size",
            type=bytes_in,
            metavar="SIZE",
            help="At this size, such as 100MB, rename the log to FILE.1 and begin anew.",
        )
        @functools.wraps(command)
        def with_launch(output: str | None, no_content: bool, no_capture: bool, **rest: Any) -> Any:
            if output == "-":
                raise click.UsageError("-o takes a file: standard output is the command's own")
            path = output and _path_for_children(output)
            same = {n: rest.pop(n) for n in ("masking", "project", "max_size", "keep_vectors")}
            launch = Launch(path, content=not no_content, capture=not no_capture, **same)
            return command(launch=launch, **rest)

        return with_launch

    return add


@click.command(context_settings={"allow_interspersed_args": False})
@recording_options("run.jsonl", "The log to append to.")
@click.argument("program", metavar="-- COMMAND...", nargs=-1, required=True)
def command(launch: Launch, program: tuple[str, ...]) -> None:
    """Trace a Python command and its child processes.

    The command takes the place of this process, so its input, output, signals and exit status are
    its own. Its Python must have tracetui installed.

    \b
    Examples:
      tracetui run -o run.jsonl -- python app.py
      tracetui run --mask emails -- pytest tests/
      tracetui run --no-content --max-size 100MB -- uvicorn app:api
    """
    if not launch.path:
        raise click.UsageError("-o takes a file")
    environment = os.environ | launch.variables(program)
    if is_python(program):
        environment["TRACETUI_PYTHON_PID"] = str(os.getpid())
    if flag := flag_against_hook(program):
        click.echo(f"tracetui: not tracing, because python -{flag} skips our hook", err=True)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(program[0], with_hook_kept(program), environment)
    except (OSError, ValueError) as error:
        raise cannot_run(program, error) from None


def _path_for_children(output: str) -> str:
    """In a child, `/dev/stdout` would be that child's own output, which its parent may read."""
    path = os.path.abspath(output)
    own = re.sub("^/dev/fd/", f"/proc/{os.getpid()}/fd/", _DESCRIPTORS.get(path, path))
    return own if os.path.exists(own) else path


def is_python(program: Sequence[str]) -> bool:
    return os.path.basename(program[0]).startswith("python")


def flag_against_hook(program: Sequence[str]) -> str | None:
    """The option, if any, that makes a Python of the command skip `sitecustomize`."""
    words = list(dropwhile(lambda word: not is_python([word]), program))
    flags = takewhile(re.compile("-[abd-ln-zA-VYZ]+$").match, words[1:])
    found = re.search("[IES]", "".join(flags))
    return found[0] if found else None


def with_hook_kept(program: Sequence[str]) -> list[str]:
    """`env` would put its own path in place of ours."""
    if os.path.basename(program[0]) != "env":
        return list(program)
    return [re.sub("^(PYTHONPATH=)(.*)", _hooked, word) for word in program]


def cannot_run(program: Sequence[str], error: Exception) -> Exception:
    if not (program[0] and isinstance(error, OSError)):
        return click.UsageError("the command is empty")
    return InputError(f"cannot run {program[0]}: {error.strerror}{_hint(program[0])}")


def _hooked(setting: re.Match[str]) -> str:
    return setting[1] + with_hook(setting[2])


def _hint(word: str) -> str:
    if not os.path.exists(word) and " " in word:
        return "; give the command without quotes"
    if re.match(r"\w+=", word):
        return "; set variables before `tracetui run`"
    return f"; try `-- python {word}`" if word.endswith(".py") else ""
