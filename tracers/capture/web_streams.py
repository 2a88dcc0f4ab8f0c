"""Ends the runs of a streamed response whose client has hung up.

Starlette, and so FastAPI, does not close such a response's generator. It lies suspended until the
garbage collector finds it, and its run would seem to hang.
"""

import asyncio
from typing import Any

from tracetui.tracers.capture.patching import guard, hide_frame, patch
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.span_recorder import on_run_start


def hook(responses: Any) -> None:
    patch(responses.StreamingResponse, "stream_response", _stream_response)


def _stream_response(stream: Any) -> Any:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        roots: list[OpenSpan] = []
        task = _current_task()

        def note(root: OpenSpan) -> None:
            if _current_task() in (task, None):  # a task of its own outlives the response
                roots[:] = [*(each for each in roots if each.is_open), root]

        outer = on_run_start.get()
        on_run_start.set(note)
        try:
            return await stream(*args, **kwargs)
        except BaseException as error:
            _cancel(roots)
            hide_frame(error)
            raise
        finally:
            on_run_start.set(outer)

    return wrapper


def _current_task() -> object:
    """None on the thread that takes the items of a plain generator."""
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None


def _cancel(roots: list[OpenSpan]) -> None:
    with guard("starlette"):
        for root in roots:
            if root.is_open:
                root.end({"status": "cancelled"}, {})
