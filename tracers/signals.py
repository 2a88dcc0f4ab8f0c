"""Tells the program's exceptions from the tracer's own.

A signal handler runs inside whatever code it interrupts, and task queues end a job by raising from
one. The tracer swallows its own faults, but such an exception belongs to the program.
"""

import functools
import inspect
import signal
import traceback
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any


def reraise_if_from_signal(error: BaseException) -> None:
    """Call it first in each `except` of the tracer, also of `OSError`: `TimeoutError` is one."""
    if is_from_signal(error):
        raise error


def is_from_signal(error: BaseException) -> bool:
    """Whether `error` has come out of a signal handler on its way to where it was caught."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if len(frames) < 2:
        return False
    handlers = {_code_of(signal.getsignal(number)) for number in _SIGNALS}
    return any(
        frame.f_code in handlers or _was_given(frame, caller) for caller, frame in pairwise(frames)
    )


def _was_given(frame: FrameType, caller: FrameType) -> bool:
    """A handler may have removed itself. Its arguments still tell: a number, then its caller."""
    given = inspect.getargvalues(frame)
    names = frame.f_locals
    values = [names.get(name) for name in given.args]
    if given.varargs and type(more := names.get(given.varargs)) is tuple:
        values += more
    return any(type(number) is int and value is caller for number, value in pairwise(values))


def _code_of(handler: Any) -> CodeType | None:
    while isinstance(handler, functools.partial):
        handler = handler.func
    return getattr(handler, "__code__", None)


_SIGNALS = signal.valid_signals()
