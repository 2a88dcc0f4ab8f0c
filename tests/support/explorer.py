"""Driving the explorer in-process: press keys, and read the text on its screen."""

import asyncio
import contextlib
import time

from textual import events
from textual.keys import _character_to_key

from tracetui.spans.log import Log
from tracetui.tui.app import Explorer

WIDE, SMALL = (160, 48), (80, 24)


class Viewer:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def lines(self, pane):
        """Of `runs`, `spans`, `detail`, `replay_bar` or `footer`, with the blank ones left out."""
        widget = getattr(self.app.explorer, pane)
        strips = widget.render_lines(widget.region.size.region)
        return [line for strip in strips if (line := strip.text.rstrip(" ▐")).strip("│▐ ")]

    def pane(self, pane):
        return "\n".join(self.lines(pane))

    def selected(self, pane):
        """The line or two that have the cursor."""
        return "\n".join(line for line in self.lines(pane) if line.lstrip("│")[0] in "▌▏")

    def send(self, *keys):
        """All at once, as when they are typed ahead."""
        for key in keys:
            single = len(key) == 1
            event = events.Key(_character_to_key(key) if single else key, key if single else None)
            self.app.post_message(event)

    async def press(self, *keys):
        for key in keys:
            self.send(key)
            await self.settle()

    async def ask(self, key, text):
        """Open a prompt, type into it and press enter."""
        self.send(key, *text, "enter")
        await self.settle()

    async def settle(self):
        """Wait until nothing more is about to show."""
        await self.pilot._wait_for_screen()
        await self.until(self._is_idle)
        if self.app.explorer.outdated:
            self.app.explorer.sync()
        for _ in range(2):  # a layout, and then what it resized
            await self.pilot._wait_for_screen()
            self.app.screen._on_timer_update()

    async def until(self, wanted, seconds=15):
        """Wait for some text to be on screen, or for a function to return true."""
        deadline = time.monotonic() + seconds
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert time.monotonic() < deadline, f"waited for {wanted!r}:\n{self.text}"
            await asyncio.sleep(0.003)

    def _is_idle(self):
        session = self.app.session
        more = session.work()
        failures = [job.failure for job in session.jobs.values() if job.failure]
        if failures:
            raise failures[0]
        if self.app.explorer.outdated:
            self.app.explorer.sync()
        playing = session.replay is not None and session.replay.playing
        return not (more or session.pending_action or (session.waiting and not playing))


@contextlib.asynccontextmanager
async def explorer(*paths, size=WIDE, replay=None):
    """The app on `paths`, settled. `replay` is what `--run` takes."""
    with Log(paths, follow=replay is None) as log:
        if replay is not None:
            log.read_all()
        app = Explorer(log, replay=replay and log.find(replay))
        async with app.run_test(size=size) as pilot:
            viewer = Viewer(app, pilot)
            await viewer.settle()
            yield viewer
