"""Whatever is missing from a log is said to be, wherever the user is looking."""

import json

import pytest
from support.explorer import SMALL, WIDE, explorer
from support.logs import T0, end, span, start, write
from support.system import needs_unlink

PANES = ("runs", "spans", "detail")


@pytest.mark.parametrize("size", [SMALL, WIDE])
async def test_a_run_that_lost_lines_says_so_in_every_pane(path, size):
    loss = {"v": 2, "event": "loss", "trace": "t", "id": "graph", "time": T0, "unwritten": 3}
    lossy = [start("graph"), start("step", "graph"), loss | {"ended": 0}, end("step", at=1)]
    write(path, span("whole", trace="u", at=-5), *lossy, end("graph", at=2, root=True))
    async with explorer(path, size=size) as view:
        await view.press("enter", "j")
        assert "step · function" in view.pane("detail")
        assert [pane for pane in PANES if "lost lines" in view.pane(pane)] == list(PANES)
        await view.press("escape", "j")
        assert "lost lines" not in view.selected("runs") + view.pane("spans") + view.pane("detail")


async def test_a_log_that_was_emptied_goes_on_saying_so(path):
    async with explorer(write(path, span("first", output="x" * 500))) as view:
        path.write_bytes(b"")
        await view.until("No runs in")
        write(path, span("rest", "first"))
        await view.until("rest · function")
        await view.press("enter")
        for pane in (*PANES, "footer"):
            assert "log was cut" in view.pane(pane)


async def test_one_page_of_an_export_is_a_partial_log(path):
    times = {"startTime": "2025-01-01T00:00:00Z", "endTime": "2025-01-01T00:00:01Z"}
    observation = {"id": "a", "traceId": "t", "type": "SPAN", "name": "step", **times}
    path.write_text(json.dumps({"data": [observation], "meta": {"page": 1, "totalPages": 7}}))
    async with explorer(path) as view:
        assert "it has 1 of 7 pages" in view.pane("footer")
        assert [pane for pane in PANES if "partial log" in view.pane(pane)] == list(PANES)


@needs_unlink
async def test_a_rotated_log_keeps_its_runs(path):
    async with explorer(write(path, span("before"))) as view:
        path.rename(path.with_suffix(".1"))
        write(path, span("after", trace="u", at=5))
        await view.until("after · function")
        assert "before" in view.pane("runs") and "log was cut" not in view.text
        path.with_suffix(".1").unlink()
        await view.until("1 run")
        assert "before" not in view.pane("runs") and "log was cut" not in view.text
