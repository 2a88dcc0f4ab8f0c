"""The LangChain run whose code is running.

LangChain keeps that in a context variable for nodes, chains and tools, and not for the leaves of
its tree: models and retrievers.
"""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any, NamedTuple

from tracetui.tracers.langchain.runs import Step, key_of
from tracetui.tracers.recorder import context


class Leaf(NamedTuple):
    step: Step
    tracers: tuple[context.BaseTracer, ...]
    within: Any
    """The key of the run whose context it was called in."""
    outer: "Leaf | None"

    @property
    def is_running(self) -> bool:
        """Once a model has given a token, the code that runs is its consumer's."""
        return self.step.is_open and self.step.stream is None


config_variable: ContextVar[Any] = ContextVar("tracetui_no_config", default=None)
"""LangChain's own, once the program has imported it."""
_latest: ContextVar[Leaf | None] = ContextVar("tracetui_leaf", default=None)


def enter_leaf(step: Step, tracer: context.BaseTracer) -> None:
    outer = _leaf()
    if outer and outer.step.key == step.key:  # the same call, in another log
        _latest.set(outer._replace(tracers=(*outer.tracers, tracer)))
    else:
        _latest.set(Leaf(step, (tracer,), _configured()[0], outer))


def running() -> tuple[Any, Iterable[object]]:
    """The key of the innermost run, and its handlers."""
    key, handlers = _configured()
    leaf = _leaf()
    if leaf and leaf.within == key:
        return leaf.step.key, (*handlers, *leaf.tracers)
    return key, handlers


def _configured() -> tuple[Any, Iterable[object]]:
    config = config_variable.get()
    callbacks = config.get("callbacks") if config else None
    handlers = getattr(callbacks, "handlers", callbacks) or ()
    return key_of(getattr(callbacks, "parent_run_id", None)), handlers


def _leaf() -> Leaf | None:
    leaf = _latest.get()
    while leaf and not leaf.is_running:
        leaf = leaf.outer
    return leaf
