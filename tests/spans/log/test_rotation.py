"""A log that is rotated, emptied or replaced under its reader."""

import gzip
import os
import subprocess

import pytest
from support.logs import TRACETUI, as_bytes, end, span, start, write
from support.system import link, needs_unlink

from tracetui.spans import load
from tracetui.spans.log import Log
from tracetui.spans.model.errors import RunGone
from tracetui.tracers.system import replace


def runs(log, **options):
    while log.read(1, **options):
        pass
    return log.traces()


def job(number):
    return span("job", trace=str(number), at=number, output="x" * 300)


def rotate(path, *lines):
    replace(str(path), f"{path}.1")
    write(path, *lines)


@pytest.mark.parametrize("watched", ["file", "folder", "both names"])
def test_a_run_goes_on_through_a_rotation(path, watched):
    paths = {"file": [path], "folder": [path.parent], "both names": [f"{path}.1", path]}[watched]
    write(path, start("root"))
    with Log(paths, follow=True) as log:
        reader = log.reader(runs(log)[0])
        write(path, start("step", "root"))
        rotate(path, end("step"))
        runs(log)
        write(f"{path}.1", start("late", "root", at=1))
        write(path, end("late", at=2), end("root", at=3, root=True))
        runs(log)
        reader.read()
        assert [(s.name, s.status) for s in reader.run.spans] == [
            *[("root", "ok"), ("step", "ok"), ("late", "ok")]
        ]
        assert (log.generation, log.problems(), log.summary("t").spans) == (0, [], 3)


@needs_unlink
def test_a_rotated_file_is_let_go_once_it_is_deleted(path):
    write(path, job(0))
    with Log([path], follow=True) as log:
        runs(log)
        rotate(path, job(1))
        assert runs(log) == ["0", "1"]
        rotate(path, job(2))
        assert runs(log, keep_deleted=True) == ["0", "1", "2"]
        assert (runs(log), log.generation, log.truncations) == (["1", "2"], 1, 0)


def test_two_rotations_between_looks_lose_nothing(path):
    write(path, job(0))
    with Log([path], follow=True) as log:
        runs(log)
        rotate(path, job(1))
        rotate(path, job(2))
        assert runs(log, keep_deleted=True) == ["0", "1", "2"]


@needs_unlink
def test_an_old_rotated_file_does_not_join_a_fresh_log(path):
    os.utime(write(f"{path}.1", job(0)), (1, 1))
    write(path, job(1))
    with Log([path], follow=True) as log:
        runs(log)
        path.unlink()
        write(path, job(2))
        assert runs(log) == ["2"]


def test_a_file_under_two_names_is_read_once(path):
    write(path, {"name": "load", "start": "2027-01-02"})
    latest = link(path.with_name("latest.jsonl"), path)
    assert [len(run.spans) for run in load(path, latest)] == [1]


@pytest.mark.parametrize("jobs", [[], [7], range(7, 17)], ids=["emptied", "shorter", "longer"])
def test_a_run_of_a_rewritten_file_is_gone(path, jobs):
    write(path, job(0), job(1))
    with Log([path]) as log:
        log.read_all()
        reader = log.reader("0")
        path.write_bytes(as_bytes(map(job, jobs)))
        for read in (log.run, log.summary, lambda _: reader.read()):
            with pytest.raises(RunGone, match="truncated or replaced"):
                read("0")
        assert (runs(log), log.truncations) == (list(map(str, jobs)), 1)
        for read in (log.run, log.summary, log.revision, log.reader, lambda _: reader.read()):
            with pytest.raises(RunGone):
                read("0")


def test_a_file_that_is_emptied_while_it_is_indexed(path):
    write(path, *map(job, range(2000)))
    with Log([path]) as log:
        log.read(0)
        os.truncate(path, 0)
        with pytest.raises(RunGone):
            log.index.finish(fork=False)
        assert runs(log) == []


def test_a_file_that_is_emptied_while_it_is_unpacked(path):
    lines = [span("job", trace=str(n), output=os.urandom(500).hex()) for n in range(2000)]
    path.write_bytes(gzip.compress(as_bytes(lines), 1))
    with Log([path]) as log:
        log.poll()
        os.truncate(path, 0)
        with pytest.raises(RunGone):
            log.index.sources[0].poll()


@pytest.mark.parametrize("command", [["export"], ["show", "--run", "all", "--json"]])
def test_a_command_whose_log_is_emptied_says_so_and_fails(path, command):
    write(path, *map(job, range(3000)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([TRACETUI, *command, path], text=True, **pipes) as process:
        process.stdout.readline()
        os.truncate(path, 0)
        _, said = process.communicate()
    assert process.returncode == 2 and "truncated or replaced while it was being read" in said
