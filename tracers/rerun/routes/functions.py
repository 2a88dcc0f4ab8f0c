"""`@traced` and `@traceable` functions, and the function tools of other frameworks."""

import functools
import gc
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

from tracetui.tracers.recorder import context
from tracetui.tracers.rerun.answers.answer import Answer, NoAnswer, Source
from tracetui.tracers.rerun.answers.outcomes import outcome, result_of
from tracetui.tracers.rerun.answers.replies import rebuild_value, with_repeats
from tracetui.tracers.rerun.calls import Pending
from tracetui.tracers.rerun.routes import wrappers
from tracetui.tracers.rerun.session import Session

Wrap = Callable[[Any, bool], Any]
_MARK = "__tracetui_answered__"


def stand_in(session: Session, pending: Pending, function: Any, wrap: Wrap | None) -> Any:
    """What to call in place of `function`."""
    wrapped = wrap or (lambda value, _: value)

    def value_of(source: Source) -> Any:
        return wrapped(_returned(source), source.span.status == "error")

    def give(value: Any) -> Answer:
        return Answer(wrapped(value, False))

    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        is_answered = session.decide(pending, _refuse_generator, give)
        return _yielding(function, pending.answer.value) if is_answered else function
    session.decide(pending, lambda source: outcome(source, value_of), give)
    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    call = wrappers.async_call if is_async else wrappers.call
    return lambda *args, **kwargs: call(session, pending, lambda: function(*args, **kwargs))


def _returned(source: Source) -> Any:
    if "document" not in source.notes:
        return result_of(source)
    document = with_repeats(source.notes["document"], source.output)
    return rebuild_value(document, source.notes.get("types"), source)


def _refuse_generator(source: Source) -> Answer:
    span = source.span
    what = f"{span.kind} {span.name} is a generator, which a log cannot hold"
    raise NoAnswer(f"{what}. Add --live {span.name}.")


def _yielding(function: Any, value: Any) -> Any:
    def generator(*_: Any, **__: Any) -> Any:
        yield value

    async def async_generator(*_: Any, **__: Any) -> Any:
        yield value

    return async_generator if inspect.isasyncgenfunction(function) else generator


def reach_traceable(function: Any) -> None:
    """Have LangSmith's wrappers of `function` ask the rerun before they call it.

    They were made before the rerun began, and call what their closure holds, so that is replaced.
    """
    if getattr(function, _MARK, False):
        return
    asking = _asking(function)
    for each in gc.get_objects():
        if type(each) is FunctionType and each.__dict__.get("__langsmith_traceable__"):
            for cell in each.__closure__ or ():
                if any(held is function for held in gc.get_referents(cell)):
                    cell.cell_contents = asking


def _asking(function: Any) -> Any:
    def target() -> Any:
        scope, answerer = context.scope.get(), context.answerer
        return answerer.stand_in(scope.spans, function, None) if scope and answerer else function

    def plain(*args: Any, **kwargs: Any) -> Any:
        return target()(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await target()(*args, **kwargs)

    asking = functools.wraps(function)(
        coroutine if inspect.iscoroutinefunction(function) else plain
    )
    setattr(asking, _MARK, True)
    return asking
