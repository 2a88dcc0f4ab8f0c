"""The tracers that apply without being passed: a `with` block's, and those of the whole process."""

from contextvars import ContextVar
from typing import Any, cast

from langchain_core.tracers.context import register_configure_hook

from tracetui.tracers.autoinstrument import launched
from tracetui.tracers.langchain.handler import Handler

blocks: ContextVar[tuple[Handler, ...]] = ContextVar("tracetui_blocks", default=())


class _Innermost:
    def get(self) -> Handler | None:
        entered = blocks.get()
        return entered[-1] if entered else None


class _Everywhere:
    """Stands in for a context variable, whose value would not reach other threads."""

    handler: Handler | None = None

    def get(self) -> Handler | None:
        return self.handler


installed = _Everywhere()
_innermost = _Innermost()

register_configure_hook(cast(Any, _innermost), inheritable=True)
register_configure_hook(cast(Any, installed), inheritable=True)


def active_handlers() -> list[Handler]:
    return list(filter(None, (_innermost.get(), installed.get(), launched.get())))
