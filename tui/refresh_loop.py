"""The loop that gives the session time to work between keys, and sleeps when it has no need."""

import asyncio
import contextlib
import time

from tracetui.tui.screens.explorer_base import Panes
from tracetui.tui.state.file_watcher import FileWatcher
from tracetui.tui.state.workers import time_to_wait

_BREATH = 0.001  # between two slices of work
_GLANCE = 0.005  # between two looks at a thread's work, when it has just begun
_FRAME = 0.04  # between two redraws that no key asked for
_TICK = 0.1  # between two redraws of a duration that grows
_NAP = 1.0
_QUIET = 15.0  # of silence, after which a duration grows by whole seconds


class RefreshLoop:
    def __init__(self, panes: Panes) -> None:
        self._panes, self._session = panes, panes.session
        self._news = asyncio.Event()

    def wake(self) -> None:
        self._news.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        watch = FileWatcher(self._session.log, lambda: loop.call_soon_threadsafe(self.wake))
        try:
            await self._work()
        finally:
            watch.stop()

    async def _work(self) -> None:
        session, panes = self._session, self._panes
        drawn = heard = 0.0
        while True:
            while wait := time_to_wait():
                await asyncio.sleep(wait)
            if self._news.is_set():
                heard = time.monotonic()
                self._news.clear()
            more = session.work()
            now = time.monotonic()
            tick = _TICK if more or session.waiting or now < heard + _QUIET else _NAP
            changed, moving = panes.outdated, more or session.moving
            if now >= drawn + (_FRAME if changed and not more else tick) and (changed or moving):
                panes.sync()
                drawn, changed = now, False
            if more:
                await asyncio.sleep(_BREATH)
                continue
            with contextlib.suppress(TimeoutError):
                glance = min(_FRAME, _GLANCE + (now - heard) / 10)
                rest = glance if changed or session.waiting else tick if moving else _NAP
                async with asyncio.timeout(rest):
                    await self._news.wait()
