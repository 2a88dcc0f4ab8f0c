"""The detail pane alone in an app, and what it shows as text."""

import threading
from contextlib import asynccontextmanager

from support.logs import write
from textual.app import App

from tracetui.spans import load
from tracetui.tui.base.theme import DARK, themes
from tracetui.tui.detail.pane import DetailPane
from tracetui.tui.state.run_analysis import AnalysisKey, analyse


class Host(App):
    def __init__(self):
        super().__init__()
        self.detail = DetailPane()
        self.jumps = []
        self.said = []
        for theme in themes():
            self.register_theme(theme)
        self.theme = DARK

    def compose(self):
        yield self.detail

    def on_detail_pane_jump(self, message):
        self.jumps.append(message.span_id)

    def notify(self, message, **options):
        self.said.append(message)
        super().notify(message, **options)


def jobs_are_running():
    return any(thread.name == "job" for thread in threading.enumerate())


def lines_of(widget):
    """What is on the screen, without the frame's margin and scroll bar."""
    strips = widget.render_lines(widget.outer_size.region)
    return [strips[0].text, *[strip.text[1:-1].rstrip() for strip in strips[1:]]]


def run_of(path, *lines):
    return load(write(path, *lines))[-1]


def analysis_of(run):
    steps = analyse(run, AnalysisKey(0, run.status, None, False), 0.0)
    while True:
        try:
            next(steps)
        except StopIteration as finished:
            return finished.value


def named(run, name, number=0):
    """A span by its name or kind."""
    return [span for span in run.spans if name in (span.name, span.kind)][number]


class Reader:
    def __init__(self, pilot):
        self.pilot, self.app, self.detail = pilot, pilot.app, pilot.app.detail

    async def show(self, run, span):
        self.detail.show(run, run.by_id[span] if isinstance(span, str) else span)
        await self.settle()

    async def analyse(self):
        """Give the pane the findings, tokens and cost of the run that it shows."""
        analysis = analysis_of(self.detail.context.run)
        self.detail.set_analysis(analysis, analysis.usages)
        await self.settle()

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def settle(self):
        await self.pilot.pause(0)
        while self.detail.busy or jobs_are_running():
            self.detail.work()
            await self.pilot.pause(0.01)
        await self.pilot.pause(0)

    async def move_to(self, text):
        """Move down until the cursor's line holds `text`."""
        self.detail.action_first()
        for _ in range(200):
            await self.settle()
            if text in self.cursor_line:
                return
            self.detail.action_move(1)
        raise AssertionError(f"no line holds {text!r}:\n{self.text}")

    @property
    def lines(self):
        return lines_of(self.detail)

    @property
    def text(self):
        return "\n".join(self.lines).rstrip()

    @property
    def words(self):
        """The text, with each stretch of space as one."""
        return " ".join(self.text.split())

    @property
    def hits(self):
        """The pieces of text that are marked as hits."""
        lines = self.detail.draw_lines(*self.detail.outer_size)
        return [text for line in lines for text, roles in line if text and "hit" in roles.split()]

    @property
    def cursor_line(self):
        strips = self.detail.render_lines(self.detail.outer_size.region)
        return next(strip.text for strip in strips if strip.text.startswith("▌"))


@asynccontextmanager
async def reading(run, span, size=(100, 30)):
    async with Host().run_test(size=size) as pilot:
        reader = Reader(pilot)
        await reader.show(run, span)
        yield reader
