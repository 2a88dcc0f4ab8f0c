"""The `tracetui` command: a table of subcommands, each imported only when it is called."""

import gc
import sys
from importlib import import_module

import click

from tracetui.cli.output import ReaderLeft, flush, use_utf8, warn
from tracetui.spans.model.errors import InputError

# Each is a module of this package with a click command named `command`.
COMMANDS = (
    "demo",
    "run",
    "rerun",
    "tail",
    "replay",
    "runs",
    "show",
    "search",
    "check",
    "stats",
    "diff",
    "path",
    "export",
    "listen",
    "mcp",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"tracetui.cli.{cmd_name}").command
        gc.freeze()  # the modules stay, so neither a collection nor the exit need look at them
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tracetui")
def tracetui() -> None:
    """The debugger for LangGraph agents, in the terminal.

    \b
    Examples:
      tracetui demo                               # explore some built-in agents
      tracetui run -o run.jsonl -- python app.py  # trace a program
      tracetui tail run.jsonl                     # watch it, from another terminal
      tracetui check run.jsonl                    # say what went wrong
    """


def main() -> None:
    """Run a command. A wrong call or unusable input ends in one line and status 2."""
    # Imports and logs make many objects and few cycles; the default threshold costs a fifth.
    gc.set_threshold(100_000)
    use_utf8()
    try:
        try:
            # Click would expand wildcards and variables in queries too, and in a command to run.
            status = tracetui.main(
                prog_name="tracetui", standalone_mode=False, windows_expand_args=False
            )
        finally:
            flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 2
    except (click.ClickException, InputError) as error:
        said = error.format_message() if isinstance(error, click.ClickException) else str(error)
        warn(" ".join(said.split()))
        status = 2
    except click.Abort:
        status = 130
    except ReaderLeft:
        status = 0
    sys.exit(status)
