"""`repeated-call`, `loop`, `retry` and `prompt-growth`: going round, with and without reason."""

import itertools
import operator
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.caches import InMemoryCache
from langchain_core.tools import tool
from langgraph.errors import GraphRecursionError
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import RetryPolicy, Send
from support.agents import ask, asks, chain, findings, found, model, react, trace

from tracetui.tracers import Tracer

AT_ONCE = RetryPolicy(initial_interval=0.001, jitter=False)


class Work(TypedDict, total=False):
    draft: str
    verdict: str
    rounds: int
    notes: Annotated[list, operator.add]


def answering(*results):
    """A tool named `look` that gives these in turn, and then the last for ever."""
    coming = itertools.chain(results, itertools.repeat(results[-1]))

    @tool
    def look(at: str):
        """Look at something."""
        if isinstance(result := next(coming), Exception):
            raise result
        return result

    return look


def cycle(*nodes, until):
    builder = StateGraph(Work).add_sequence(nodes)
    first, *_, last = [*builder.nodes] * 2
    builder.add_conditional_edges(last, lambda state: END if until(state) else first)
    return builder.add_edge(START, first).compile()


def test_a_call_made_again_says_what_it_wasted(path):
    chat = model(ask("look", at="a"), ask("look", at="b"), ask("look", at="a"), "Done.")
    run = trace(path, react(chat, [answering("Working hours", "B", "Working hours")]))
    (finding,) = findings(run)
    third = run.calls.models[2]
    assert (finding.rule, finding.span) == ("repeated-call", third.id)
    assert finding.message.endswith(f"and {third.usage.total} tokens.")


@pytest.mark.parametrize(("shares_history", "expected"), [(False, []), (True, ["repeated-call"])])
def test_a_second_agent_repeats_a_call_only_if_it_saw_the_result(path, shares_history, expected):
    def agent(answer):
        graph = react(model(ask("look", at="a"), answer), [answering("A")])
        return graph if shares_history else lambda _: graph.invoke({"messages": [answer + "?"]})

    run = trace(path, chain(MessagesState, ("one", agent("One")), ("two", agent("Two"))))
    assert [finding.rule for finding in findings(run)] == expected


def test_code_that_calls_a_tool_or_a_model_twice(path):
    look, chat = answering("A"), model("Yes.")

    def check(state):
        look.invoke({"at": "a"})
        chat.invoke("Is it?")

    run = trace(path, chain(Work, check, ("check_again", check)), {})
    assert found(run) == ["note repeated-call look", "note repeated-call Model"]


def test_calls_that_differ_only_in_an_argument_named_id(path):
    @tool
    def fetch(id: int, type: str, role: str):
        """Fetch a record."""
        return "nothing"

    calls = [ask("fetch", id=number, type="tool", role="admin") for number in range(6)]
    assert found(trace(path, react(model(*calls, "Done."), [fetch]))) == []


@pytest.mark.parametrize("results", [["202"] * 6 + ["200"], ["still running"]])
def test_polling_with_a_wait_in_between(path, results):
    @tool
    def pause(seconds: int):
        """Let time pass."""
        return "ok"

    turns = [[ask("look", at="job"), ask("pause", seconds=5)] for _ in range(7)]
    chat = model(*itertools.chain(*turns), "That is all.")
    assert found(trace(path, react(chat, [answering(*results), pause]))) == []


def test_a_node_that_polls(path):
    replies = iter(["no"] * 8 + ["yes"])

    def peek(state):
        return {"verdict": next(replies), "rounds": state["rounds"] + 1}

    graph = cycle(peek, until=lambda state: state["verdict"] == "yes")
    assert found(trace(path, graph, {"rounds": 0})) == []


def test_calling_again_after_an_error_or_beside_a_twin(path):
    twins = asks(("look", {"at": "b"}), ("look", {"at": "b"}))
    chat = model(ask("look", at="a"), ask("look", at="a"), twins, "Done.")
    run = trace(path, react(chat, [answering(TimeoutError("slow"), "A")]))
    assert found(run) == ["note error look"]


def test_cached_and_sampled_replies(path):
    cached, sampled = model("Yes.", cache=InMemoryCache()), model("Heads.", "Tails.")

    def twice(state):
        for chat in (cached, cached, sampled, sampled):
            chat.invoke("Well?")

    assert found(trace(path, chain(Work, twice), {})) == []


def test_an_agent_that_is_stuck_on_one_call(path):
    chat = model(*[ask("look", at="a") for _ in range(6)], "I give up.")
    run = trace(path, react(chat, [answering("No results.")]))
    assert found(run) == ["warning loop tools", "note repeated-call Model"]
    assert "went round 5 times with the same results" in findings(run)[0].message


def test_tasks_that_follow_each_other_are_not_parallel(path):
    chat, look = model(*[ask("look", at="a") for _ in range(6)], "No."), answering("Nothing.")

    @task
    def think(messages):
        return chat.invoke(messages)

    @task
    def act(call):
        return look.invoke(call)

    @entrypoint()
    def agent(messages):
        while (reply := think(messages).result()).tool_calls:
            messages = [*messages, reply, act(reply.tool_calls[0]).result()]

    run = trace(path, agent, ["Go on."])
    assert [finding.rule for finding in findings(run)] == ["loop", "repeated-call"]


