"""Whatever the log holds and whatever is pressed, the explorer stays up and text stays text."""

import asyncio
import os
import random

import pytest
from support.explorer import SMALL, explorer
from support.logs import end, span, start, write
from support.system import WINDOWS

from tracetui.spans.model.span import KINDS, STATUSES
from tracetui.tui.widgets.span_tree import SpanTree

HOSTILE = "[/INST][bold red]\x1b]0;owned\x07\x1b[2J\x9b1m\u202e\t宽\r\n[@click=app.quit]x"
KEYS = [
    *"jjkgGhl[]HwsadZ<>zFrmtSPeEnNvRWBT?.,+-i0$p",
    *("enter", "enter", "escape", "escape", "tab", "shift+tab", "space", "left", "right"),
    *("ctrl+d", "ctrl+u", "pagedown", "pageup"),
]
QUERIES = [
    "step",
    "kind:tool",
    "status:error",
    "duration>2ms",
    "nothing",
    "",
    '"open',
    "宽",
    "cost>0",
]
SIZES = [(160, 48), (80, 24), (120, 30), (40, 10), (7, 5), (2, 2), (300, 3)]


def odd_lines(rng):
    """Spans with missing parents, cycles, twins, no end, an end before the start, and no span."""
    for _ in range(rng.choice([0, 1, 8, 60])):
        key, parent = (f"s{rng.randrange(20)}" for _ in range(2))
        fields = {
            "trace": f"t{rng.randrange(4)}",
            "at": rng.choice([0, 1, 7, 5000, 10**9]),
            "name": rng.choice(["step", "", HOSTILE, "x" * 500]),
            "kind": rng.choice(KINDS),
            "meta": {"thread_id": rng.choice(["a", HOSTILE, None])},
        }
        extra = rng.choice(
            [
                {"status": rng.choice(STATUSES), "error": HOSTILE},
                {"usage": {"input": 10**9, "output": 0}, "model": "gpt-4o"},
                {"wrote": [HOSTILE], "next": ["a", "a", "__end__"], "attempt": 3},
                {"input": {"step": [HOSTILE]}, "output": "宽" * 300},
            ]
        )
        parent = rng.choice([None, parent, parent])
        yield rng.choice(
            [
                span(key, parent, took=rng.choice([0, 3, -5, None]), **fields, **extra),
                span(key, parent, **fields, **extra),
                start(key, parent, **fields),
                end(key, trace=fields["trace"], **extra),
                HOSTILE.replace("\n", ""),
            ]
        )


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRACETUI_FUZZ", 6))))
async def test_any_keys_and_resizes_on_any_log(seed, path, demo):
    rng = random.Random(seed)
    path.write_bytes(demo.read_bytes() if seed % 3 == 0 else b"")
    async with explorer(write(path, *odd_lines(rng))) as view:
        for _ in range(70):
            roll = rng.random()
            if roll < 0.05:
                await view.pilot.resize_terminal(*rng.choice(SIZES))
            elif roll < 0.08:
                write(path, *odd_lines(rng))
            elif roll < 0.09:
                path.write_bytes(b"")
            elif roll < 0.16 and view.app.screen is view.app.explorer:
                view.send(rng.choice("/f"), "ctrl+u", *rng.choice(QUERIES), "enter", "n")
            else:
                view.send(rng.choice(KEYS))
            await (view.settle() if rng.random() < 0.3 else asyncio.sleep(0))
        await view.settle()
        assert view.app.is_running and view.app.return_code is None
        assert "could not be checked" not in view.text
        assert all(line.replace("\u202f", "").isprintable() for line in view.text.split("\n"))


async def test_escape_sequences_and_markup_stay_text(tmp_path):
    fields = dict.fromkeys(["name", "error", "model", "input", "trace"], HOSTILE)
    line = span("a", kind="node", wrote=[HOSTILE], meta={"thread_id": HOSTILE}, **fields)
    name = "[red].jsonl" if WINDOWS else "[red]\x1b[2J.jsonl"  # it allows no controls in a name
    path = write(tmp_path / name, line, "[/INST]\x1b[2J")
    async with explorer(path) as view:
        for keys in ([], ["t"], ["z"], ["z", "r"], ["r", "B"]):
            await view.press(*keys)
            assert "[/INST]" in view.text and "\\x1b" in view.text
            assert all(line.isprintable() for line in view.text.split("\n"))


async def test_nesting_2000_deep(path):
    write(
        path,
        *(span(f"s{n}", (n and f"s{n - 1}") or None, at=n, took=4000 - 2 * n) for n in range(2000)),
    )
    async with explorer(path, size=SMALL) as view:
        await view.press("enter", "G")
        assert "1999   s1999" in view.selected("spans")
        await view.press("[", "r", "$", "G")
        assert "s1999" in view.selected("spans")


async def test_a_crash_prints_nothing_that_was_traced(path, monkeypatch, capfd):
    def fail(self, opened):
        asked = opened.run.root.input  # noqa: F841
        raise RuntimeError("a fault of ours")

    write(path, span("top", input="PRIVATE".lower()))
    with pytest.raises(RuntimeError):
        async with explorer(path) as view:
            monkeypatch.setattr(SpanTree, "_marked", fail)
            view.send("enter")
            await view.until(lambda: not view.app.is_running)
    printed = "".join(capfd.readouterr())
    assert "a fault of ours" in printed and "private" not in printed
