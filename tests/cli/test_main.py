"""What the printing commands have in common."""

import os

import pytest
from click.testing import CliRunner
from support.logs import rows, span, tracetui, write
from support.system import only_on_windows

from tracetui.cli import main
from tracetui.spans import InputError
from tracetui.spans.log.index import Index

COMMANDS = [["stats"], ["stats", "--json"], ["diff"], ["path", "--run", "all"]]


def test_a_step_that_hung_is_not_said_to_have_taken_no_time(path):
    for trace, took in (("a", 5), ("b", None)):
        write(path, span("job", trace=trace, kind="graph", took=took and 9))
        write(path, span("look", "job", trace=trace, kind="node", at=2, took=took))
    for command in (["stats", "--run", "b"], ["path"], ["diff"]):
        lines = tracetui(*command, path).stdout.splitlines()
        row = [line for line in lines if "look" in line and "→ look" not in line][-1]
        assert " ?" in row and "0µs" not in row, command


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_run_that_lost_lines_is_named(path, command):
    write(path, span("job", trace="whole"), span("job", trace="torn", at=5, incomplete=True))
    done = tracetui(*command, path)
    assert done.stderr == "tracetui: 1 run lost lines, so this may be wrong: torn\n"


def test_stats_agrees_with_runs(path):
    call = {"kind": "model", "model": "gpt-4o", "usage": {"input": 1000, "output": 100}}
    write(path, span("load", **call), span("answer", at=1, error="E: no"))
    write(path, span("after", "load", at=5, took=95), span("dead", trace="u", took=None))
    run, (stats,) = rows("runs", path)[0], rows("stats", path, "--overall")
    assert (run["status"], stats["failed"]) == ("error", 1)
    assert run["end"] - run["start"] == stats["max"] == 100_000
    assert run["cost"] == stats["cost"]["dollars"] == pytest.approx(0.0035)
    assert [each["trace"] for each in rows("runs", path, "--where", "cost>0.003")] == ["t"]


@pytest.mark.parametrize("command", [*COMMANDS, ["search", "job"]], ids=" ".join)
def test_a_log_that_is_emptied_under_a_command_fails_it(path, monkeypatch, command):
    write(path, span("job", trace="a"), span("job", trace="b", at=5))
    finish = Index.finish

    def finish_and_empty(index, *, fork):
        finish(index, fork=fork)
        os.truncate(path, 0)

    monkeypatch.setattr(Index, "finish", finish_and_empty)
    done = CliRunner().invoke(main.tracetui, [*command, str(path)])
    assert isinstance(done.exception, InputError) and "truncated" in str(done.exception)


@pytest.mark.parametrize("command", [["stats"], ["path"], ["search", "haystack"]], ids=" ".join)
def test_one_page_of_many_is_not_taken_for_all(path, command):
    times = {"startTime": "2027-01-02T10:00:00Z", "endTime": "2027-01-02T10:00:01Z"}
    found = {"id": "a", "traceId": "t", "projectId": "p", "type": "SPAN", "name": "job"} | times
    write(path, {"data": [found], "meta": {"page": 1, "totalItems": 9, "totalPages": 9}})
    assert "page" in tracetui(*command, path).stderr


def test_output_is_utf8_with_bare_newlines_whatever_the_code_page(tmp_path):
    log = write(tmp_path / "journal é.jsonl", span("東京"))
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    shown = tracetui("show", log, env=environment).stdout
    said = tracetui("show", tmp_path / "東京.jsonl", env=environment).stderr
    assert "東京" in shown and "東京.jsonl" in said and "\r" not in shown + said


@only_on_windows
def test_wildcards_are_expanded_in_files_and_not_in_queries(tmp_path):
    write(tmp_path / "a.jsonl", span("a*", trace="a"))
    write(tmp_path / "b.jsonl", span("b", trace="b", at=5))
    assert [run["trace"] for run in rows("runs", "*.jsonl", cwd=tmp_path)] == ["a", "b"]
    assert [hit["trace"] for hit in rows("search", "a*", "*.jsonl", cwd=tmp_path)] == ["a"]
