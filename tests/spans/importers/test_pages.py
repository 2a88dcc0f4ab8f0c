"""An API's reply that is one page of many, or an empty one."""

import json

import pytest
from support.logs import T0, tracetui

WHEN = "2027-01-02T10:00:00Z"


def langfuse(number, count=2):
    observation = {"id": "a", "traceId": f"t{number}", "type": "SPAN", "startTime": WHEN}
    return {"data": [observation], "meta": {"page": number, "limit": 1, "totalPages": count}}


def langfuse_by_cursor(number):
    return langfuse(number) | {"meta": {"cursor": "next" if number == 1 else None}}


def langsmith(number):
    run = {"id": f"t{number}", "name": "a", "run_type": "chain", "start_time": WHEN}
    return {"runs": [run], "cursors": {"next": "next" if number == 1 else None, "prev": None}}


def phoenix(number):
    context = {"trace_id": f"t{number}", "span_id": "a"}
    row = {"name": "a", "context": context, "span_kind": "CHAIN", "start_time": WHEN}
    return {"data": [row], "next_cursor": "next" if number == 1 else None}


def jaeger(number):
    span = {"traceID": f"t{number}", "spanID": "a", "operationName": "a", "startTime": T0}
    return {"data": [{"spans": [span]}], "total": 2, "limit": 1, "offset": number - 1}


def saved(folder, *pages, indent=None):
    paths = [folder / f"{number}.json" for number in range(len(pages))]
    for path, page in zip(paths, pages, strict=True):
        path.write_text(json.dumps(page, indent=indent) + "\n")
    return paths


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("page", [langfuse, langfuse_by_cursor, langsmith, phoenix, jaeger])
def test_the_first_page_is_not_whole_and_all_together_are(tmp_path, page, indent):
    first, last = saved(tmp_path, page(1), page(2), indent=indent)
    assert "is not whole" in tracetui("runs", first).stderr
    both = tracetui("runs", last, first, "--json")
    assert (both.stderr, len(both.stdout.splitlines())) == ("", 2)


def test_a_missing_middle_page_is_counted(tmp_path):
    paths = saved(tmp_path, langfuse(1, 3), langfuse(3, 3), langfuse(3, 3))
    assert "it has 2 of 3 pages" in tracetui("runs", *paths).stderr


@pytest.mark.parametrize(
    "page",
    [
        {"data": [], "meta": {"page": 1, "totalPages": 0}},
        {"runs": [], "cursors": {"next": None}},
        {"data": [], "next_cursor": None},
        {"data": [], "total": 0, "limit": 0, "offset": 0, "errors": None},
    ],
)
def test_an_empty_page_has_no_runs(tmp_path, page):
    done = tracetui("runs", *saved(tmp_path, page), "--json")
    assert (done.returncode, done.stdout) == (0, "")
