"""`with span(...)`, and the imports that the manual teaches."""

import subprocess
import sys

import pytest
from support.tracing import graph_of, named, only_run, outline, python

from tracetui import Tracer, span


def test_a_block_nests_under_the_node_with_what_it_was_told(path, tracing):
    def research(state):
        ranked = ["b", "a"]
        with span("rank", kind="model", input="Order these.") as block:
            block.set(output=ranked, model="my-model", usage={"input": 812, "output": 40})
            block.set(cost=0.5)
            ranked.clear()

    graph_of(research=research).invoke({}, tracing)
    run = only_run(path)
    assert outline(run) == ["graph LangGraph", "  node research", "    model rank"]
    call = named(run, "rank")
    assert (call.input, call.output, call.model) == ("Order these.", ["b", "a"], "my-model")
    assert (run.usage.total, call.cost) == (852, 0.5)


def test_a_block_that_raises_keeps_the_tokens_that_it_had_spent(path):
    with Tracer(path), pytest.raises(KeyError), span("rank", kind="model") as block:
        block.set(usage={"prompt_tokens": 9, "completion_tokens": 1})
        raise KeyError("score")
    run = only_run(path)
    assert (run.root.error, run.usage.total) == ("KeyError: 'score'", 10)


def test_with_no_tracer_a_block_just_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with span("rank", input=1) as block:
        block.set(output=2, usage="nonsense")
    assert list(tmp_path.iterdir()) == []


def test_a_kind_that_is_none_is_refused():
    with pytest.raises(ValueError, match="kind must be one of"):
        span("rank", kind="llm")


def test_tracing_loads_no_framework_and_works_with_one_that_comes_later(path):
    program = python(
        """
        import sys
        from tracetui import Tracer, load, span, traced

        tracer = Tracer(sys.argv[1])
        with tracer, span("job"):
            traced(len)([{"a": (1,)}])
            print(sorted(sys.modules.keys() & {"langchain_core", "pydantic", "textual"}))
            from langchain_core.language_models import FakeListChatModel
            FakeListChatModel(responses=["In a block."]).invoke("?")
        FakeListChatModel(responses=["Given."], callbacks=[tracer]).invoke("?")
        kinds = [[span.kind for span in run.spans] for run in load(sys.argv[1])]
        print(kinds, "langgraph" in sys.modules)
        """,
        path,
    )
    kinds = [["function", "function", "model"], ["model"]]
    assert program.communicate() == (f"[]\n{kinds} False\n", "")


def test_python_dash_m_is_the_command(demo):
    command = [sys.executable, "-m", "tracetui", "runs", demo]
    assert "what time is it" in subprocess.check_output(command, text=True).lower()
