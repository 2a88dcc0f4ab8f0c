"""Where a running step is: the stack of its thread, or the chain of what its task awaits."""

import gc
import sys
import traceback
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from tracetui.tracers.recorder.errors import without_our_frames

Stack = list[FrameType]
"""The outermost frame first."""

_MOST_FRAMES = 60
_MOST_CANDIDATES = 8


def describe(code: CodeType | None, thread: int, task: Any) -> str:
    """The stack of a step that runs `code` and began in this thread and task, as a traceback."""
    texts = list(dict.fromkeys(_format(stack, code) for stack in _candidates(code, thread, task)))
    if len(texts) == 1:
        return f"Stack (most recent call last):\n{texts[0]}" if texts[0] else ""
    heading = "One of several steps that run this code, at most recent call last:\n"
    return "".join(heading + text for text in texts[:_MOST_CANDIDATES])


def _candidates(code: CodeType | None, thread: int, task: Any) -> list[Stack]:
    """A framework may run a step's body in another task or thread than it reported it from."""
    threads = {ident: _callers(frame) for ident, frame in sys._current_frames().items()}
    own = threads.get(thread, [])
    if task is not None:
        own = _awaited(task, own)
    if code is None or _runs(own, code):
        return [own]
    tasks = sys.modules["asyncio"].all_tasks(task.get_loop()) if task is not None else ()
    others = [*threads.values(), *(list(_frames(each.get_coro())) for each in tasks)]
    return [stack for stack in others if _runs(stack, code)] or [own]


def _runs(stack: Stack, code: CodeType) -> bool:
    return any(frame.f_code is code for frame in stack)


def _callers(frame: FrameType) -> Stack:
    return [caller for caller, _ in traceback.walk_stack(frame)][::-1]


def _awaited(task: Any, thread: Stack) -> Stack:
    """The frames of a task, and of each task that it waits for. `thread` is its loop's stack."""
    stack: Stack = []
    while hasattr(task, "get_coro") and len(stack) < 10_000:  # tasks may wait for each other
        frames = list(_frames(task.get_coro()))
        if frames and frames[0] in thread:  # it is running, and blocks the loop
            return stack + thread[thread.index(frames[0]) :]
        stack += frames
        task = getattr(task, "_fut_waiter", None)
        pending = [child for child in getattr(task, "_children", ()) if not child.done()]
        task = pending[0] if len(pending) == 1 else task  # the last that `gather` waits for
    return stack


def _frames(awaitable: Any) -> Iterator[FrameType]:
    """`Task.get_stack` gives only the outermost of these."""
    while awaitable is not None:
        if type(awaitable).__name__ in ("async_generator_asend", "async_generator_athrow"):
            awaitable = gc.get_referents(awaitable)[0]
        prefix = _PREFIXES.get(type(awaitable).__name__)
        if prefix is None or (frame := getattr(awaitable, f"{prefix}_frame")) is None:
            return
        yield frame
        awaitable = getattr(awaitable, "gi_yieldfrom" if prefix == "gi" else f"{prefix}_await")


_PREFIXES = {"coroutine": "cr", "async_generator": "ag", "generator": "gi"}


def _format(stack: Stack, code: CodeType | None) -> str:
    """From the step's own function on, where that is known."""
    first = next((at for at, frame in enumerate(stack) if frame.f_code is code), 0)
    shown = stack[first:]
    if len(shown) > _MOST_FRAMES and code is not None:
        shown = shown[: _MOST_FRAMES // 2] + shown[-_MOST_FRAMES // 2 :]
    summary = traceback.StackSummary.extract((f, f.f_lineno or 0) for f in shown[-_MOST_FRAMES:])
    return "".join(without_our_frames(summary).format())
