"""`tracetui demo`: trace the built-in agents while the explorer follows them."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory, TemporaryFile

import click

from tracetui.spans.model.errors import InputError
from tracetui.tracers.system import open_to_append


@click.command()
@click.option("-o", "--output", metavar="FILE", help="Append the runs to this log, and keep it.")
@click.option("--no-ui", is_flag=True, help="Print the runs in place of opening the explorer.")
@click.pass_context
def command(context: click.Context, output: str | None, no_ui: bool) -> None:
    """Trace some built-in agents and explore them. It needs no key or network.

    \b
    Examples:
      tracetui demo
      tracetui demo -o run.jsonl --no-ui
    """
    with TemporaryDirectory(prefix="tracetui-") as scratch:
        path = output or os.path.join(scratch, "demo.jsonl")
        try:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            os.close(open_to_append(path))
        except OSError as error:
            raise InputError(f"cannot write to {path}: {error.strerror}") from None
        if no_ui or not sys.stdout.isatty():
            _print(context, path)
        else:
            _explore(path, finish=output is not None)


def _print(context: click.Context, path: str) -> None:
    from tracetui.cli import runs
    from tracetui.fixtures.demo import trace_demo

    trace_demo(path)
    with runs.command.make_context("runs", ["--", path], parent=context) as listing:
        runs.command.invoke(listing)


def _explore(path: str, *, finish: bool) -> None:
    """The agents get a process: LangGraph is slow to import, and a thread would slow the keys."""
    agents = [sys.executable, "-P", "-m", "tracetui.fixtures.demo", path]
    with (
        TemporaryFile() as said,
        subprocess.Popen(agents, stdin=subprocess.DEVNULL, stdout=said, stderr=said) as process,
    ):
        try:
            from tracetui.spans.log import Log
            from tracetui.tui import explore

            with Log([path], follow=True) as log:
                explore(log)
            if finish and process.poll() is None:
                click.echo(f"Finishing the runs in {path}", err=True)
                process.wait()
            if process.poll():
                said.seek(0)
                click.echo(said.read(), err=True)
                raise click.ClickException("the demo's agents failed")
        finally:
            process.terminate()
