"""Search, filters, order, and going from problem to problem."""

import itertools
import re
import time
from types import SimpleNamespace

from support.explorer import explorer
from support.logs import span, write

from tracetui.spans.log import Log
from tracetui.tui.state.jobs import Job
from tracetui.tui.state.session import Session


def model(name, parent, tokens, **fields):
    usage = {"input": tokens, "output": 0}
    return span(name, parent, kind="model", model="gpt-4o", usage=usage, **fields)


def three_runs(path):
    return write(
        path,
        span("alpha", trace="a", took=30, meta={"thread_id": "chat"}),
        model("ask", "alpha", 900, trace="a", output="the Straße is closed"),
        span("beta", trace="b", at=100, took=50),
        model("ask", "beta", 20, trace="b", at=100),
        span("fetch", "beta", trace="b", at=110, kind="tool", error="Timeout: late"),
        span("gamma", trace="c", at=200, took=10, meta={"thread_id": "chat"}),
        span("outer", "gamma", trace="c", at=200),
        span("inner", "outer", trace="c", at=200, kind="tool", input={"street": "STRASSE 5"}),
    )


def listed(view):
    return re.findall("alpha|beta|gamma", view.pane("runs"))


async def test_a_search_of_the_log_unfolds_to_each_hit_and_highlights_it(path):
    async with explorer(three_runs(path)) as view:
        await view.press("enter", "space", "escape")
        await view.ask("/", "straße")
        assert "inner" in view.selected("spans")
        assert "hit 1 of 2" in view.pane("footer")
        strips = view.app.screen._compositor.render_strips()
        [hit] = [piece for strip in strips for piece in strip if piece.text == "STRASSE"]
        assert hit.style.bgcolor.triplet.hex == "#e6b566"
        await view.press("n")
        assert "alpha" in view.selected("runs") and "is closed" in view.pane("detail")
        await view.press("N")
        assert "inner" in view.selected("spans")
        await view.press("escape")
        assert "hit" not in view.pane("footer")


async def test_from_the_tree_a_search_keeps_to_the_run_unless_tab_widens_it(path):
    async with explorer(three_runs(path)) as view:
        await view.press("enter")
        await view.ask("/", "timeout")
        assert "no match" in view.pane("footer")
        await view.ask("/", ["tab", *"timeout"])
        assert "fetch" in view.selected("spans")


async def test_a_mistyped_query_says_what_is_wrong_and_can_be_put_right(path):
    async with explorer(three_runs(path)) as view:
        await view.ask("f", "kind:tol")
        assert "did you mean tool?" in view.text
        await view.press("backspace", "o", "l", "enter")
        assert listed(view) == ["gamma", "beta"]


async def test_a_run_filter_holds_for_new_runs_until_it_is_cleared(path):
    async with explorer(three_runs(path)) as view:
        await view.ask("f", "duration>20ms")
        assert listed(view) == ["beta", "alpha"]
        assert "2 of 3 runs" in view.pane("footer")
        write(path, span("brief", trace="d", at=300), span("lengthy", trace="e", at=400, took=99))
        await view.until("lengthy")
        assert "brief" not in view.text
        await view.press("escape")
        assert "brief" in view.pane("runs")


async def test_a_span_filter_keeps_matches_and_their_ancestors_from_run_to_run(path):
    async with explorer(three_runs(path)) as view:
        await view.press("j", "enter")
        await view.ask("f", "kind:tool")
        assert "fetch" in view.pane("spans") and "gpt-4o" not in view.pane("spans")
        await view.press("shift+tab", "j")
        assert "No span matches" in view.pane("spans")
        await view.press("escape")
        assert "gpt-4o" in view.pane("spans")


async def test_runs_sort_and_group_by_thread(path):
    async with explorer(three_runs(path)) as view:
        orders = []
        for _ in range(4):
            await view.press("s")
            orders.append(" ".join(listed(view)))
        assert orders == [
            "beta alpha gamma",
            "alpha beta gamma",
            "alpha beta gamma",
            "gamma beta alpha",
        ]
        await view.press("t")
        assert listed(view) == ["alpha", "gamma", "beta"]
        assert "┌ ✓ chat alpha" in view.pane("runs") and "└ ✓ chat gamma" in view.pane("runs")


async def test_e_goes_to_where_an_error_began_and_not_to_those_that_passed_it_on(path):
    failed = {"error": "KeyError: 'order'", "took": 10}
    write(
        path,
        span("top", **failed),
        span("node", "top", **failed),
        span("tool", "node", kind="tool", **failed),
        span("healthy", trace="newer", at=500),
    )
    async with explorer(path) as view:
        for _ in range(2):
            await view.press("e")
            assert "✗ tool  KeyError: 'order'" in view.selected("spans")


async def test_findings_are_marked_and_stepped_through_the_worst_first(demo):
    async with explorer(demo) as view:
        assert view.selected("runs").startswith("▌!")
        assert "✓ What time is it in Paris?" in view.pane("runs")
        await view.press("e")
        assert "! get_current_time  lost-arguments" in view.selected("spans")
        assert "Europe/Paris" in view.pane("detail")
        await view.press("e")
        assert "repeated-call" in view.selected("spans")
        await view.press("E", "h", "h")
        assert "▸ ! tools" in view.selected("spans")


async def test_e_says_so_when_all_is_well(path):
    async with explorer(write(path, span("fine"))) as view:
        await view.press("e")
        assert "No problems found" in view.pane("footer")


async def test_n_in_a_detail_pane_that_a_filter_has_emptied(path):
    async with explorer(three_runs(path)) as view:
        await view.press("enter", "enter")
        await view.ask("/", "nowhere")
        await view.ask("f", "nowhere")
        await view.press("n")
        assert "no match" in view.pane("footer")


def test_a_replay_stops_the_search_that_it_ends(path):
    with Log([write(path, span("step"))]) as log:
        session = Session(log)
        endless = Job(time.sleep(0.001) or 0.0 for _ in itertools.count())
        session.search = SimpleNamespace(job=endless)
        session.set_replaying(True)
        deadline = time.monotonic() + 5
        while not endless.done:
            assert time.monotonic() < deadline
            time.sleep(0.005)


async def test_a_key_widens_a_search_to_every_span_that_holds_the_word(path):
    prompts = [span(f"ask{n}", "top", at=n + 2, input="the walrus memo") for n in range(2)]
    write(path, span("top", took=9), span("fetch", "top", at=0, output="the walrus memo"), *prompts)
    async with explorer(path) as view:
        await view.ask("/", "walrus")
        assert "hit 1 of 1" in view.pane("footer") and "* all spans" in view.pane("footer")
        await view.press("*", "n", "n")
        assert "hit 3 of 3" in view.pane("footer") and "ask1" in view.selected("spans")
        await view.press("*")
        assert "hit 1 of 1" in view.pane("footer")
