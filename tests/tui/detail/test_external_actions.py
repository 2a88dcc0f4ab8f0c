"""Copying, saving, and handing over to other programs."""

import json
import sys
from contextlib import nullcontext

import pytest
from support.logs import span
from support.reading import Host, reading, run_of
from support.system import is_private

from tracetui.spans import load


@pytest.fixture
def run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app.py").write_text("pass\n")
    output = {"text": "one\ntwo\x1b[2J", "image": "data:image/png;base64,iVBORw=="}
    return run_of(
        path,
        span("g", source=f"{tmp_path}/app.py:12"),
        span("s", "g", name="../tool", input={"city": "Paris"}, output=output),
        span("far", "g", source="/nowhere/app.py:1"),
    )


@pytest.fixture
def started(tmp_path, monkeypatch):
    """What the editor or the pager was last given: its arguments, and the last one's content."""
    script, record = tmp_path / "my editor.py", tmp_path / "started.json"
    script.write_text(
        "import json, sys\n"
        f"json.dump([sys.argv[1:], open(sys.argv[-1]).read()], open({str(record)!r}, 'w'))\n"
    )
    monkeypatch.delenv("VISUAL", raising=False)
    for name in ("EDITOR", "PAGER"):
        monkeypatch.setenv(name, f"{sys.executable} '{script}'")
    monkeypatch.setattr(Host, "suspend", lambda _: nullcontext())
    return lambda: json.loads(record.read_text())


async def saved(reader, *keys):
    await reader.press("x", *keys)
    return reader.app.said[-1].rpartition(" ")[2]


async def test_the_value_under_the_cursor_is_copied_or_else_the_span(run):
    async with reading(run, "s") as reader:
        await reader.press("y")
        assert json.loads(reader.app.clipboard)["name"] == "../tool"
        await reader.move_to("Input")
        await reader.press("y")
        assert json.loads(reader.app.clipboard) == {"city": "Paris"}
        await reader.move_to("two")
        await reader.press("y")
        assert reader.app.clipboard == "one\ntwo\x1b[2J"
        await reader.press("x", "r")
        assert len(reader.app.clipboard.splitlines()) == 3


async def test_saving_stays_in_the_folder_and_overwrites_nothing(run, tmp_path):
    async with reading(run, "s") as reader:
        await reader.move_to("image/png")
        assert [await saved(reader, "V"), await saved(reader, "V")] == [
            "tool-s.png",
            "tool-s-2.png",
        ]
        assert (tmp_path / "tool-s.png").read_bytes() == b"\x89PNG"
        assert is_private(tmp_path / "tool-s.png")
        [one] = load(await saved(reader, "S"))
        assert one.root.input == {"city": "Paris"}
        [again] = load(await saved(reader, "G", "enter"))
        assert [(s.id, s.output) for s in again.spans] == [(s.id, s.output) for s in run.spans]


async def test_what_no_clipboard_takes_is_refused_with_a_way_out(path):
    async with reading(run_of(path, span("s", output="x" * 2_000_000)), "s") as reader:
        await reader.press("y")
        assert reader.app.clipboard == "" and "x saves it" in reader.app.said[-1]


async def test_a_value_opens_in_the_editor_as_it_is_and_in_the_pager_as_text(run, started):
    async with reading(run, "s") as reader:
        await reader.move_to("two")
        await reader.press("o")
        assert started()[1] == "one\ntwo\x1b[2J"
        await reader.press("|")
        assert started()[1] == "one\ntwo\\x1b[2J"


async def test_the_source_line_opens_or_the_reason_is_given(run, started, tmp_path, monkeypatch):
    async with reading(run, "s") as reader:
        await reader.press("O")
        assert started()[0] == ["+12", str(tmp_path / "app.py")]
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await reader.press("O")
        assert reader.app.said[-1].startswith("Cannot start no-such-editor")
        await reader.show(run, "far")
        await reader.press("O")
        assert reader.app.said[-1] == "/nowhere/app.py is not on this machine."
