"""Follows a run into plain threads and pools. The program's own context variables stay behind."""

from contextvars import Context
from functools import partial
from types import BuiltinMethodType
from typing import Any

from tracetui.tracers.capture.patching import hide_frame, patch, report
from tracetui.tracers.recorder import context

# Their threads serve the whole process, whichever step happened to start them.
_SERVICES = (
    *("concurrent.futures", "anyio", "langsmith", "langfuse", "opentelemetry", "agents.tracing"),
    *("sentry_sdk", "ddtrace", "posthog", "mlflow"),
)


def hook(module: Any) -> None:
    if hasattr(module, "Thread"):
        patch(module.Thread, "start", _start)
    else:
        patch(module.ThreadPoolExecutor, "submit", _submit)


def _start(start: Any) -> Any:
    def wrapper(thread: Any) -> Any:
        if not _is_service(thread) and (places := _places()):
            _follow(thread, places)
        return start(thread)

    return wrapper


def _follow(thread: Any, places: list[context.Place]) -> None:
    """Shadow the thread's `run` until it is called, so that nothing is left on the object."""
    attributes, run = vars(thread), thread.run
    own = {"run": attributes["run"]} if "run" in attributes else {}

    def run_in_the_step() -> None:
        del attributes["run"]
        attributes.update(own)
        try:
            _run_at(places, run)
        except BaseException as error:
            hide_frame(error)
            raise

    attributes["run"] = run_in_the_step


def _submit(submit: Any) -> Any:
    def wrapper(pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not _has_a_context(function) and (places := _places()):
            function = partial(_run_at, places, function)
        return submit(pool, function, *args, **kwargs)

    return wrapper


def _places() -> list[context.Place]:
    try:
        return context.places(captured=True, may_start_run=False)
    except Exception as fault:
        report("threading", fault)
        return []


def _is_service(thread: Any) -> bool:
    work = vars(thread).get("_target") or type(thread)
    return str(getattr(work, "__module__", "")).startswith(_SERVICES)


def _has_a_context(function: Any) -> bool:
    """LangGraph and `asyncio.to_thread` hand over a copy of the context, which has the run."""
    function = function.func if type(function) is partial else function
    return type(function) is BuiltinMethodType and type(function.__self__) is Context


def _run_at(places: list[context.Place], function: Any, /, *args: Any, **kwargs: Any) -> Any:
    spans = {tracer.recorder: parent for tracer, _, parent in places if parent}
    outer = context.scope.get(), context.followed.get()
    context.scope.set(context.Scope(spans, None))
    context.followed.set(places)
    try:
        return function(*args, **kwargs)
    except BaseException as error:
        hide_frame(error)
        raise
    finally:
        context.scope.set(outer[0])
        context.followed.set(outer[1])
