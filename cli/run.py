"""`tracetui run`: trace a command without changing its code."""

import functools
import os
import re
from collections.abc import Callable
from typing import Any

import click

from tracetui.cli.mask_options import masking_options
from tracetui.cli.program import flag_against_hook, hand_over
from tracetui.tracers.autoinstrument import Launch
from tracetui.tracers.sizes import bytes_in
from tracetui.tracers.system import absolute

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
def command(launch: Launch, program: tuple[str, ...]) -> int:
    """Trace a Python command and its child processes.

    The command's input, output, signals and exit status are its own. Its Python must have tracetui
    installed.

    \b
    Examples:
      tracetui run -o run.jsonl -- python app.py
      tracetui run --mask emails -- pytest tests/
      tracetui run --no-content --max-size 100MB -- uvicorn app:api
    """
    if not launch.path:
        raise click.UsageError("-o takes a file")
    if flag := flag_against_hook(program):
        click.echo(f"tracetui: not tracing, because python -{flag} skips our hook", err=True)
    return hand_over(program, launch.variables(program))


def _path_for_children(output: str) -> str:
    """In a child, `/dev/stdout` would be that child's own output, which its parent may read."""
    path = absolute(output)
    own = re.sub("^/dev/fd/", f"/proc/{os.getpid()}/fd/", _DESCRIPTORS.get(path, path))
    return own if os.path.exists(own) else path
