"""`@traced`: a span for each call of a plain function."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, overload

from tracetui.spans.model.span import Kind
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.call import Call, check_kind
from tracetui.tracers.recorder.generator_output import GeneratorOutput
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.source_code import code_of, source_of

_CONFIG_KEYS = {
    "tags",
    "metadata",
    "callbacks",
    "run_name",
    "max_concurrency",
    "recursion_limit",
    "run_id",
}

F = TypeVar("F", bound=Callable[..., Any])


@overload
def traced(function: F, /) -> F: ...
@overload
def traced(*, name: str | None = None, kind: Kind = "function") -> Callable[[F], F]: ...
def traced(function: Any = None, /, *, name: str | None = None, kind: Kind = "function") -> Any:
    """Record each call of a function, coroutine or generator, under whatever span is running.

    With no tracer active it just calls the function. On a node, router or tool it adds no second
    span. A generator's span lasts from its first item to its last, and its output is the items.
    """
    check_kind(kind)
    if function is None:
        return functools.partial(traced, name=name, kind=kind)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(traced(name=name, kind=kind)(function.__func__))
    if not callable(function):
        raise TypeError(f"traced takes a function; for a name, write @traced(name={function!r})")
    target = _Target(function, name, kind)
    if inspect.isasyncgenfunction(function):
        wrap = _async_generator
    elif inspect.isgeneratorfunction(function):
        wrap = _generator
    elif any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
        wrap = _coroutine
    else:
        wrap = _function
    return functools.wraps(function)(wrap(function, target))


class _Target:
    """A decorated function."""

    def __init__(self, function: Any, name: str | None, kind: str) -> None:
        self.own_name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.name, self.kind, self.code = name or self.own_name, kind, code_of(function)
        self._fields = {"source": source_of(self.code)} if self.code else {}
        try:
            self.signature = inspect.signature(function)
        except (TypeError, ValueError):
            self.signature = inspect.signature(lambda *args, **kwargs: None)

    def begin(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        def payloads() -> Fields:
            return {"input": self._arguments(args, kwargs)}

        places = [each for each in context.places() if not self._claim(each.parent)]
        return Call(places, self.name, self.kind, self._fields, payloads)

    def _claim(self, span: OpenSpan | None) -> bool:
        """Whether `span` is a framework's own for this very call."""
        if span is None or not span.is_claimable:
            return False
        is_mine = span.code is self.code if span.code else span.name == self.own_name
        span.is_claimable = not is_mine
        return is_mine

    def _arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            given = self.signature.bind(*args, **kwargs).arguments
        except TypeError:
            return {"args": args, **kwargs}
        arguments = {}
        for name, value in given.items():
            if self.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                arguments.update(value)
            elif name not in ("self", "cls") and not _is_plumbing(value):
                arguments[name] = value
        return arguments


def _is_plumbing(value: Any) -> bool:
    """A config or a runtime, which hold the whole machinery of a graph."""
    if type(value) is dict:
        return "configurable" in value or ("callbacks" in value and value.keys() <= _CONFIG_KEYS)
    return type(value).__name__ in ("Runtime", "ToolRuntime")


def _returned(call: Call, result: Any) -> Any:
    call.end(lambda _: {"output": result})
    return result


def _function(function: Any, target: _Target) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = target.begin(args, kwargs)
        if not call:
            return function(*args, **kwargs)
        with call:
            result = function(*args, **kwargs)
        return _returned(call, result)

    return wrapper


def _coroutine(function: Any, target: _Target) -> Any:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = target.begin(args, kwargs)
        if not call:
            return await function(*args, **kwargs)
        with call:
            result = await function(*args, **kwargs)
        return _returned(call, result)

    return wrapper


def _generator(function: Any, target: _Target) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        call = target.begin(args, kwargs)
        if not call:
            return (yield from function(*args, **kwargs))
        with call:
            inner = function(*args, **kwargs)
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


def _async_generator(function: Any, target: _Target) -> Any:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        call = target.begin(args, kwargs)
        with call:
            inner = function(*args, **kwargs)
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
