"""The debugger for LangGraph agents: `Tracer` and `traced` write a log, and `load` reads one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracetui.spans import load
    from tracetui.tracers import Tracer, traced

__all__ = ["Tracer", "load", "traced"]


def __getattr__(name: str) -> Any:
    # Imported on first use, because every command and every traced process runs this file.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("tracetui.spans" if name == "load" else "tracetui.tracers"), name)
