"""Watching a test session."""

from support.explorer import explorer
from support.logs import end, start, write


def run(name, at, **fields):
    meta = {"test": f"tests/test_shop.py::test_{name}"}
    return start("a", trace=name, at=at, meta=meta), end(
        "a", trace=name, at=at, root=True, **fields
    )


def outcome(name, said):
    return {"v": 2, "event": "update", "trace": name, "id": "a", "test_outcome": said}


async def test_an_outcome_marks_its_run_as_it_arrives_and_a_filter_follows(path):
    write(path, *run("raises", 0, error="boom"), outcome("raises", "passed"), *run("refund", 1))
    async with explorer(path) as view:
        assert "✓ test_refund" in view.pane("runs") and "PASSED test_raises" in view.pane("runs")
        await view.ask("f", "test:failed")
        assert "No run matches" in view.pane("runs")
        write(path, outcome("refund", "failed"))
        await view.until("✗ FAILED test_refund")
        await view.until("test failed")
        assert "test_raises" not in view.pane("runs")
