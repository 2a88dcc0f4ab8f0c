"""`Tracer` records a program's runs, `traced` and `span` add its own code, `Rerun` repeats them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracetui.tracers.block import span
    from tracetui.tracers.decorator import traced
    from tracetui.tracers.rerun.block import Diverged, Rerun
    from tracetui.tracers.tracer import Tracer

__all__ = ["Diverged", "Rerun", "Tracer", "span", "traced"]
_HOMES = {"Tracer": "tracer", "span": "block", "traced": "decorator"}
_HOMES |= dict.fromkeys(["Rerun", "Diverged"], "rerun.block")


def __getattr__(name: str) -> Any:
    # Imported on first use: the commands and the hook of `run` need only a little of this package.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module(f"{__name__}.tracer")  # which finds the tracer of `tracetui run`
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
