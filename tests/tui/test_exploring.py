"""Moving about in saved runs, by keyboard and by mouse."""

from pathlib import Path

import pytest
from support.explorer import SMALL, WIDE, explorer
from support.logs import span, write


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_drilling_down_to_a_tools_input_and_an_errors_traceback(demo, size):
    async with explorer(demo, size=size) as view:
        assert "What time is it in Paris?" in view.selected("runs")
        await view.press("j", "enter", *"jjjjj", "enter")
        assert "get_current_time · tool · ok" in view.pane("detail")
        assert "Europe/Paris" in view.pane("detail")

        await view.press("escape", "escape", *"jjj")
        assert "Olympus Mons" in view.selected("runs")
        await view.press("e", "enter")
        assert "tool · error" in view.pane("detail")
        assert "frames in langchain_core" in view.pane("detail")


async def test_a_row_says_what_its_step_did(demo):
    async with explorer(demo) as view:
        assert "agent → tools  wrote messages, request" in view.pane("spans")
        assert "agent ×2 → END" in view.pane("spans")
        assert "324 tok" in view.selected("spans")
        assert "~$" in view.selected("spans")
        assert "324 tok ~$" in view.lines("runs")[2]
        await view.press("j")
        assert "get_current_time  Europe/Paris" in view.pane("spans")
        await view.press(*"jjjj")
        assert "city  subgraph" in view.pane("spans")
        assert "research_city ×" not in view.pane("spans")


async def test_helpers_are_hidden_until_asked_for(demo):
    async with explorer(demo) as view:
        assert "2 hidden" in view.pane("spans")
        rows = view.app.explorer.spans.line_count()
        await view.press("enter", "H")
        assert "hidden" not in view.pane("spans")
        assert view.app.explorer.spans.line_count() == rows + 2


async def test_folding(path):
    write(
        path,
        span("top", took=9),
        span("mid", "top"),
        span("leaf", "mid"),
        span("last", "top", at=5),
    )

    def names():
        return [name for name in ("top", "mid", "leaf", "last") if name in view.pane("spans")]

    async with explorer(path) as view:
        await view.press("enter", "j", "space")
        assert names() == ["top", "mid", "last"]
        await view.press("l", "l")
        assert "leaf" in view.selected("spans")
        await view.press("h")
        assert "▾ mid" in view.selected("spans")
        await view.press("[", "[")
        assert names() == ["top"]
        assert "▸ top" in view.selected("spans")
        await view.press("]")
        assert names() == ["top", "mid", "last"]
        await view.press("]")
        assert names() == ["top", "mid", "leaf", "last"]


async def test_the_waterfall_zooms_and_pans(path):
    write(path, span("top", took=4000), span("early", "top"), span("late", "top", at=3000, took=10))

    def bar(name):
        [line] = [line for line in view.lines("spans") if f" {name} " in line]
        return line.rpartition("│")[2].strip("◆ ")

    async with explorer(path) as view:
        assert "▏2s" in view.pane("spans")
        assert len(bar("early")) == len(bar("late")) == 1
        await view.press("enter", "G", "Z")
        assert (bar("early"), len(bar("late")) > 30) == ("‹", True)
        await view.press(*"aaaaa")
        assert bar("late") == "›"
        await view.press("Z", "Z")
        assert "▏2s" in view.pane("spans")
        await view.press("w", "w")
        assert "×4" in view.lines("spans")[0]
        await view.press("s", "s")
        assert "×" not in view.lines("spans")[0]


async def test_the_critical_path_is_marked_where_steps_ran_side_by_side(path):
    write(path, span("top", took=100), span("quick", "top", took=30), span("slow", "top", took=100))
    async with explorer(path) as view:
        marked = [line.split()[1:3] for line in view.lines("spans")[2:] if "◆" in line]
        assert [words[0] for words in marked] == ["top", "slow"]


async def test_any_pane_fills_the_screen(demo):
    async with explorer(demo) as view:
        await view.press("z")
        assert "Waterfall" not in view.text
        await view.press("tab")
        assert "Waterfall" in view.text and "Runs" not in view.text
        await view.press(*"<<<")
        assert "Waterfall" in view.text and "Spans" not in view.text
        await view.press("escape")
        assert "Runs" in view.text and "Input" in view.text


async def test_the_mouse_selects_folds_and_scrolls(path):
    write(
        path,
        span("old", trace="a"),
        span("top", at=5),
        *(span(f"s{n}", "top", at=6 + n) for n in range(99)),
    )
    async with explorer(path) as view:
        tree = view.app.explorer.spans
        await view.pilot.click(tree, offset=(20, 5))
        await view.settle()
        assert " s2 " in view.selected("spans") and "s2 · function" in view.pane("detail")
        await view.pilot.click(tree, offset=(tree.size.width - 1, tree.size.height - 1))
        await view.settle()
        assert " s98 " in view.pane("spans")
        await view.press("g")
        await view.pilot.click(tree, offset=(2, 2))
        await view.settle()
        assert "▸ top" in view.selected("spans")
        await view.pilot.click(view.app.explorer.runs, offset=(5, 3))
        await view.settle()
        assert "old · function" in view.pane("detail")


async def test_help_and_palette_list_every_action(demo):
    async with explorer(demo) as view:
        actions = [action for section in view.app.sections().values() for action in section]
        await view.press("?")
        assert len(actions) > 60
        assert [action.help for action in actions if action.help not in view.text] == []
        await view.press("escape", ":", *"framework help")
        await view.until("Spans and waterfall: H")
        await view.press("enter")
        await view.until("Framework helpers are shown")


async def test_keys_that_are_typed_ahead_reach_the_pane_that_they_were_meant_for(demo):
    async with explorer(demo) as view:
        view.send("j", "enter", "j", "j", "f", *"kind:tool", "enter")
        await view.settle()
        assert "Spans kind:tool" in view.pane("spans")
        assert "paris_fixed" in view.pane("spans")


async def test_two_marked_runs_are_compared(demo):
    async with explorer(demo) as view:
        await view.press("m")
        assert "◆" in view.selected("runs")
        await view.press("j", "m")
        await view.until(lambda: view.app.screen is not view.app.explorer)
        await view.until("Europe/Paris")


async def test_the_theme_switches(demo):
    def ground():
        return next(iter(view.app.screen._compositor.render_strips()[5])).style.bgcolor.triplet

    async with explorer(demo) as view:
        assert max(ground()) < 64
        await view.press("T")
        await view.until(lambda: min(ground()) > 200)


async def test_the_manual_has_every_key(path):
    manual = (Path(__file__).parents[2] / "docs/explorer.md").read_text("utf-8")
    async with explorer(path) as view:
        sections = view.app.sections()
    del sections["Detail"]
    keys = {key for actions in sections.values() for action in actions for key in action.keys}
    assert {key for key in keys if f"`{key}`" not in manual} == {"ctrl+c", "ctrl+q"}


async def test_a_tool_that_hung_until_its_process_died_has_no_time_of_zero(path):
    write(path, span("top", took=None), span("stock", "top", at=40, took=None, kind="tool"))
    async with explorer(path) as view:
        await view.press("enter", "j")
        assert "stock · tool · unfinished · ?" in view.pane("detail")
        assert "0µs" not in view.selected("spans") and "≥40ms" in view.pane("spans")
