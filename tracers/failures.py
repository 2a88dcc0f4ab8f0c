"""What an exception means for the span that it leaves: not all of them are errors."""

import os
import traceback

from langgraph.errors import GraphBubbleUp, GraphInterrupt

from tracetui.tracers.events import Fields, Options

_OURS = os.path.dirname(__file__) + os.sep


def status_of(error: BaseException) -> str:
    if isinstance(error, GraphBubbleUp):
        return "interrupted"
    if isinstance(error, SystemExit):
        return "error" if error.code else "cancelled"
    return "error" if isinstance(error, Exception) else "cancelled"


def question_of(error: BaseException) -> Fields:
    """The `interrupt` payload: the value that was asked with, or a list if there are several."""
    if not (isinstance(error, GraphInterrupt) and error.args and error.args[0]):
        return {}
    values = [interrupt.value for interrupt in error.args[0]]
    return {"interrupt": values[0] if len(values) == 1 else values}


def summary(error: BaseException, options: Options) -> str:
    """`ValueError: boom`, unmasked. A message is content; a type is not."""
    name = type(error).__name__
    try:
        message = str(error) if options.content else ""
    except Exception:
        message = "<its message is unreadable>"
    return f"{name}: {message}" if message else name


def stack(error: BaseException, options: Options) -> str:
    """The formatted traceback, unmasked."""
    report = traceback.TracebackException.from_exception(error, compact=True)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
    if options.content:
        return "".join(report.format())
    frames = "".join(report.stack.format())
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}\n"
