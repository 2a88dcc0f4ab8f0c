"""Playing a saved run: every pane knows only what was known at that moment."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.explorer import SMALL, explorer
from support.logs import T0, end, start, write

from tracetui.spans import load
from tracetui.spans.analysis.replay import Replay, run_after
from tracetui.spans.model.serialize import as_line


def token(at, text):
    return {"event": "token", "trace": "t", "id": "chat", "time": T0 + at * 1000, "text": text}


@pytest.fixture
def hour(path):
    """A run that waits a minute, streams, and fails an hour later."""
    return write(
        path,
        start("graph", asked="Well?"),
        start("chat", "graph", at=60_000, kind="model"),
        token(61_000, "Hello"),
        token(62_000, " world"),
        end("chat", at=63_000, output="Hello world", usage={"input": 70, "output": 7}),
        end("graph", at=3_600_000, root=True, status="error", error="OSError: gone"),
    )


async def test_stepping_forwards_and_back_shows_nothing_of_the_future(hour):
    future = ["chat", "Hello", "world", "77 tok", "OSError"]

    def known():
        return [text for text in future if text in view.text]

    async with explorer(hour, replay="last") as view:
        await view.press("space")
        for count in range(len(future)):
            assert known() == future[:count]
            assert "● Well?" in view.pane("runs") and "✗" not in view.text
            await view.press(".")
        assert "✗ Well?" in view.pane("runs") and "OSError" in view.pane("detail")
        for count in reversed(range(len(future))):
            await view.press(",")
            assert known() == future[:count]


async def test_seeking_and_searching_keep_to_the_moment(hour):
    async with explorer(hour, replay="last", size=SMALL) as view:
        await view.press("space", "0", "right")
        assert "3m00s" in view.pane("replay_bar") and "77 tok" in view.text
        await view.ask("/", "gone")
        assert "no match" in view.pane("footer")
        await view.press("$")
        await view.ask("/", "gone")
        assert "hit 1 of 1" in view.pane("footer")


async def test_skipping_idle_time_at_speed_plays_an_hour_in_seconds(hour):
    async with explorer(hour, replay="last") as view:
        await view.press("i", "+", "+", "+")
        assert "8× · skips idle" in view.pane("replay_bar")
        await view.until("ended")
        assert "OSError: gone" in view.text


async def test_any_run_of_a_tailed_log_can_be_replayed(demo):
    async with explorer(demo) as view:
        await view.press("r")
        await view.until("ended")
        await view.press("0")
        assert "get_current_time" not in view.text and "paused" in view.pane("replay_bar")
        await view.press("r")
        assert "lost-arguments" in view.text and "paused" not in view.text


def test_the_clock_runs_at_the_chosen_speed(hour):
    replay = Replay(load(hour)[0])
    replay.change_speed(1)
    replay.play(30.75)
    replay.read()
    assert replay.run.by_id["chat"].streamed == "Hello"
    assert replay.run.end_of(replay.run.root) == T0 + 61_500_000


@given(steps=st.lists(st.integers(-60, 60), max_size=6), which=st.integers(0, 7))
def test_a_moment_is_the_same_however_it_is_reached(demo, steps, which):
    def lines(run):
        return [as_line(span) for span in run.spans]

    whole = load(demo)[which]
    replay = Replay(whole)
    for step in steps:
        replay.step(step)
        replay.read()
        assert lines(replay.run) == lines(run_after(whole, replay.position))
    replay.seek(replay.end)
    replay.read()
    assert lines(replay.run) == lines(whole)


async def test_several_runs_play_in_turn_at_the_same_speed(hour):
    write(hour, start("later", trace="u", at=9), end("later", trace="u", at=99, root=True))
    async with explorer(hour, replay="all") as view:
        assert "Well?" in view.selected("runs")
        await view.press("i", *"+" * 6, *["right"] * 19)
        await view.until("✓ later")
        assert "later" in view.selected("runs") and "skips idle" in view.pane("replay_bar")
