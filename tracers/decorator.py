"""`@traced`: a span for each call of a plain function."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, get_args, overload

from langchain_core.runnables.config import CONFIG_KEYS

from tracetui.spans.model.span import Kind
from tracetui.tracers.langchain.configure_hooks import active_handlers
from tracetui.tracers.langchain.exceptions import fail
from tracetui.tracers.langchain.handler import Handler
from tracetui.tracers.langchain.private_api import code_of, source_of
from tracetui.tracers.recorder.generator_output import Yields
from tracetui.tracers.recorder.open_spans import (
    OpenSpan,
    Scope,
    SpanRecorder,
    key_of,
    scope,
    surrounding_callbacks,
)
from tracetui.tracers.recorder.options import Options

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
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}, not {kind!r}")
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
        try:
            self.signature = inspect.signature(function)
        except (TypeError, ValueError):
            self.signature = inspect.signature(lambda *args, **kwargs: None)

    def begin(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> "_Call | None":
        """Start a span in each log that is being written."""
        callbacks = surrounding_callbacks()
        given = getattr(callbacks, "handlers", callbacks) or ()
        logs: dict[SpanRecorder, Options] = {}
        for handler in (*given, *active_handlers()):
            if isinstance(handler, Handler):
                logs.setdefault(handler.recorder, handler.options)
        if not logs:
            return None
        within = key_of(getattr(callbacks, "parent_run_id", None))
        spans = {}
        for recorder, options in logs.items():
            with recorder.guard():
                parent = recorder.parent_for(within)
                if not (parent and self._claim(parent)):
                    fields = {"source": source_of(self.code)} if self.code else {}
                    payloads = {"input": self._arguments(args, kwargs)}
                    spans[recorder] = recorder.start(
                        parent, options, self.name, self.kind, {}, fields, payloads
                    )
        return _Call(Scope(spans, within)) if spans else None

    def _claim(self, span: OpenSpan) -> bool:
        """Whether `span` is LangChain's own for this very call."""
        if span.key is None or span.is_claimed:
            return False
        span.is_claimed = span.code is self.code if span.code else span.name == self.own_name
        return span.is_claimed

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
        return "configurable" in value or ("callbacks" in value and value.keys() <= {*CONFIG_KEYS})
    return type(value).__name__ in ("Runtime", "ToolRuntime")


class _Call:
    """One call's spans. Within `with`, new spans start under them, and an exception ends them."""

    def __init__(self, inner: Scope) -> None:
        self._inner = inner

    def __enter__(self) -> None:
        self._outer = scope.get()
        if self._inner.spans:
            scope.set(self._inner)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        scope.set(self._outer)
        if error is not None:
            for recorder, span in self._inner.spans.items():
                with recorder.guard():
                    fail(recorder, span, error)

    def returned(self, result: Any) -> Any:
        self._end(lambda _: result)
        return result

    def yielded(self, item: Any) -> None:
        for recorder, yields in self._yields.items():
            with recorder.guard():
                yields.add(item)

    def exhausted(self) -> None:
        self._end(lambda recorder: self._yields[recorder].output())

    @functools.cached_property
    def _yields(self) -> dict[SpanRecorder, Yields]:
        return {recorder: Yields(span.run) for recorder, span in self._inner.spans.items()}

    def _end(self, output: Callable[[SpanRecorder], Any]) -> None:
        for recorder, span in self._inner.spans.items():
            with recorder.guard():
                fields = {"status": "interrupted"} if span.is_paused else {}
                recorder.end(span, fields, {"output": output(recorder)})


def _function(function: Any, target: _Target) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = target.begin(args, kwargs)
        if call is None:
            return function(*args, **kwargs)
        with call:
            result = function(*args, **kwargs)
        return call.returned(result)

    return wrapper


def _coroutine(function: Any, target: _Target) -> Any:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = target.begin(args, kwargs)
        if call is None:
            return await function(*args, **kwargs)
        with call:
            result = await function(*args, **kwargs)
        return call.returned(result)

    return wrapper


def _generator(function: Any, target: _Target) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        call = target.begin(args, kwargs)
        if call is None:
            return (yield from function(*args, **kwargs))
        with call:
            inner = function(*args, **kwargs)
        resume, given = inner.send, None
        while True:
            with call:  # only while it runs: the consumer's own calls are not its children
                try:
                    item = resume(given)
                except StopIteration as stop:
                    call.exhausted()
                    return stop.value
            call.yielded(item)
            try:
                resume, given = inner.send, (yield item)
            except BaseException as error:
                resume, given = inner.throw, error

    return wrapper


def _async_generator(function: Any, target: _Target) -> Any:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        call = target.begin(args, kwargs) or _Call(Scope({}, None))
        with call:
            inner = function(*args, **kwargs)
        resume, given = inner.asend, None
        while True:
            with call:
                try:
                    item = await resume(given)
                except StopAsyncIteration:
                    call.exhausted()
                    return
            call.yielded(item)
            try:
                resume, given = inner.asend, (yield item)
            except BaseException as error:
                resume, given = inner.athrow, error

    return wrapper
