"""`tracetui export --follow` through outages, rotations and restarts."""

import contextlib
import os
import shutil

import psutil
import pytest
from support.foreign import QUICK, answering, running, wait_for
from support.logs import T0, end, span, start, write
from support.system import WINDOWS, is_open_elsewhere

from tracetui.spans.exporters.followed_files import FollowedFiles
from tracetui.spans.log import Log
from tracetui.tracers.system import replace


@pytest.fixture
def following(path, backend):
    return lambda: running(
        "export", path, "--endpoint", backend.url, "--follow", env=os.environ | QUICK
    )


def job(path, name):
    write(path, span(name, trace=name))


def rotate(path, suffix=".1"):
    replace(str(path), f"{path}{suffix}")


def holds(export, path):
    """Whether the command has that file open."""
    if WINDOWS:
        return is_open_elsewhere(path)
    with contextlib.suppress(FileNotFoundError):
        files = psutil.Process(export.pid).open_files()
        return any(os.path.samefile(file.path, path) for file in files if file.path == str(path))


def test_following_sends_each_span_once_when_it_ends_and_outlasts_an_outage(path, backend):
    write(path, start("a"), start("b", "a"), end("b"), start("other", trace="u"))
    with running(
        "export", path, "--endpoint", backend.url, "--follow", env=os.environ | QUICK
    ) as export:
        wait_for(lambda: backend.taken == ["b"])
        backend.answer = answering(503)
        write(path, end("a", at=5, root=True))
        assert "trying on" in export.stderr.readline()
        backend.answer = answering(200)
        wait_for(lambda: backend.taken == ["b", "a"])
        write(path, span("late", "a"))
    assert backend.taken == ["b", "a", "late"]
    assert export.returncode == 0 and "left out 1 span that had not ended" in export.said


def test_files_that_rotation_deletes_in_an_outage_are_still_sent(path, backend, following):
    backend.answer = answering(503)
    job(path, "a")
    with following() as export:
        assert "trying on" in export.stderr.readline()
        for name in "bcd":
            job(path, f"before {name}")
            rotate(path)
            job(path, name)
            wait_for(lambda: holds(export, path))
        backend.answer = answering(200)
        wait_for(lambda: len(backend.taken) >= 7)
        job(path, "e")
    assert sorted(backend.taken) == ["a", "b", "before b", "before c", "before d", "c", "d", "e"]
    assert export.returncode == 0


def test_files_that_come_and_go_between_two_reads_are_kept(path):
    job(path, "a")
    with Log([path], follow=True) as log, contextlib.closing(FollowedFiles(log, None)) as files:
        files.read()
        for name in "bcde":
            rotate(path)
            job(path, name)
            wait_for(lambda: holds(psutil.Process(), path))
        files.read()
        assert sorted(log.traces()) == list("abcde")


def test_a_span_that_ends_after_a_rotation_is_sent_whole(path, backend, following):
    write(path, start("a"), start("b", "a"), end("b"))
    with following():
        wait_for(lambda: backend.taken)
        rotate(path)
        write(path, end("a", at=5, root=True))
    assert backend.taken == ["b", "a"]


@pytest.mark.parametrize("keeps_a_copy", [True, False])
def test_a_log_emptied_in_an_outage_is_found_in_its_copy_or_reported(
    path, backend, following, keeps_a_copy
):
    backend.answer = answering(503)
    job(path, "a")
    with following() as export:
        wait_for(lambda: backend.requests)
        job(path, "b")
        assert "trying on" in export.stderr.readline()
        tried = len(backend.requests)
        wait_for(lambda: len(backend.requests) > tried)
        if keeps_a_copy:
            shutil.copy(path, f"{path}.1")
        os.truncate(path, 0)
        job(path, "c")
        backend.answer = answering(200)
        wait_for(lambda: "c" in backend.taken)
    assert sorted(backend.taken) == (["a", "b", "c"] if keeps_a_copy else ["a", "c"])
    assert (export.returncode, "spans are lost" in export.said) == (not keeps_a_copy,) * 2


@pytest.mark.parametrize("suffix", [None, ".1", "-20270102", ".saved"])
def test_started_again_it_neither_repeats_nor_skips(path, backend, following, suffix):
    job(path, "from before")
    rotate(path, ".7")
    write(path, start("a"), start("b", "a"), end("b"))
    with following():
        wait_for(lambda: backend.taken)
    job(path, "c")
    if suffix:
        rotate(path, suffix)
    write(path, end("a", at=5, root=True))
    with following() as export:
        wait_for(lambda: len(backend.taken) >= 3)
    assert (sorted(backend.taken), export.returncode) == (["a", "b", "c"], 0)


def test_what_was_refused_is_sent_by_the_next_export(path, backend, following):
    backend.answer = answering(401)
    job(path, "a")
    with following() as export:
        assert "401" in export.stderr.readline()
        backend.answer = answering(200)
        rotate(path)
        job(path, "b")
        wait_for(lambda: backend.taken)
    assert export.returncode == 1 and "1 of 2 spans" in export.said
    with following() as export:
        wait_for(lambda: len(backend.taken) > 1)
    assert (backend.taken, export.returncode) == (["b", "a"], 0)


def test_a_file_that_rotation_deleted_between_two_exports_is_reported(path, backend, following):
    job(path, "a")
    with following():
        wait_for(lambda: backend.taken)
    for name in "bc":
        job(path, name)
        rotate(path)
    job(path, "d")
    with following() as export:
        wait_for(lambda: len(backend.taken) >= 3)
    assert sorted(backend.taken) == ["a", "c", "d"]
    assert export.returncode == 1 and "is gone" in export.said


def test_an_endpoint_that_asks_for_an_hour_is_left_alone_and_the_spans_count_as_unsent(
    path, backend, following
):
    backend.answer = answering(429, **{"Retry-After": "3600"})
    job(path, "a")
    with following() as export:
        assert "trying on" in export.stderr.readline()
        job(path, "b")
    assert (len(backend.requests), export.returncode) == (1, 1)
    assert "2 of 2 spans were not delivered" in export.said


def test_spans_without_ids_are_not_sent_again_from_their_renamed_file(path, backend, following):
    write(path, {"name": "a", "start": T0, "end": T0 + 1})
    with following():
        wait_for(lambda: backend.taken)
    rotate(path)
    write(path, {"name": "b", "start": T0, "end": T0 + 1})
    with following():
        wait_for(lambda: "b" in backend.taken)
    assert backend.taken == ["a", "b"]
