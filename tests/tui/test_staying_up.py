"""The explorer outlives whatever happens to its log, and input that comes in bursts."""

import asyncio
import os
import random

import pytest
from support.explorer import explorer
from support.logs import span, write
from support.terminal import Terminal

from tracetui.tracers.system import replace


def runs(first, count):
    for n in range(first, first + count):
        yield span(f"job{n}", trace=f"t{n}", at=n, usage={"input": n, "output": 1}, kind="model")
        yield span("step", f"job{n}", trace=f"t{n}", at=n, output="words " * 20)


def empty(path):
    path.write_bytes(b"")


def cut_short(path):
    path.write_bytes(path.read_bytes()[:300] if path.exists() else b"")


def rewrite(path):
    empty(path)
    write(path, *runs(500, 40))


def rotate(path):
    replace(str(write(path)), str(path.with_suffix(".old")))
    write(path, *runs(700, 2))


def delete(path):
    path.unlink(missing_ok=True)


async def test_moving_in_a_list_that_has_just_been_emptied(path):
    async with explorer(write(path, *runs(0, 5))) as view:
        await view.press("j", "j")
        empty(path)
        view.app.session.work()  # and no frame has been drawn since
        view.app.explorer.runs.action_move(1)
        write(path, *runs(9, 1))
        await view.until("job9")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRACETUI_FUZZ", 4))))
async def test_any_key_while_the_log_is_emptied_rotated_or_deleted(seed, path):
    rng = random.Random(seed)
    keys = [*"jjjkkGgstmmrSPeFvBn.", "enter", "tab", "escape", "escape", "escape"]
    async with explorer(write(path, *runs(0, 30))) as view:
        for turn in range(120):
            if turn % 4 == 0:
                write(path, *runs(100 + turn * 5, 5))
            if rng.random() < 0.2:
                rng.choice([empty, cut_short, rewrite, rotate, delete])(path)
            if rng.random() < 0.5:
                view.app.session.work()
            if rng.random() < 0.05 and view.app.screen is view.app.explorer:
                view.send("/", *"words", "enter")
            view.send(rng.choice(keys))
            await asyncio.sleep(rng.choice([0, 0, 0.02]))
        empty(path)
        await view.press(*["escape"] * 4)
        write(path, *runs(9999, 1))
        await view.until(lambda: "t9999" in view.app.session.run_list.runs)
        assert view.app.is_running


def test_a_burst_of_clicks_closes_a_palette_or_a_menu_and_no_more(path):
    click = "\x1b[<0;80;46M\x1b[<0;80;46m"
    with Terminal("tail", write(path, *runs(0, 3))) as terminal:
        terminal.wait_for("job2")
        for key, shown in ((":", "Search for commands"), ("x", "Copy or save")):
            terminal.send(key)
            terminal.wait_for(shown)
            terminal.send(click * 4)
            terminal.wait_for("job2", without=shown)
        terminal.send("?")
        terminal.wait_for("Moving")
        terminal.send("\r")  # the `q` that follows at once is for the explorer
        assert terminal.quit() == 0
