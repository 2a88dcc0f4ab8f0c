"""The `tracetui rerun` command that makes one call of a recorded run live."""

import os

from tracetui.spans.display.shell import command_line
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

NO_COMMAND = "COMMAND"
"""In place of the program's command line, where the log does not have it."""


def live_command(path: str, run: Run, call: Span) -> str:
    """One printable line for a shell. Raises `InputError` for a span that no rerun can answer."""
    if run.root.launch is None:
        raise InputError("This run cannot be rerun; record one with `tracetui run`.")
    if not call.raw_rerun_match:
        raise InputError("Select a call of a model, a tool or a retriever.")
    path = os.path.join(".", path) if path.startswith("-") else path
    words = [
        "tracetui",
        "rerun",
        path,
        "--live",
        call.id,
        "--",
        *(run.root.command or [NO_COMMAND]),
    ]
    return command_line(words)
