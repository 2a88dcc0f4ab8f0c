"""What real LangGraph.js agents sent under the manual's recipe."""

import json

import pytest
import requests
from support.foreign import RECORDED, listening

from tracetui.spans import Usage, load


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    with listening(log := tmp_path_factory.mktemp("js") / "run.jsonl") as url:
        for line in (RECORDED / "langgraph-js.jsonl").read_bytes().splitlines():
            requests.post(url, json=json.loads(line)).raise_for_status()
    return {run.root.name: run for run in load(log)}


def nodes(run):
    return [(s.name, s.status, s.wrote, s.next) for s in run.spans if s.kind == "node"]


def findings(run):
    return [(each.rule, each.level) for each in run.findings if each.rule != "gap"]


def test_the_manual_has_the_recipe_that_was_run():
    recipe = (RECORDED / "programs" / "tracing.mjs").read_text(encoding="utf-8")
    assert recipe in (RECORDED.parents[1] / "docs" / "other-tools.md").read_text(encoding="utf-8")


def test_an_agent_that_streams(runs):
    run = runs["LangGraph"]
    assert nodes(run) == [
        ("model_request", "ok", ["messages"], ["tools"]),
        ("tools", "ok", ["messages"], None),
        ("model_request", "ok", ["messages"], ["__end__"]),
    ]
    asked, answered = run.calls.models
    [tool] = [span for span in run.spans if span.kind == "tool"]
    [call] = asked.output["tool_calls"]
    assert (tool.call_id, tool.output) == (call["id"], "14 °C")
    assert answered.input[-1]["tool_call_id"] == call["id"]
    assert (run.summary.usage.input, run.summary.usage.output, findings(run)) == (200, 20, [])


def test_a_handoff_and_a_pause_are_no_errors(runs):
    run = runs["order"]
    assert nodes(run) == [
        ("take", "ok", ["item"], ["clerk"]),
        ("clerk", "ok", None, None),
        ("hand_off", "ok", None, None),
        ("approve", "interrupted", None, None),
    ]
    assert run.root.children[-1].interrupt == {"buy": "tea"}
    assert (run.summary.status, run.summary.thread, findings(run)) == ("interrupted", "order-7", [])


def test_two_nodes_write_one_key(runs):
    assert findings(runs["both"]) == [("write-conflict", "error")]


def test_the_run_that_crashed_the_script_arrives(runs):
    run = runs["weather"]
    [tool] = [span for span in run.spans if span.kind == "tool"]
    assert tool.error == run.root.error == "RangeError: no station in Atlantis"
    assert "/app/weather.mjs" in tool.traceback.splitlines()[1]
    assert (run.summary.usage, findings(run)) == (Usage(100, 10), [("error", "error")])
