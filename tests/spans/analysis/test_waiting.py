"""A step that only waits for its callee does no work beside it."""

import pytest
from langchain.agents import create_agent
from langgraph_supervisor import create_supervisor
from support.agents import ask, found, model, trace
from support.logs import T0, span, start, tracetui, write

from tracetui.spans import load
from tracetui.spans.analysis.critical_path import critical_path
from tracetui.spans.analysis.intervals import most_at_once, own_intervals


@pytest.mark.filterwarnings("ignore:create_react_agent")
def test_a_supervisor_and_its_worker_take_turns(path):
    worker = create_agent(model("Refunded."), [], name="billing")
    team = create_supervisor([worker], model=model(ask("transfer_to_billing"), "Done."))
    run = trace(path, team.compile())
    assert most_at_once([own for each in run.spans for own in own_intervals(run, each)]) == 1
    assert len(run.calls.models) == 3 and set(run.calls.models) <= critical_path(run).keys()


@pytest.mark.parametrize(
    ("outer", "inner", "took", "expected"),
    [
        ("tool", "graph", 980, {"node": 0, "outer": 20, "inner": 980}),  # given the node's config
        ("chain", "model", 980, {"node": 0, "outer": 20, "inner": 980}),
        ("chain", "model", 300, {"node": 0, "outer": 1000}),  # a quick branch beside a slow one
        ("tool", "tool", 980, {"node": 0, "outer": 1000}),
    ],
)
def test_a_sibling_within_anothers_time(path, outer, inner, took, expected):
    write(
        path,
        span("node", kind="node", took=1000),
        span("outer", "node", kind=outer, took=1000),
        span("inner", "node", kind=inner, at=10, took=took),
    )
    waited = critical_path(load(path)[0])
    assert {each.id: micros / 1000 for each, micros in waited.items()} == expected


@pytest.mark.parametrize("part", [None, "reasoning", "arguments"])
def test_a_model_that_streams_is_alive_and_so_is_its_caller(path, part):
    token = {"event": "token", "trace": "t", "id": "chat", "time": T0 + 60 * 10**6, "text": ""}
    write(
        path,
        start("agent", kind="node"),
        start("call_model", "agent", at=1, kind="chain"),
        start("chat", "agent", at=2, kind="model"),
        token | {"part": part},
    )
    (run,) = load(path)
    run.frozen_at = T0 + 61 * 10**6
    assert found(run) == []
    run.frozen_at = T0 + 71 * 10**6
    assert found(run) == ["note unfinished chat"]
    running = [line for line in tracetui("show", path).stdout.splitlines() if "running now" in line]
    assert [line.partition(",")[0] for line in running] == ["running now: model chat"]
