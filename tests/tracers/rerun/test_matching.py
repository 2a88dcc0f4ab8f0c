"""Fresh ids, readings of the clock and masked texts are no difference. Where in doubt, it stops."""

import datetime
import time
import uuid

import pytest

from tracetui import Diverged, Rerun, traced

ORDERS = [str(uuid.uuid4()) for _ in range(2)]


@traced(kind="tool")
def echo(value):
    return value


@traced(kind="tool")
def orders():
    return ORDERS


def key(word):
    return f"sk-{word}Qx7Lm2Vb9Rt4Qx7Lm2Vb9Rt4Zz"


@pytest.mark.parametrize(
    "fresh",
    [
        lambda: f"request {uuid.uuid4()}",
        lambda: {uuid.uuid4().hex: 1},
        lambda: f"It is {datetime.datetime.now().isoformat()}.",
        lambda: f"at {time.time()}",
        lambda: f"use {key(uuid.uuid4().hex[:6])} now",
        lambda: {"password": uuid.uuid4().hex[:12]},
    ],
)
def test_a_fresh_value_matches_and_the_answer_has_it(path, record, fresh):
    record(lambda: echo(fresh()))
    with Rerun(path):
        assert echo(value := fresh()) == value


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("due 2019-05-01T10:00:00", "due 2019-05-02T10:00:00"),
        ("due 2019-05-01", f"due {datetime.date.today()}"),
        (f"use {key('a')} now", f"use {key('b')} never"),
        (f"use {key('a')}", f"use {key('b')}\nand more"),
        ([ORDERS[0], ORDERS[0]], [str(uuid.uuid4()), str(uuid.uuid4())]),
        ({"id": "a"}, {"id": "b"}),
        (1, True),
    ],
)
def test_another_value_is_a_difference_and_is_masked(path, record, old, new):
    record(lambda: echo(old))
    with pytest.raises(Diverged, match="not in the recording") as raised, Rerun(path):
        echo(new)
    assert "Qx7L" not in str(raised.value)


def test_a_uuid_that_a_tool_returned_must_be_the_same(path, record):
    record(lambda: echo(orders()[0]))
    with pytest.raises(Diverged, match="call 2"), Rerun(path):
        echo(orders()[1])


def test_ignored_text_is_no_difference(path, record):
    record(lambda: echo("build 41 of shop"))
    with Rerun(path, ignore=r"build \d+"):
        assert echo("build 42 of shop") == "build 41 of shop"


def test_equal_calls_are_answered_in_order_and_once_each(path, record):
    answers = iter("ab")
    poll = traced(name="poll", kind="tool")(lambda: next(answers))
    record(lambda: [poll(), poll()])
    with pytest.raises(Diverged, match="call 3"), Rerun(path):
        assert [poll(), poll()] == ["a", "b"]
        poll()