def reflection(drafts, until):
    writer, critic = model(*drafts), model("Too vague.")

    def write(state):
        draft = writer.invoke(f"{state['verdict']} {state['draft']}").text
        return {"draft": draft, "rounds": state["rounds"] + 1}

    def review(state):
        return {"verdict": critic.invoke(state["draft"]).text}

    return cycle(write, review, until=until), {"draft": "", "verdict": "", "rounds": 0}


def test_a_reflection_that_only_a_counter_ends(path):
    run = trace(path, *reflection(["The same."], lambda state: state["rounds"] == 8))
    assert [each for each in found(run) if "repeated-call" not in each] == ["warning loop review"]


def test_a_reflection_that_improves(path):
    drafts = [f"Draft {number}." for number in range(8)]
    assert found(trace(path, *reflection(drafts, lambda state: state["rounds"] == 8))) == []


@pytest.mark.parametrize("drafts", [["A.", "B."], [f"Draft {number}." for number in range(99)]])
def test_a_reflection_that_reaches_the_recursion_limit(path, drafts):
    graph, given = reflection(drafts, lambda state: False)
    run = trace(path, graph, given, raises=GraphRecursionError, recursion_limit=25)
    (loop,) = [finding for finding in findings(run) if finding.rule == "loop"]
    assert loop.level == "warning" and "until the recursion limit" in loop.message


def test_a_long_job_that_reaches_the_limit_is_no_loop(path):
    chat = model(*[ask("look", at=str(number)) for number in range(20)])
    graph = react(chat, [answering(*map(str, range(20)))])
    run = trace(path, graph, raises=GraphRecursionError, recursion_limit=20)
    assert found(run) == ["error error LangGraph"]


@pytest.mark.parametrize("update", [{}, {"notes": ["tick"]}])
def test_counting_and_collecting_are_progress(path, update):
    def tick(state):
        return {"rounds": state["rounds"] + 1} | update

    graph = cycle(tick, ("rest", lambda state: None), until=lambda state: state["rounds"] == 20)
    assert found(trace(path, graph, {"rounds": 0})) == []


def test_items_in_turn_that_all_get_the_same_answer(path):
    chat = model("Fine.")

    def grade(state):
        prompt = [("user", f"Page {state['rounds']}"), ("user", "Is it fine?")]
        return {"verdict": chat.invoke(prompt).text}

    def advance(state):
        return {"rounds": state["rounds"] + 1}

    graph = cycle(grade, advance, until=lambda state: state["rounds"] == 10)
    assert found(trace(path, graph, {"rounds": 0})) == []


def test_a_log_without_content_raises_no_alarm(path):
    chat = model(*[ask("look", at=str(number)) for number in range(8)], "Done.")
    run = trace(path, react(chat, [answering("A")]), tracer=Tracer(path, content=False))
    assert run.summary.tool_calls == 8 and found(run) == []


def test_retries_in_a_fan_out_stay_apart(path):
    failures = {"a": 2, "b": 0, "c": 1}

    def fetch(name):
        model("Fetching.").invoke(name)
        failures[name] -= 1
        if failures[name] >= 0:
            raise ConnectionError(name)

    builder = StateGraph(Work).add_node(fetch, retry_policy=AT_ONCE)
    builder.add_conditional_edges(START, lambda _: [Send("fetch", name) for name in failures])
    run = trace(path, builder.compile(), {})
    retries = {run.by_id[f.span].input: f for f in findings(run) if f.rule == "retry"}
    assert {name: f.evidence["errors"] for name, f in retries.items()} == {
        "a": ["ConnectionError: a"] * 2,
        "c": ["ConnectionError: c"],
    }
    assert "succeeded on attempt 3" in retries["a"].message and "20 tokens" in retries["a"].message
    assert not any(finding.serious for finding in findings(run))


def test_a_tool_that_middleware_retries(path):
    again = ToolRetryMiddleware(initial_delay=0, jitter=False)
    look = answering(TimeoutError("slow"), "A")
    agent = create_agent(model(ask("look", at="a"), "Done."), [look], middleware=[again])
    assert found(trace(path, agent)) == ["note error look", "note retry look"]


def test_retries_that_all_fail(path):
    def fetch(state):
        raise ConnectionError("reset")

    graph = StateGraph(Work).add_node(fetch, retry_policy=AT_ONCE).add_edge(START, "fetch")
    run = trace(path, graph.compile(), {}, raises=ConnectionError)
    assert found(run) == ["error error fetch", "note retry fetch"]


@pytest.mark.parametrize(("page", "expected"), [(10, []), (2000, ["note prompt-growth Model"])])
def test_a_history_that_fills_with_tool_results(path, page, expected):
    chat = model(*[ask("look", at=str(number)) for number in range(6)], "Done.")
    pages = [f"page {number} " * page for number in range(6)]
    assert found(trace(path, react(chat, [answering(*pages)]))) == expected


def test_a_history_that_is_pasted_into_itself(path):
    chat = model("Noted.")

    def talk(state):
        chat.invoke(state["messages"])
        return {"messages": [("user", " ".join(message.text for message in state["messages"]))]}

    graph = chain(MessagesState, *[(f"turn_{number}", talk) for number in range(8)])
    run = trace(path, graph, {"messages": [("user", "some words " * 30)]})
    assert found(run) == ["warning prompt-growth Model"]
