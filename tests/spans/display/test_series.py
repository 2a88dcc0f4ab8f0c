"""Calls in a row that differ in nothing are one row, in every view."""

import pytest
from support.explorer import explorer
from support.logs import span, tracetui, write

from tracetui.spans import load
from tracetui.spans.display.tree_rows import outline

GET = {"kind": "request", "name": "GET shop/job", "http_status": 200}


def polling(path, count=13, **seventh):
    polls = [
        span(f"get{n}", "wait", at=1000 * n, **GET | (seventh if n == 6 else {}))
        for n in range(count)
    ]
    return write(path, span("wait", took=1000 * count), *polls)


def rows_of(path, **options):
    rows = outline(load(path)[0], **options)
    return ["".join(text for text, _ in rows.label(each)) for each in rows.spans[1:]]


def test_show_and_markdown_count_a_series(path):
    tree = tracetui("show", polling(path)).stdout
    assert (
        tree.count("job  200") == 1 and "GET shop/job  200  13 times" in tree and " 12.0s " in tree
    )
    assert tracetui("show", path, "--helpers").stdout.count("job  200") == 13
    markdown = tracetui("show", path, "--markdown").stdout
    assert markdown.count("GET") == 1 and markdown.endswith("200, 13 times\n")


@pytest.mark.parametrize(
    "seventh",
    [
        {"http_status": 202},
        {"error": "HTTP 503"},
        {"name": "GET shop/other"},
        {"output": "done"},
        {"input": "again"},
        {"took": 900},
        {"logs": [{"time": 1, "level": "info", "text": "Slow."}]},
    ],
)
def test_a_call_that_differs_keeps_its_row(path, seventh):
    before, own, after = rows_of(polling(path, **seventh))
    assert before == after == "GET shop/job  200  6 times" and "times" not in own


def test_failures_and_calls_side_by_side_and_a_few_calls_are_no_series(path):
    failures = [span(f"f{n}", "wait", at=n * 10, error="HTTP 503", **GET) for n in range(6)]
    at_once = [span(f"p{n}", "wait", at=100, took=50, **GET) for n in range(6)]
    few = [span(f"c{n}", "wait", at=200 + n * 10, name="check") for n in range(4)]
    assert len(rows_of(write(path, span("wait", took=300), *failures, *at_once, *few))) == 16


def test_calls_are_alike_only_if_all_under_them_is(path):
    write(path, span("wait", took=100))
    for n in range(6):
        get = GET | {"http_status": 404 if n == 5 else 200}
        write(path, span(f"c{n}", "wait", at=n * 10, name="check"))
        write(path, span(f"g{n}", f"c{n}", at=n * 10, **get))
    assert rows_of(path) == ["check  5 times", "GET shop/job  200", "check", "GET shop/job  404"]
    assert tracetui("show", path, "--markdown").stdout.count("GET") == 2


async def test_the_explorer_unfolds_a_series(path):
    async with explorer(polling(path)) as view:
        assert "▸ GET shop/job  200  13 times" in view.text
        await view.press("enter", "j", "space")
        await view.until(lambda: view.pane("spans").count("GET shop/job") == 13)
