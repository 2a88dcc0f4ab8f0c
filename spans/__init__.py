"""Reads and understands logs. The names here are the ones that users' programs may rely on."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracetui.spans.findings import Finding
    from tracetui.spans.model.errors import InputError
    from tracetui.spans.model.run import Run, Summary
    from tracetui.spans.model.span import Span
    from tracetui.spans.model.usage import Usage

__all__ = ["Finding", "InputError", "Run", "Span", "Summary", "Usage", "load"]

# Imported on first use: the tracer and each command need only a little of this package.
_HOMES = {
    "Finding": "findings",
    "InputError": "model.errors",
    "Run": "model.run",
    "Summary": "model.run",
    "Span": "model.span",
    "Usage": "model.usage",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def load(*paths: str | os.PathLike[str]) -> "list[Run]":
    """The runs in some logs or folders of any supported format, oldest first.

    Raises `InputError` if a file cannot be read or is no trace, and warns if lines were skipped.
    """
    import warnings

    from tracetui.spans.log import Log
    from tracetui.spans.log.loaded import LoadedLog

    with Log(paths) as log:
        log.read_all()
        for note in log.notes():
            warnings.warn(note, stacklevel=2)
        runs = [log.run(trace) for trace in log.traces()]
    LoadedLog(runs)
    return runs
