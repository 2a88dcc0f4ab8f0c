"""LangSmith's `@traceable` and `trace`, whether or not LangSmith itself is tracing."""

import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tracetui.tracers.capture.patching import guard, patch
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.call import Call
from tracetui.tracers.recorder.functions import TracedFunction
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.signals import reraise_if_from_signal

_KINDS = {"llm": "model", "tool": "tool", "retriever": "retriever", "embedding": "embedding"}
_CALL = "tracetui_call"
_contexts: weakref.WeakValueDictionary[int, Call] = weakref.WeakValueDictionary()
_next_block = threading.local()


def hook(module: Any) -> None:
    # Not `traceable` itself, which has usually run before a tracer is made.
    patch(module, "_setup_run", _setup_run)
    patch(module, "_container_end", _container_end)
    patch(module, "get_tracing_context", _get_tracing_context)
    patch(module, "tracing_context", _tracing_context)
    patch(module.trace, "__enter__", _enter)
    patch(module.trace, "__exit__", _exit)
    patch(module.trace, "__aenter__", _async_enter)
    patch(module.trace, "__aexit__", _async_exit)


def _setup_run(setup: Any) -> Any:
    def wrapper(function: Any, container_input: Any, *args: Any, **given: Any) -> Any:
        container = setup(function, container_input, *args, **given)
        with guard("langsmith"):
            if not _is_anothers(container_input) and (places := context.places(captured=True)):
                container[_CALL] = call = _begin(places, function, container_input, given)
                container["context"].run(call.__enter__)  # the function runs in that context
                _contexts[id(container["context"])] = call
                if container_input.get("process_inputs"):
                    call.hidden = "a result for arguments that `process_inputs` hides"
                if context.answerer and any(span.is_answerable for span in call.spans.values()):
                    context.answerer.reach(function)
        return container

    return wrapper


def _get_tracing_context(get: Any) -> Any:
    """On newer Pythons a coroutine runs not in its context, but in a block made from this."""

    def wrapper(context: Any = None) -> Any:
        if context is not None:
            _next_block.call = _contexts.get(id(context))
        return get(context)

    return wrapper


def _tracing_context(block: Any) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = vars(_next_block).pop("call", None)
        return block(*args, **kwargs) if call is None else _both(block(*args, **kwargs), call)

    return wrapper


@contextmanager
def _both(block: Any, call: Call) -> Iterator[None]:
    call.__enter__()
    try:
        with block:
            yield
    finally:
        call.__exit__(None, None, None)


def _is_anothers(settings: Fields) -> bool:
    """`wrap_openai` and its like repeat a captured call, and `create_agent` wraps middleware."""
    processor = getattr(settings.get("process_inputs"), "__module__", None) or ""
    is_off = settings.get("enabled") is False
    return (
        is_off or bool(settings.get("invocation_params_fn")) or processor.startswith("langchain.")
    )


def _begin(places: list[context.Place], function: Any, settings: Fields, given: Fields) -> Call:
    extra = given.get("langsmith_extra") or {}
    name = extra.get("name") or settings.get("name")
    target = TracedFunction(function, name, _KINDS.get(settings["run_type"], "function"))

    def arguments() -> Any:
        named = target.arguments(given["args"], given["kwargs"])
        return _processed(named, settings.get("process_inputs"))

    return target.begin_at(places, arguments, _labels(settings, extra))


def _processed(arguments: Fields, process: Any) -> Any:
    try:
        return process(arguments) if process else arguments
    except Exception as error:
        reraise_if_from_signal(error)
        return f"[process_inputs raised {type(error).__name__}]"


def _labels(*sources: Fields) -> Fields:
    labels = {key: value for each in sources for key, value in (each.get("metadata") or {}).items()}
    tags = [tag for each in sources for tag in each.get("tags") or ()]
    return labels | {"tags": tags} if tags else labels


def _container_end(end: Any) -> Any:
    def wrapper(container: Any, outputs: Any = None, error: Any = None) -> Any:
        with guard("langsmith"):
            if call := container.pop(_CALL, None):  # `process_outputs` has been applied
                if sys._getframe(1).f_locals.get("outputs_processor"):
                    call.hidden = "a result that `process_outputs` hides"
                call.returned(outputs) if error is None else call.fail(error)
        return end(container, outputs=outputs, error=error)

    return wrapper


def _enter_block(block: Any) -> None:
    with guard("langsmith"):
        kind, inputs = _KINDS.get(block.run_type, "function"), block.inputs
        payloads = {"input": inputs} if inputs else {}
        places = context.places(captured=True)
        call = Call(places, str(block.name), kind, {}, lambda: payloads, _labels(vars(block)))
        call.__enter__()
        setattr(block, _CALL, call)


def _exit_block(block: Any, exception: tuple[Any, ...]) -> None:
    with guard("langsmith"):
        if (call := vars(block).pop(_CALL, None)) is not None:
            call.__exit__(*exception)
            call.returned(block.new_run.outputs or None)


def _enter(enter: Any) -> Any:
    def wrapper(block: Any) -> Any:
        run = enter(block)
        _enter_block(block)
        return run

    return wrapper


def _exit(leave: Any) -> Any:
    def wrapper(block: Any, *exception: Any) -> Any:
        _exit_block(block, exception)
        return leave(block, *exception)

    return wrapper


def _async_enter(enter: Any) -> Any:
    async def wrapper(block: Any) -> Any:
        run = await enter(block)
        _enter_block(block)
        return run

    return wrapper


def _async_exit(leave: Any) -> Any:
    async def wrapper(block: Any, *exception: Any) -> Any:
        _exit_block(block, exception)
        return await leave(block, *exception)

    return wrapper
