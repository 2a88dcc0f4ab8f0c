"""An exception from a signal handler reaches the program, wherever in the tracer it lands."""

import functools
import signal
import sys

import pytest
from support.system import SPARE_SIGNAL
from support.tracing import graph_of, named, noting, only_run

import tracetui.tracers
from tracetui import Tracer, span, traced

TRACER = tracetui.tracers.__path__[0]


def raise_timeout(*_):
    raise TimeoutError("out of time")


def remove_itself(number, frame):
    signal.signal(number, signal.SIG_IGN)
    raise TimeoutError("out of time")


class Deadline:
    def __call__(self, number, frame):
        raise TimeoutError("out of time")


@pytest.fixture(autouse=True)
def handler():
    before = signal.signal(SPARE_SIGNAL, raise_timeout)
    yield
    signal.signal(SPARE_SIGNAL, before)


def signalling_at(sign):
    waiting = [SPARE_SIGNAL]

    def mask(text):
        if text == sign and waiting:
            signal.raise_signal(waiting.pop())
        return text

    return mask


@pytest.mark.parametrize(
    "handler", [raise_timeout, remove_itself, Deadline(), functools.partial(raise_timeout, 1)]
)
def test_a_timeout_fails_the_node_whose_output_was_being_recorded(path, handler):
    signal.signal(SPARE_SIGNAL, handler)
    config = {"callbacks": [Tracer(path, mask=signalling_at("slow"))]}
    with pytest.raises(TimeoutError):
        graph_of(a=noting("slow"), b=noting("b")).invoke({}, config)
    run = only_run(path)
    assert [(span.name, span.status) for span in run.spans] == [
        ("LangGraph", "error"),
        ("a", "error"),
    ]
    assert named(run, "a").error == "TimeoutError: out of time"


async def test_so_it_does_in_an_async_run(path):
    async def node(state):
        return {"value": "slow"}

    with Tracer(path, mask=signalling_at("slow")), pytest.raises(TimeoutError):
        await graph_of(a=node).ainvoke({})


def test_a_timeout_at_any_call_within_the_tracer_reaches_the_program(path):
    @traced
    def look_up(city):
        with span("parse", input=(city, {"sky": ["clear"] * 9})) as block:
            block.set(output=city, usage={"input": 1, "output": 1})

    graph = graph_of(a=lambda state: look_up("Oslo " * 80))
    tracer, swallowed = Tracer(path), []
    for turn in range(1, 10_000, 3):
        calls = []

        def signal_at_this_turn(frame, event, _, calls=calls, turn=turn):
            if event == "call" and frame.f_code.co_filename.startswith(TRACER):
                if not frame.f_code.co_flags & 0x20:  # a generator may only be being closed
                    calls.append(frame.f_code.co_qualname)
                if len(calls) == turn:
                    sys.setprofile(None)
                    signal.raise_signal(SPARE_SIGNAL)

        sys.setprofile(signal_at_this_turn)
        try:
            graph.invoke({}, {"callbacks": [tracer]})
        except TimeoutError:
            continue
        finally:
            sys.setprofile(None)
        if len(calls) < turn:
            break
        swallowed.append(calls[-1])
    assert turn > 100
    assert swallowed == []


def test_a_handler_may_record_a_span_in_the_middle_of_another(path):
    rows = [{"text": "first", "at": (1,)}, {"text": "slow", "at": (2,)}]
    report, step = (traced(lambda rows: None, name=name) for name in ("report", "step"))
    signal.signal(SPARE_SIGNAL, lambda *_: report(rows))
    with Tracer(path, mask=signalling_at("slow")), span("job"):
        step(rows)
    expected = {"rows": [{"text": "first", "at": [1]}, {"text": "slow", "at": [2]}]}
    assert [span.input for span in only_run(path).spans[1:]] == [expected] * 2
