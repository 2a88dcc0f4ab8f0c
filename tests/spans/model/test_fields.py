"""A field that is declared reaches every reader. A new one needs nothing here but its type."""

from pathlib import Path

import pytest
from support.logs import T0, end, rows, start, tracetui, write

from tracetui.spans import Usage, load
from tracetui.spans.analysis.replay import run_after
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import FIELDS, LogRecord, Record, Trait

FIXED = {"trace": "t", "id": "a", "parent": None, "kind": "model", "status": "error"}
FIXED |= {"start": T0, "end": T0 + 1000, "served": "given", "test_outcome": "failed"}


def sample(field):
    word = f"word-of-{field.key}."
    if field.key in FIXED:
        return FIXED[field.key]
    if field.is_payload:
        return {"some": word}
    return {
        str | None: word,
        int | None: T0 + 1 if Trait.TIME in field.traits else 2,
        float | None: 0.25,
        bool | None: True,
        list[str] | None: [word],
        list[LogRecord] | None: [{"time": T0 + 1, "level": "info", "text": word}],
        Usage | None: {"input": 3, "output": 4},
    }.get(field.type, {"some": word})


LINE = {field.key: sample(field) for field in FIELDS}
AT_START = {field.key: LINE[field.key] for field in FIELDS if Trait.AT_START in field.traits}


@pytest.fixture(params=["one line", "events"])
def log(request, path):
    if request.param == "one line":
        return write(path, LINE)
    at_end = {key: LINE[key] for key in LINE.keys() - AT_START.keys()}
    return write(path, start("a") | AT_START, end("a", root=True) | at_end)


def test_show_prints_every_field(log):
    assert rows("show", log) == [LINE]


@pytest.mark.parametrize("form", ["log", "otlp"])
def test_every_field_survives_an_export(log, form):
    copy = log.with_name("copy")
    copy.write_text(tracetui("export", log, "--format", form).stdout)
    assert rows("show", copy) == [LINE]


def test_a_replay_reveals_every_field_in_its_time(log):
    (run,) = load(log)
    assert as_line(run_after(run, 1).root).keys() == {*AT_START, "end", "status"}
    assert as_line(run_after(run, 99).root) == as_line(run.root)


def test_search_finds_the_text_of_every_field(log):
    searched = [field for field in FIELDS if Trait.NOTE not in field.traits]
    words = [f"word-of-{field.key}." for field in searched if field.is_text or field.is_payload]
    assert [hit["id"] for hit in rows("search", " ".join(words), log)] == ["a"]
    assert rows("search", "word-of-rerun_notes", log) == []


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[3] / "docs/format.md").read_text()
    assert [key for key in Record.__struct_encode_fields__ if f"`{key}`" not in manual] == []


def test_times_from_a_clock_that_began_at_zero_read_back(path):
    write(path, {"name": "load", "start": 0, "end": 1.5, "first_token": 0.25})
    (run,) = load(write(path.with_name("copy"), *rows("show", path)))
    assert (run.root.start, run.root.first_token, run.root.end) == (0, 250_000, 1_500_000)
