"""A large log that other processes help to index, as the explorer's is."""

import os

import pytest
from support.logs import span, write

from tracetui.spans.log import Log

RUNS = [str(number) for number in range(300)]


@pytest.fixture
def log(path):
    """Each run has a span at either end of the file."""
    children = [span("b", "a", trace=run, at=int(run), input="x" * 60_000) for run in RUNS]
    write(path, *children, "stray", *[span("a", trace=run, at=int(run)) for run in RUNS])
    with Log([path], follow=True) as log:
        log.poll()
        log.index.delegate()
        yield log


def runs(log):
    while log.read(1):
        pass
    return log.traces()


def test_the_newest_run_comes_first_and_new_lines_do_not_wait(log, path):
    assert log.read(0) and log.traces()[-1] == RUNS[-1] and 0 < log.progress < 1
    write(path, span("a", trace="new", at=999))
    assert log.read(0) and log.traces()[-1] == "new"
    assert runs(log) == [*RUNS, "new"]
    assert {log.summary(run).spans for run in RUNS} == {2}
    assert [line.number for line in log.bad_lines()] == [301]


def test_a_log_that_is_emptied_meanwhile_starts_over(log, path):
    os.truncate(path, 0)
    write(path, span("a", trace="new"))
    assert runs(log) == ["new"] and log.bad_line_count == 0
