from contextlib import asynccontextmanager

import pytest
from support.logs import span, write
from support.reading import Host, jobs_are_running, lines_of

from tracetui.fixtures.demo import trace_demo
from tracetui.spans.log import Log
from tracetui.tui.screens.reports.diff import CompareScreen
from tracetui.tui.screens.reports.path import PathScreen
from tracetui.tui.screens.reports.stats import StatsScreen


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("reports") / "run.jsonl"
    trace_demo(path, "research", "paris_fixed", "paris_broken", pace=0)
    with Log([path]) as log:
        log.read_all()
        yield log


class Viewer:
    def __init__(self, pilot, screen):
        self.pilot, self.screen, self.left_for = pilot, screen, []

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause(0)
        while jobs_are_running():
            await self.pilot.pause(0.01)
        await self.pilot.pause(0)

    async def enter_on(self, text):
        index = next(n for n, line in enumerate(self.screen.pane.lines) if text in line.text)
        self.screen.pane.go_to(index)
        await self.press("enter")

    @property
    def text(self):
        return "\n".join(lines_of(self.screen.pane))


@asynccontextmanager
async def viewing(screen, size=(100, 40)):
    async with Host().run_test(size=size) as pilot:
        viewer = Viewer(pilot, screen)
        await pilot.app.push_screen(screen, viewer.left_for.append)
        await viewer.press()
        yield viewer


async def test_stats_turn_from_one_run_to_all_and_lead_to_a_span(log):
    research = log.traces()[0]
    async with viewing(StatsScreen(log.run, research, log.traces(), log.traces())) as viewer:
        assert "1 run ·" in viewer.text and "Wall clock" in viewer.text
        assert "against the rest" not in viewer.text
        await viewer.press("tab")
        assert "3 runs ·" in viewer.text and "Run durations" in viewer.text
        await viewer.press("tab")
        await viewer.enter_on("node web_search")
        [(trace, span_id)] = viewer.left_for
        assert log.run(trace).by_id[span_id].name == "web_search"


async def test_filtered_runs_are_compared_with_the_rest(path):
    for number in range(40):
        write(path, span("job", trace=f"t{number:02}", at=number, took=10 + 90 * (number >= 20)))
    with Log([path]) as log:
        log.read_all()
        every = log.traces()
        async with viewing(StatsScreen(log.run, every[-1], every[20:], every)) as viewer:
            await viewer.press("shift+tab")
            assert "20 runs before, 20 after" in viewer.text
            assert "+900%" in viewer.text and "higher" in viewer.text


async def test_the_comparison_of_the_paris_runs_leads_to_the_tools_input(log):
    _, fixed, broken = log.traces()
    async with viewing(CompareScreen(log.run, fixed, broken), size=(80, 24)) as viewer:
        assert "The runs part ways at" in viewer.text
        assert '- "Europe/Paris"' in viewer.text
        await viewer.enter_on("input.timezone")
        [(trace, span_id)] = viewer.left_for
        assert (trace, log.run(trace).by_id[span_id].name) == (broken, "get_current_time")


async def test_the_path_is_drawn_and_copied_as_mermaid(log):
    async with viewing(PathScreen(log.run, log.traces()[0], [])) as viewer:
        assert "START" in viewer.text and "×3" in viewer.text
        await viewer.press("tab", "tab", "tab")
        await viewer.press("y")
        assert viewer.pilot.app.clipboard.startswith("flowchart TD\n")
        await viewer.press("escape")
        assert viewer.left_for == [None]


async def test_a_run_that_has_gone_is_said_to_be(log):
    async with viewing(StatsScreen(log.run, "gone", [], [])) as viewer:
        assert "no longer in the log" in viewer.text
        await viewer.press("enter", "d", "G")
        assert viewer.left_for == []


async def test_names_stay_text(path):
    name = "[/INST]\x1b[2J[bold]"
    write(path, span("g", kind="graph"), span("n", "g", kind="node", name=name))
    with Log([path]) as log:
        log.read_all()
        for screen in (StatsScreen(log.run, "t", [], []), PathScreen(log.run, "t", [])):
            async with viewing(screen) as viewer:
                assert "[/INST]\\x1b[2J[bold]" in viewer.text


async def test_a_comparison_shows_every_hunk(path):
    old = [f"rule {n}" for n in range(60)]
    new = [f"{line} changed" if n % 10 == 5 else line for n, line in enumerate(old)]
    prompts = {"a": "\n".join(old), "b": "\n".join(new)}
    write(path, *(span("ask", trace=trace, input=text) for trace, text in prompts.items()))
    with Log([path]) as log:
        log.read_all()
        async with viewing(CompareScreen(log.run, "a", "b"), size=(100, 80)) as viewer:
            assert [n for n in range(60) if f"rule {n} changed" in viewer.text] == [
                *range(5, 60, 10)
            ]
