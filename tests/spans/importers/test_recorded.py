"""What the real SDKs wrote for the demo's agents tells the same story as our own tracer."""

import re
from collections import Counter

import pytest
from support.foreign import RECORDED
from support.logs import rows

from tracetui.fixtures.demo import trace_demo
from tracetui.fixtures.foreign.record import AGENTS
from tracetui.spans import load
from tracetui.spans.log import Log

SDKS = ["openinference", "openllmetry", "langsmith", "langfuse", "mlflow"]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    path = tmp_path_factory.mktemp("ours") / "run.jsonl"
    trace_demo(path, *AGENTS, pace=0)
    return load(path)


@pytest.fixture(params=SDKS)
def theirs(request):
    return load(RECORDED / f"{request.param}.jsonl")


def told(runs, kind, tell):
    """Steps that ran side by side may have started in any order."""
    return [Counter(repr(tell(s)) for s in run.spans if s.kind == kind) for run in runs]


def said(message):
    calls = [(call["id"], call["name"], call["args"]) for call in message.get("tool_calls", ())]
    return message["role"], message["content"], calls


def test_the_same_calls_tokens_statuses_and_threads(ours, theirs):
    def facts(run):
        summary = run.summary
        return (
            summary.model_calls,
            summary.tool_calls,
            summary.usage,
            summary.status,
            summary.thread,
        )

    assert list(map(facts, theirs)) == list(map(facts, ours))


def test_the_same_conversations(ours, theirs):
    def tell(span):
        tools = [(tool["name"], tool["parameters"]["required"]) for tool in span.tools or ()]
        return span.model, span.usage, list(map(said, span.input)), said(span.output), tools

    assert told(theirs, "model", tell) == told(ours, "model", tell)


def test_the_same_nodes_routes_retries_and_questions(ours, theirs):
    def tell(span):
        return span.name, span.step, span.status, span.next, span.attempt, span.interrupt

    assert told(theirs, "node", tell) == told(ours, "node", tell)
    assert told(theirs, "router", lambda s: s.name) == told(ours, "router", lambda s: s.name)


def test_the_same_tools_and_documents(ours, theirs):
    def tell(span):
        return span.name, span.status, span.output, span.call_id

    assert told(theirs, "tool", tell) == told(ours, "tool", tell)
    assert told(theirs, "retriever", tell) == told(ours, "retriever", tell)


def test_the_same_findings(ours, theirs):
    def rules(run):
        return sorted((f.rule, f.level) for f in run.findings if f.rule != "gap")

    assert list(map(rules, theirs)) == list(map(rules, ours))
    assert ("lost-arguments", "warning") in rules(theirs[0])


@pytest.mark.parametrize(
    "file", ["openinference.jsonl", "langsmith.jsonl", "mlflow.jsonl", "console.log"]
)
def test_an_error_has_its_type_and_traceback(file):
    [tool] = [s for run in load(RECORDED / file) for s in run.spans if s.name == "get_weather"]
    assert tool.error == "KeyError: 'Olympus Mons'"
    assert "return _STATIONS[city]" in tool.traceback


@pytest.mark.parametrize("file", sorted(RECORDED.glob("*.*l*")), ids=lambda file: file.name)
def test_the_run_list_agrees_with_the_opened_runs(file):
    with Log([file]) as log:
        log.read_all()
        assert log.traces()
        for trace in log.traces():
            assert log.summary(trace) == log.run(trace).summary


@pytest.mark.parametrize("file", sorted(RECORDED.glob("*.*l*")), ids=lambda file: file.name)
def test_a_fixture_tells_nothing_of_the_machine(file):
    assert not re.search(r"/(home|Users|root|tmp|usr|work)/", file.read_text())


def test_commands_work_on_a_foreign_file():
    file = RECORDED / "openinference.jsonl"
    assert [hit["name"] for hit in rows("search", "kind:tool Olympus", file)] == ["get_weather"]
    steps = {(step["kind"], step["name"]): step["count"] for step in rows("stats", file)}
    assert steps["node", "fetch_guide"] == 4
    assert rows("diff", file, RECORDED / "console.log")
