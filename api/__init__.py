"""The debugger for LangGraph agents: `Tracer`, `traced` and `span` write a log; `load` reads it.

PYTEST_DONT_REWRITE, or pytest warns that `tracetui run` has imported this before it could.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracetui.spans import load
    from tracetui.tracers import Diverged, Rerun, Tracer, span, traced

__all__ = ["Diverged", "Rerun", "Tracer", "load", "span", "traced"]


def __getattr__(name: str) -> Any:
    # Imported on first use, because every command and every traced process runs this file.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("tracetui.spans" if name == "load" else "tracetui.tracers"), name)
