"""Joins the tracer to LangChain, each part as the program imports it."""

import logging
import sys
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from tracetui.tracers.import_hooks import when_imported
from tracetui.tracers.langchain import control_flow, current, task
from tracetui.tracers.langchain.handler import Handler
from tracetui.tracers.langchain.runs import Step, table_of
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.recorder.span_recorder import SpanRecorder
from tracetui.tracers.signals import is_from_signal


class _LangChain(context.Framework):
    def running(self) -> tuple[Any, Iterable[object]]:
        return current.running()

    def span_of(self, step: Any, recorder: SpanRecorder) -> OpenSpan | None:
        return None if step is None else table_of(recorder).find(step)

    def control_flow(self, span: OpenSpan, error: BaseException) -> tuple[Fields, Fields] | None:
        return control_flow.outcome(span, error)

    def position(self, span: OpenSpan) -> list[int]:
        """The places of the `Send`s and tasks that it is within, the innermost first."""
        places, above = [], span.parent
        while above:
            if above.kind == "node" and type(above) is Step and above.sent:
                path = above.sent.get("langgraph_path")
                if path and path[0] == "__pregel_push":
                    places += [part for part in path if type(part) is int]
            above = above.parent
        return places

    def watch_task(self) -> Callable[[], Fields] | None:
        return task.watch()


def _follow_the_running_step(config_module: Any) -> None:
    current.config_variable = config_module.var_child_runnable_config
    context.framework = _LangChain()


def _become_a_callback_handler(callbacks: Any) -> None:
    """Models check that their `callbacks` are of this class."""
    Handler.__bases__ += (callbacks.BaseCallbackHandler,)
    logging.getLogger("langchain_core.callbacks.manager").addFilter(_is_worth_logging)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """LangChain would report a signal's exception, on its way through us, as an error of ours."""
    error = sys.exception()
    is_ours = isinstance(record.args, tuple) and record.args[:1] == ("Tracer",)
    return not (is_ours and error and is_from_signal(error))


def _count_as_a_tracer(tracers: Any) -> None:
    """LangGraph applies a node's `TracePolicy` only to the handlers of this class."""
    tracers.BaseTracer.register(Handler)


def _apply_without_being_passed(tracing: Any) -> None:
    # LangChain asks for a context variable, and only calls its `get`.
    def register(get: Callable[[], object]) -> None:
        tracing.register_configure_hook(SimpleNamespace(get=get), inheritable=True)

    def follow(number: int) -> None:
        """A hook gives one tracer. The next is added when a thread first inherits more."""
        has_next = False

        def get() -> object:
            nonlocal has_next
            tracers = context.followed_tracers()[number:] if context.followed.get() else ()
            if len(tracers) > 1 and not has_next:
                has_next = True
                follow(number + 1)
            return tracers[0] if tracers else None

        register(get)

    getters: list[Callable[[], object]] = [
        context.innermost_block,
        lambda: context.installed,
        lambda: context.launched(True),
        lambda: context.answerer,
    ]
    for get in getters:
        register(get)
    follow(0)


def connect() -> None:
    when_imported("langchain_core.callbacks.base", _become_a_callback_handler)
    when_imported("langchain_core.runnables.config", _follow_the_running_step)
    when_imported("langchain_core.tracers.base", _count_as_a_tracer)
    when_imported("langchain_core.tracers.context", _apply_without_being_passed)
