"""The loop that reads the log and redraws between keys, and sleeps while nothing changes."""

import asyncio
import contextlib
import math
import time

from tracetui.tui.screens.explorer_base import ExplorerBase
from tracetui.tui.state.file_watcher import FileWatcher
from tracetui.tui.state.jobs import time_to_wait

# In seconds.
_BETWEEN_SLICES = 0.001
_JOB_POLL = 0.005  # between checks on a job that has just begun
_FRAME = 0.04  # between redraws that no key asked for
_TICK = 0.1  # between redraws of a growing duration
_IDLE = 1.0
_QUIET = 15.0  # without news, after which a duration grows by whole seconds


class RefreshLoop:
    def __init__(self, screen: ExplorerBase) -> None:
        self._screen, self._session = screen, screen.session
        self._news = asyncio.Event()
        self._drawn_at = self._woken_at = 0.0

    def wake(self) -> None:
        self._woken_at = time.perf_counter()
        self._news.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        watcher = FileWatcher(self._session.log, lambda: loop.call_soon_threadsafe(self.wake))
        with contextlib.closing(watcher):
            while True:
                while wait := time_to_wait():
                    await asyncio.sleep(wait)
                self._news.clear()
                more = self._screen.work()
                self._draw_if_due(more)
                await (asyncio.sleep(_BETWEEN_SLICES) if more else self._sleep())

    def _draw_if_due(self, more: bool) -> None:
        if more:
            interval = _TICK
        elif self._screen.outdated:
            interval = _FRAME
        else:
            interval = self._tick() if self._session.moving else math.inf
        if (now := time.perf_counter()) >= self._drawn_at + interval:
            self._screen.sync()
            self._drawn_at = now

    def _tick(self) -> float:
        lively = self._session.waiting or time.perf_counter() < self._woken_at + _QUIET
        return _TICK if lively else _IDLE

    async def _sleep(self) -> None:
        if self._screen.outdated or self._screen.waiting:
            seconds = min(_FRAME, _JOB_POLL + (time.perf_counter() - self._woken_at) / 10)
        else:
            seconds = self._tick() if self._session.moving else _IDLE
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._news.wait()
