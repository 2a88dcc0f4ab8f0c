"""`tracetui mcp`: a log as tools for a coding agent."""

from collections.abc import Sequence

import click

from tracetui.cli import options
from tracetui.cli.extras import needing_extra
from tracetui.cli.mask_options import masking_options
from tracetui.tracers.masking_settings import MaskSettings


@click.command()
@options.files_argument
@click.option(
    "--budget",
    type=click.IntRange(min=1000),
    default=12_000,
    show_default=True,
    metavar="N",
    help="At most N characters in an answer. The rest comes in further pages.",
)
@masking_options
def command(files: Sequence[str], budget: int, masking: MaskSettings) -> None:
    """Serve a log to a coding agent, as an MCP server on standard input and output.

    Its tools are runs, show, search, check, diff and stats. They only read, see runs that arrive
    later, and mask secrets. FILE need not exist yet.

    \b
    Examples:
      claude mcp add tracetui -- tracetui mcp run.jsonl
      tracetui mcp logs/ --mask emails
    """
    if "-" in files:
        raise click.UsageError("standard input carries the protocol, so FILE cannot be -")
    with needing_extra("mcp", "this command"):
        from tracetui.cli.mcp.server import serve
    serve(files, masking, budget)
