"""A log that changes while it is open."""

import gc
import gzip
import time
import tracemalloc

from support.explorer import explorer
from support.logs import T0, as_bytes, end, span, start, write
from support.system import needs_unlink

from tracetui.spans.log import Log
from tracetui.spans.model.timestamps import now
from tracetui.tracers.system import replace
from tracetui.tui.state.session import Session


async def test_a_span_shows_when_it_starts_and_grows_and_its_text_streams(path):
    at = (now() - T0) // 1000
    async with explorer(path) as view:
        assert "does not exist yet" in view.text and "tracetui run -o" in view.text
        write(
            path, start("graph", at=at, asked="Why?"), start("chat", "graph", at=at, kind="model")
        )
        await view.until("chat · model · running")
        cells = view.selected("spans").count("█")
        await view.until(lambda: view.selected("spans").count("█") > cells)
        for piece, shown in (("Because", "Because"), (" of light", "Because of light")):
            write(
                path, {"event": "token", "trace": "t", "id": "chat", "time": now(), "text": piece}
            )
            await view.until(shown)
        write(path, end("chat", at=at + 900), end("graph", at=at + 950, root=True))
        await view.until("✓ Why?")
        assert "950ms" in view.selected("spans")


async def test_the_list_follows_the_newest_run_until_the_user_moves(path):
    write(path, *(span(f"run{n}", trace=f"t{n}", at=n) for n in range(50)))
    async with explorer(path) as view:
        write(path, span("run50", trace="t50", at=50))
        await view.until("run50 · function")
        await view.press("j", "j")
        before = view.lines("runs")[1:7]
        write(path, span("run51", trace="t51", at=51))
        await view.until("52 runs")
        assert view.lines("runs")[1:7] == before and "↑1" in view.lines("runs")[0]
        assert "run48 · function" in view.pane("detail")
        await view.press("F")
        assert "run51" in view.selected("runs") and "following" in view.pane("footer")


async def test_the_selected_span_keeps_its_place_when_rows_arrive_above_it(path):
    write(path, span("top"), *(span(f"s{n}", "top", at=n) for n in range(80)))
    async with explorer(path) as view:
        await view.press("enter", "pagedown", "pagedown")
        selected = view.selected("spans")
        place = view.lines("spans").index(selected)
        write(path, span("late", "s1", at=1))
        await view.until("82 spans")
        assert view.lines("spans")[place].split()[:2] == selected.split()[:2]


async def test_half_a_line_waits_and_a_bad_one_is_counted(path):
    whole = as_bytes([span("second", trace="u", at=5)])
    path.write_bytes(as_bytes([span("first"), "oops"]) + whole[:30])
    async with explorer(path) as view:
        assert "1 run · 1 bad line (line 2)" in view.pane("footer")
        await view.press("B")
        assert "run.jsonl:2  not JSON" in view.text and "oops" in view.text
        await view.press("escape")
        with path.open("ab") as file:
            file.write(whole[30:])
        await view.until("2 runs · 1 bad line")


async def test_a_log_that_is_truncated(path):
    async with explorer(write(path, span("first"))) as view:
        path.write_bytes(b"")
        await view.until("No runs in")
        write(path, span("second"))
        await view.until("second · function")


@needs_unlink
async def test_a_log_that_is_replaced_or_deleted(path, tmp_path):
    async with explorer(write(path, span("second"))) as view:
        replace(str(write(tmp_path / "new", span("third"), span("child", "third"))), str(path))
        await view.until("third · function")
        path.unlink()
        await view.press("enter", "j")
        await view.until("was deleted")
        assert "child · function" in view.pane("detail")


async def test_a_file_that_is_no_trace_says_so(path):
    path.write_bytes(b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)))
    async with explorer(path) as view:
        assert "is not a trace" in " ".join(view.pane("spans").replace("│", "").split())


async def test_a_folder_gains_files_of_any_kind(tmp_path):
    async with explorer(tmp_path) as view:
        assert "No runs in" in view.text
        write(tmp_path / "a.jsonl", span("plain"))
        (tmp_path / "b.gz").write_bytes(gzip.compress(as_bytes([span("packed", trace="u")])))
        await view.until("2 runs")
        assert "plain" in view.pane("runs") and "packed" in view.pane("runs")


def test_long_tailing_holds_no_more_than_the_index(path):
    def tail(runs):
        for n in runs:
            steps = [span(f"s{k}", "top", trace=f"t{n}", at=n, output="x" * 5000) for k in range(4)]
            write(path, span("top", trace=f"t{n}", at=n), *steps)
            while session.work() or session.request_analyses() or session.waiting:
                time.sleep(0.0002)
            assert session.analysis.summary.trace == f"t{n}"
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    with Log([path], follow=True) as log:
        session = Session(log)
        tail(range(1))
        tracemalloc.start()
        try:
            warm, later, last = tail(range(1, 300)), tail(range(300, 450)), tail(range(450, 600))
        finally:
            tracemalloc.stop()
    # A leak shows in both stretches. One of Python's own tables may double in either.
    assert min(later - warm, last - later) / 150 < 1500  # of a run's 21,000 bytes


async def test_a_run_that_following_has_left_opens_on_its_root(path):
    async with explorer(write(path, start("graph"), start("step", "graph"))) as view:
        assert "step" in view.selected("spans")
        write(path, span("newer", trace="u", at=5))
        await view.until("newer · function")
        await view.press("j")
        assert "graph" in view.selected("spans")


async def test_a_run_that_goes_silent_is_marked_until_it_writes_again(path):
    at = (now() - T0) // 1000
    write(path, start("graph", at=at - 9_000), start("step", "graph", at=at - 9_000))
    async with explorer(path) as view:
        await view.until("● silent graph")
        await view.until("step is still running, and silent since")
        write(path, end("step", at=at + 1_000))
        await view.until(
            lambda: "silent graph" not in view.text and "silent since" not in view.text
        )
