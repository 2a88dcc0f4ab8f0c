"""A log that changes while it is open."""

import gzip
import json
import os

import pytest
from support.logs import as_bytes, end, span, start, write
from support.system import hold, needs_unlink, only_on_windows, windows_lacks

from tracetui.spans.log import Log


@pytest.fixture
def log(path):
    with Log([path], follow=True) as log:
        yield log


def runs(log):
    while log.read(1):
        pass
    return log.traces()


def problems(log):
    runs(log)
    return [os.path.basename(problem.text) for problem in log.problems()]


def test_a_file_that_does_not_exist_yet(log, path):
    assert problems(log) == ["run.jsonl does not exist"]
    write(path, span("a"))
    assert (runs(log), problems(log)) == (["t"], [])


@only_on_windows
def test_a_file_that_is_locked_for_a_moment(log, path):
    let_go = hold(write(path, span("a")), share=0)
    assert runs(log) == [] and problems(log)
    let_go()
    assert (runs(log), problems(log)) == (["t"], [])


def test_half_a_line_waits_for_its_rest(log, path):
    data = as_bytes([span("a"), span("b", trace="u", at=1)])
    path.write_bytes(data[:-20])
    assert (runs(log), log.bad_line_count) == (["t"], 0)
    with path.open("ab") as file:
        file.write(data[-20:])
    assert (runs(log), log.bad_line_count) == (["t", "u"], 0)


def test_an_open_run_grows(log, path):
    write(path, start("root"))
    reader = log.reader(runs(log)[0])
    reader.read()
    root = reader.run.root
    write(path, start("other", trace="u"), start("step", "root"), end("root", root=True))
    runs(log)
    reader.read()
    assert reader.run.root is root
    assert [(s.name, s.status) for s in reader.run.spans] == [("root", "ok"), ("step", "cancelled")]


@pytest.mark.parametrize(
    "how", ["truncated", "regrown", pytest.param("replaced", marks=needs_unlink)]
)
def test_a_rewritten_file_is_read_anew(log, path, how):
    write(path, span("a", trace="old"), span("b", "a", trace="old"))
    assert runs(log) == ["old"]
    new = as_bytes([span("a", trace="new", output="x" * (0 if how == "truncated" else 999))])
    if how == "replaced":
        path.unlink()
    path.write_bytes(new)
    assert (runs(log), log.generation) == (["new"], 1)


@needs_unlink
def test_a_deleted_file_stays_readable_until_another_takes_its_place(log, path):
    write(path, span("a", output="still here"))
    runs(log)
    path.unlink()
    assert problems(log) == ["run.jsonl was deleted"]
    assert log.run("t").root.output == "still here"
    write(path, span("a", trace="new"))
    assert (runs(log), problems(log)) == (["new"], [])


def test_a_folder_gains_files(tmp_path):
    with Log([tmp_path / "logs"], follow=True) as log:
        assert problems(log) == ["logs does not exist"]
        (tmp_path / "logs").mkdir()
        write(tmp_path / "logs/a.jsonl", span("a"))
        assert (runs(log), problems(log)) == (["t"], [])
        (tmp_path / "logs/b.gz").write_bytes(gzip.compress(as_bytes([span("b", trace="u", at=1)])))
        assert runs(log) == ["t", "u"]


@windows_lacks("FIFOs")
def test_a_pipe_is_read_as_it_is_written(path):
    os.mkfifo(path)
    with Log([path], follow=True) as log:
        assert runs(log) == []
        with path.open("wb", buffering=0) as pipe:
            pipe.write(as_bytes(["starting", span("a")]))
            assert runs(log) == ["t"]
            pipe.write(as_bytes([span("b", trace="u", at=1)]))
            assert runs(log) == ["t", "u"]
        assert [(line.number, line.text) for line in log.bad_lines()] == [(1, "starting")]


def test_pretty_printed_objects_are_followed_too(log, path):
    text = json.dumps(span("a"), indent=4)
    write(path, text[: text.index('"name"')])
    assert runs(log) == []
    write(path, text[text.index('"name"') :])
    assert runs(log) == ["t"]


def test_the_newest_run_is_known_first(log, path):
    write(path, "stray", *[span("a", trace=str(n), at=n, input="x" * 999) for n in range(2000)])
    assert log.read(0)
    assert log.traces()[-1] == "1999" and "0" not in log and 0 < log.progress < 1
    assert runs(log) == [str(n) for n in range(2000)]
    assert [line.number for line in log.bad_lines()] == [1]
