"""A run's extent, and what is known of a span that has not ended."""

import pytest
from msgspec.structs import asdict
from support.logs import T0, end, span, start, write

from tracetui.spans import load
from tracetui.spans.analysis.replay import Replay
from tracetui.spans.log import Log
from tracetui.spans.model.writer_process import this_writer


@pytest.mark.parametrize(
    "last_end",
    [T0 + 420_000_000, (T0 + 420_000_000) * 1000, T0 / 1e6 + 420, "2027-01-02T10:07:00Z"],
)
def test_a_run_lasts_until_its_last_span_ends(path, last_end):
    write(path, span("intake", took=10), span("draft", "intake", at=15, took=200))
    write(path, span("revise", "draft", at=300) | {"end": last_end})
    with Log([path]) as log:
        log.read_all()
        assert log.summary("t").duration == log.run("t").elapsed == 420_000_000


def test_a_traced_step_may_outlast_its_root(path):
    write(path, start("root"), start("later", "root"), end("root", root=True), end("later", at=9))
    with Log([path]) as log:
        log.read_all()
        assert log.summary("t").duration == log.run("t").summary.duration == 9000


def test_the_step_that_hung_took_an_unknown_time(path):
    (run,) = load(write(path, span("job", took=None), span("hung", "job", at=5, took=None)))
    assert list(map(run.duration_of, run.spans)) == [5000, None]


def test_thinking_and_arguments_are_signs_of_life(path):
    def token(at, **fields):
        return {"event": "token", "trace": "t", "id": "chat", "time": T0 + at} | fields

    write(path, start("chat", kind="model"), token(1, part="reasoning", text="Hmm"))
    write(path, token(2, text="Hi"), token(3, part="arguments", text='{"a'), token(4, text=""))
    chat = load(path)[0].root
    assert (chat.streamed, chat.first_token, chat.last_heard) == ("Hi", T0 + 1, T0 + 4)
    parts = {"content": "Hi", "reasoning": "Hmm", "arguments": '{"a'}
    assert chat.partial_output == {"role": "assistant", **parts}


def test_log_records_join_their_span_by_time_and_follow_a_replay(path):
    def logged(at, level, **fields):
        return {"event": "log", "trace": "t", "id": "job", "time": T0 + at, "level": level} | fields

    failure = logged(9, "error", logger="shop", text="No stock", traceback="Traceback ...")
    (run,) = load(write(path, failure, start("job"), logged(4, "info"), failure))
    job = run.root
    assert [(log.text, log.is_warning) for log in job.logs] == [(None, False), ("No stock", True)]
    assert (job.traceback, job.last_heard, run.summary.incomplete) == (None, T0 + 9, False)
    replay = Replay(run)
    for events in (0, 1, 1, -1, -1):
        replay.step(events)
        replay.read()
        assert replay.run.root.logs == (job.logs[: replay.position - 1] or None)


def test_a_later_stack_replaces_an_earlier_and_shows_how_long_the_step_hung(path):
    update = {"v": 2, "event": "update", "trace": "t", "id": "job"}
    stacks = [update | {"time": T0 + at, "stack": f"line {at}"} for at in (5, 9)]
    write(path, start("job", writer=asdict(this_writer()) | {"started": -9}), *stacks)
    with Log([path]) as log:
        log.read_all()
        run = log.run("t")
        assert log.index.entry("t").is_exact()
    assert (run.root.stack, run.duration_of(run.root)) == ("line 9", 9)
