"""Which attempt a request is, a run that waits for the next, and one that is tried again."""

import sys
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from itertools import product
from time import monotonic
from types import FrameType
from typing import Any

from tracetui.spans.genai.coerce import as_count
from tracetui.tracers.capture.http.failures import Failure
from tracetui.tracers.capture.http.model_call import ModelCall
from tracetui.tracers.capture.http.request import Request
from tracetui.tracers.recorder.context import Place
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.watcher import watch

_LONGEST_WAIT = 130.0  # seconds; more than an SDK waits at a server's request


class FailedAttempt:
    """The last in this thread or task. The same request from the same step is its retry."""

    def __init__(self, request: Request, places: list[Place], number: int) -> None:
        self.number = number
        self._key = _key(request, places)
        self._waiting: tuple[ModelCall, weakref.finalize[[], FailedAttempt]] | None = None
        self._deadline = monotonic() + _LONGEST_WAIT
        _latest.set(self)

    def keep_open(self, call: ModelCall, end: Callable[[], None]) -> None:
        """Leave a call to the next attempt, and `end` it if none comes."""
        give_up = weakref.finalize(self, end)
        self._waiting = call, give_up
        watch(self)
        if task := _running_task():  # which may be cancelled while it waits
            task.add_done_callback(lambda _: give_up())

    def flush(self, patience: float = 0.0) -> None:
        if self._waiting and monotonic() > self._deadline:
            self._waiting[1]()

    def take_call(self) -> ModelCall | None:
        waiting, self._waiting = self._waiting, None
        return waiting[0] if waiting and waiting[1].detach() else None


_latest: ContextVar[FailedAttempt | None] = ContextVar("tracetui_failed_attempt", default=None)


def attempt_of(request: Request, places: list[Place]) -> tuple[int, ModelCall | None]:
    """Its number, and the call that was kept open for it, if any."""
    before = _latest.get()
    if before and before._key == _key(request, places):
        _latest.set(None)
        call = before.take_call()
        if call is not None or any(place.parent for place in places):
            return before.number + 1, call
    return (as_count(request.headers.get("x-stainless-retry-count", 0)) or 0) + 1, None


failed_runs: dict[int, tuple[float, list[OpenSpan]]] = {}
"""By the fingerprint of their request: until when it would be their retry, and their roots."""


def note_failed_runs(request: Request, failure: Failure, roots: list[OpenSpan]) -> None:
    """The program's own loop, such as tenacity's, shows only when it sends the request again."""
    if roots and failure.is_transient:
        failed_runs[request.fingerprint] = monotonic() + _LONGEST_WAIT, roots


def mark_as_retried(request: Request, roots: list[OpenSpan]) -> None:
    """Tell the runs that have just failed with this request which of `roots` tries it again."""
    for fingerprint, (deadline, _) in failed_runs.copy().items():
        if deadline < monotonic():
            failed_runs.pop(fingerprint, None)
    for failed, retry in product(failed_runs.pop(request.fingerprint, (0, []))[1], roots):
        if not failed.is_open and failed.run.log is retry.run.log:
            failed.run.update(failed.id, {"meta": {"retried_in": retry.run.trace}}, {})


def sdk_will_retry() -> bool | None:
    """Whether the SDK that is calling has attempts left; None if its loop does not tell."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if "remaining_retries" in frame.f_code.co_varnames:
            return bool(as_count(frame.f_locals.get("remaining_retries")))
        frame = frame.f_back
    return None


def _running_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    return asyncio and asyncio._get_running_loop() and asyncio.current_task()


def _key(request: Request, places: list[Place]) -> tuple[int | str | None, ...]:
    return request.fingerprint, *(place.parent.id if place.parent else None for place in places)
