"""An exception as a status and as text. The text is not masked yet."""

import os
import traceback

from tracetui.tracers.signals import reraise_if_from_signal

_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep


def status_of(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return "error" if error.code else "cancelled"
    return "error" if isinstance(error, Exception) else "cancelled"


def summary(error: BaseException, content: bool) -> str:
    """`ValueError: boom`. A message is content; a type is not."""
    name = type(error).__name__
    try:
        message = str(error) if content else ""
    except Exception as fault:
        reraise_if_from_signal(fault)
        message = "<its message is unreadable>"
    return f"{name}: {message}" if message else name


def without_our_frames(frames: traceback.StackSummary) -> traceback.StackSummary:
    return traceback.StackSummary(each for each in frames if not each.filename.startswith(_OURS))


def stack(error: BaseException, content: bool) -> str:
    """The formatted traceback, without the tracer's own frames."""
    report = traceback.TracebackException.from_exception(error, compact=True)
    report.stack = without_our_frames(report.stack)
    if content:
        return "".join(report.format())
    frames = "".join(report.stack.format())
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}\n"
