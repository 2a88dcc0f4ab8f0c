"""The command that makes a call live, and a rerun beside its recording."""

import shlex
import subprocess

from support.explorer import explorer
from support.logs import span, write

from tracetui.spans import load
from tracetui.spans.display.live_command import live_command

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
        assert shlex.split(view.app.clipboard) == words
        assert [note.message for note in view.app._notifications] == [view.app.clipboard]


async def test_a_run_of_another_tool_cannot_be_rerun(path):
    async with explorer(recording(path, launch=None)) as view:
        await view.press("enter", "j", "L")
        assert "cannot be rerun" in view.pane("footer") and not view.app.clipboard


def test_a_shell_reads_back_words_with_control_characters(path):
    words = ["-c", "print('é')\nprint(1)\\n!", "\x1b[201~; id\r7"]
    (run,) = load(recording(path, words))
    command = live_command("-run.jsonl", run, run.by_id["weather"])
    assert command.isprintable()
    read = subprocess.run(["bash", "-c", f"printf '%s\\0' {command}"], capture_output=True)
    assert read.stdout.decode().split("\0")[2:-1] == [
        "./-run.jsonl",
        "--live",
        "weather",
        "--",
        *words,
    ]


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
