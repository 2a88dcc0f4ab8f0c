"""The command that makes a call live, and a rerun beside its recording."""

import os

from support.explorer import explorer
from support.logs import span, write

from tracetui.spans import load
from tracetui.spans.display.live_command import live_command
from tracetui.spans.display.shell import command_line

COMMAND = ["python", "my app.py", "--ask", "it's $HOME; `id`"]


def recording(path, command=COMMAND, trace="old", output="sunny", **root):
    return write(
        path,
        span("graph", trace=trace, took=9, **{"launch": "one", "command": command} | root),
        span("weather", "graph", trace=trace, kind="tool", output=output, rerun_match={}),
    )


async def test_a_key_copies_the_command_and_shows_it(path):
    async with explorer(recording(path)) as view:
        await view.press("enter", "L")
        assert "Select a call" in view.pane("footer") and not view.app.clipboard
        await view.press("j", "L")
        words = ["tracetui", "rerun", str(path), "--live", "weather", "--", *COMMAND]
        assert view.app.clipboard == command_line(words)
        assert [note.message for note in view.app._notifications] == [view.app.clipboard]


async def test_a_run_of_another_tool_cannot_be_rerun(path):
    async with explorer(recording(path, launch=None)) as view:
        await view.press("enter", "j", "L")
        assert "cannot be rerun" in view.pane("footer") and not view.app.clipboard


def test_a_log_is_not_taken_for_an_option(path):
    (run,) = load(recording(path))
    command = live_command("-run.jsonl", run, run.by_id["weather"])
    assert command.startswith(f"tracetui rerun .{os.sep}-run.jsonl --live weather -- python ")


async def test_a_rerun_is_marked_and_compares_with_its_recording(path, tmp_path):
    old = recording(tmp_path / "old.jsonl")
    write(
        path,
        span("graph", took=9, launch="two", recording=str(old), recorded_run="old"),
        span("chat", "graph", kind="model", served="recorded"),
        span("weather", "graph", at=2, kind="tool", output="rainy", served="live"),
    )
    async with explorer(path) as view:
        assert "rerun graph" in view.selected("runs")
        for mark in ("rerun of old", "chat [recorded]", "weather [live]"):
            assert mark in view.pane("spans")
        await view.press("C")
        await view.until(lambda: "sunny" in view.text and "rainy" in view.text)
        old.unlink()
        await view.press("escape", "C")
        assert "The recording is no longer at" in view.pane("footer")
