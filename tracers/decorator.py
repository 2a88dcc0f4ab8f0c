"""`@traced`: a span for each call of a plain function."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, overload

from tracetui.spans.model.span import Kind
from tracetui.tracers.recorder.call import check_kind
from tracetui.tracers.recorder.functions import TracedFunction
from tracetui.tracers.recorder.generator_output import GeneratorOutput

F = TypeVar("F", bound=Callable[..., Any])


@overload
def traced(function: F, /) -> F: ...
@overload
def traced(*, name: str | None = None, kind: Kind = "function") -> Callable[[F], F]: ...
def traced(function: Any = None, /, *, name: str | None = None, kind: Kind = "function") -> Any:
    """Record each call of a function, coroutine or generator, under whatever span is running.

    With no tracer active it just calls the function. On a node, router or tool it adds no second
    span. A generator's span lasts from its first item to its last, and its output is the items.
    A rerun answers a function of the kind `tool`, `model`, `retriever` or `embedding` from its log.
    """
    check_kind(kind)
    if function is None:
        return functools.partial(traced, name=name, kind=kind)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(traced(name=name, kind=kind)(function.__func__))
    if not callable(function):
        raise TypeError(f"traced takes a function; for a name, write @traced(name={function!r})")
    target = TracedFunction(function, name, kind)
    if inspect.isasyncgenfunction(function):
        wrap = _async_generator
    elif inspect.isgeneratorfunction(function):
        wrap = _generator
    elif any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
        wrap = _coroutine
    else:
        wrap = _function
    return functools.wraps(function)(wrap(function, target))


def _function(function: Any, target: TracedFunction) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = target.begin(args, kwargs)
        if not call:
            return function(*args, **kwargs)
        with call:
            result = call.target(function)(*args, **kwargs)
        return call.returned(result)

    return wrapper


def _coroutine(function: Any, target: TracedFunction) -> Any:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = target.begin(args, kwargs)
        if not call:
            return await function(*args, **kwargs)
        with call:
            result = await call.target(function)(*args, **kwargs)
        return call.returned(result)

    return wrapper


def _generator(function: Any, target: TracedFunction) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        call = target.begin(args, kwargs)
        if not call:
            return (yield from function(*args, **kwargs))
        with call:
            inner = call.target(function)(*args, **kwargs)
        items = GeneratorOutput(call)
        resume, given = inner.send, None
        while True:
            with call:  # only while it runs: the consumer's own calls are not its children
                try:
                    item = resume(given)
                except StopIteration as stop:
                    items.end()
                    return stop.value
            items.add(item)
            try:
                resume, given = inner.send, (yield item)
            except BaseException as error:
                resume, given = inner.throw, error

    return wrapper


def _async_generator(function: Any, target: TracedFunction) -> Any:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        call = target.begin(args, kwargs)
        with call:
            inner = call.target(function)(*args, **kwargs)
        items = GeneratorOutput(call)
        resume, given = inner.asend, None
        while True:
            with call:
                try:
                    item = await resume(given)
                except StopAsyncIteration:
                    items.end()
                    return
            items.add(item)
            try:
                resume, given = inner.asend, (yield item)
            except BaseException as error:
                resume, given = inner.athrow, error

    return wrapper
