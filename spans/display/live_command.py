"""The `tracetui rerun` command that makes one call of a recorded run live."""

import os
import shlex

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
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """A control character would act as it is pasted, even between quotes, so it is spelled out."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(map(_spelled, word)) + "'"


def _spelled(character: str) -> str:
    if character.isprintable() and character not in "\\'!":
        return character
    is_raw_byte = "\udc80" <= character <= "\udcff"
    data = character.encode(errors="surrogateescape" if is_raw_byte else "surrogatepass")
    return "".join([f"\\{byte:03o}" for byte in data])
