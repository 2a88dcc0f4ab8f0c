"""Writes logs: `Tracer` records LangGraph runs, and `@traced` adds plain functions to them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracetui.tracers.decorator import traced
    from tracetui.tracers.tracer import Tracer

__all__ = ["Tracer", "traced"]
_HOMES = {"Tracer": "tracer", "traced": "decorator"}


def __getattr__(name: str) -> Any:
    # Late, because LangChain is slow to import and masking does not need it.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
