"""An agent runs again from its log, and stops where it differs."""

import asyncio
import operator
import os
import socket
import time
from typing import Annotated, TypedDict

import httpx
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt
from langgraph_supervisor import create_supervisor
from support.tracing import graph_of, of_kind, only_run

from tracetui import Diverged, Rerun, Tracer, load, traced
from tracetui.fixtures.scripted import ScriptedModel, tool_call
from tracetui.spans import InputError

THREAD = {"configurable": {"thread_id": "1"}}


@pytest.fixture
def refund(effects):
    @tool
    def refund(order: str) -> str:
        """Refund an order."""
        effects.append(order)
        return f"refunded {order}"

    return refund


@pytest.fixture
def ask(chat, refund):
    def ask(order="seven", prompt="Be kind.", **options):
        agent = create_agent(chat(**options), [refund], system_prompt=prompt)
        return agent.invoke({"messages": order})["messages"]

    return ask


def test_the_whole_replies_come_back_with_no_request_or_effect(path, record, ask, server, effects):
    recorded = record(ask)
    with Rerun(path):
        again = ask()
    assert again[1::2] == recorded[1::2]
    assert again[2].content == "refunded seven"
    assert (server.posted, effects) == ([], [])
    ask()
    assert effects == ["seven"]


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (
            {"prompt": "Be brief."},
            r"messages\[0\].content\n +recorded: Be kind.\n +now: +Be brief.",
        ),
        ({"temperature": 0.5}, "in params.temperature"),
        ({"extra_body": {"route": "fast"}}, "in the parameter extra_body"),
    ],
)
def test_an_edit_stops_it_and_is_named(path, record, ask, server, edit, said):
    record(ask)
    with pytest.raises(Diverged, match=said), Rerun(path):
        ask(**edit)
    assert server.posted == []


def test_no_handler_hides_a_stop_and_nothing_goes_live_after_one(
    path, record, ask, refund, effects
):
    record(ask)
    with pytest.raises(Diverged, match="stopped at call 1"), Rerun(path, live="refund"):
        for call in (lambda: ask("eight"), lambda: refund.invoke({"order": "nine"})):
            with pytest.raises(BaseException, match="stopped"):
                call()
    assert effects == []


def test_a_live_model_runs_no_tool_unasked(path, record, ask, server, effects):
    record(ask)
    with pytest.raises(Diverged, match=r"eight.* not in the recording"), Rerun(path, allow="model"):
        ask("eight")
    assert (len(server.posted), effects) == (1, [])


def test_a_recorded_rerun_says_how_each_call_was_served(path, tmp_path, record, ask):
    record(ask)
    new = tmp_path / "new.jsonl"
    with Rerun(path, allow="model", answer={"refund": "denied"}), Tracer(new):
        assert ask()[-1].text == "You said: denied"
    run = only_run(new)
    assert [span.served for span in run.spans if span.served] == ["recorded", "given", "live"]
    assert [span.cached for span in of_kind(run, "model")] == [True, None]
    assert (run.root.recording, run.root.recorded_run) == (str(path), only_run(path).trace)
    with Rerun(new):
        assert ask()[-1].text == "You said: denied"


def test_a_span_id_makes_one_call_live_even_if_it_has_changed(path, record, ask, server):
    record(ask)
    first, second = of_kind(only_run(path), "model")
    with Rerun(path, live=second.id[-8:]):
        ask()
    assert len(server.posted) == 1
    with pytest.raises(Diverged, match="call 3"), Rerun(path, live=first.id):
        ask(prompt="Be brief.")
    assert len(server.posted) == 2


def test_calls_that_are_left_out_are_a_difference(path, record, ask):
    record(ask)
    with pytest.raises(Diverged, match="3 recorded calls were not made"), Rerun(path):
        pass


def test_a_reply_streams_whether_or_not_it_did(path, record, chat):
    async def stream():
        return [chunk.text async for chunk in chat().astream("a rather long question")]

    said = record(lambda: chat().invoke("a rather long question").text)
    with Rerun(path):
        pieces = asyncio.run(stream())
    assert "".join(pieces) == said
    assert len(pieces) > 2


def test_equal_calls_of_parallel_branches_keep_their_own_answers(path, record):
    class Votes(TypedDict):
        votes: Annotated[list, operator.add]

    def run(order):
        model = ScriptedModel(replies=["a", "b", "c"])

        def vote(seat):
            time.sleep(0.03 * order[seat])
            return {"votes": [model.invoke("Vote").text]}

        builder = StateGraph(Votes).add_node(vote)
        builder.add_conditional_edges(START, lambda _: [Send("vote", n) for n in range(3)])
        return builder.compile().invoke({"votes": []})

    recorded = record(lambda: run([0, 1, 2]))
    with Rerun(path):
        assert run([2, 1, 0]) == recorded


def test_a_tool_pauses_again_and_another_answer_is_a_difference(path, record, chat, effects):
    @tool
    def wire(amount: str) -> str:
        """Wire money."""
        effects.append(interrupt(("sure?", amount)))
        return "sent"

    def run(answer):
        agent = create_agent(chat(), [wire], checkpointer=InMemorySaver())
        (paused,) = agent.invoke({"messages": "5"}, THREAD)["__interrupt__"]
        return paused.value, agent.invoke(Command(resume=answer), THREAD)["messages"][-1].text

    recorded = record(lambda: run("yes"))
    with Rerun(path):
        assert run("yes") == recorded == (("sure?", "5"), "You said: sent")
    with pytest.raises(Diverged, match=r"resume\[0\]"), Rerun(path):
        run("no")
    assert effects == []


def test_middleware_over_several_turns(path, record, chat, refund, effects):
    def run():
        approval = HumanInTheLoopMiddleware({"refund": True})
        agent = create_agent(chat(), [refund], middleware=[approval], checkpointer=InMemorySaver())
        for order in ("one", "two"):
            agent.invoke({"messages": order}, THREAD)
            state = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
        return [message.text for message in state["messages"]]

    recorded = record(run)
    with Rerun(path):
        assert run() == recorded
    assert effects == []


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_handoff_neither_doubles_the_conversation_nor_keeps_a_stale_reply(path, record, refund):
    def run():
        work = ScriptedModel(replies=[tool_call("c2", "refund", order="7"), "Done."])
        boss = ScriptedModel(replies=[tool_call("c1", "transfer_to_clerk"), "It is done."])
        team = create_supervisor([create_agent(work, [refund], name="clerk")], model=boss)
        messages = team.compile().invoke({"messages": [("user", "Refund 7")]})["messages"]
        return [(each.type, each.text, getattr(each, "usage_metadata", None)) for each in messages]

    recorded = record(run)
    with Rerun(path):
        assert run() == recorded
    with pytest.raises(Diverged, match="--allow transfer_to_clerk"), Rerun(path, live="model"):
        run()


def test_a_tools_own_write_to_the_state_is_made_again(path, record, effects):
    @tool
    def save(text: str, config: RunnableConfig) -> str:
        """Save a file, as the tools of deepagents do."""
        effects.append(text)
        config["configurable"]["__pregel_send"]([("value", {"a.txt": (text,)})])
        return "saved"

    graph = graph_of(write=lambda _: {"steps": [save.invoke({"text": "hi"})]})
    record(lambda: graph.invoke({}))
    with Rerun(path):
        assert graph.invoke({}) == {"steps": ["saved"], "value": {"a.txt": ("hi",)}}
    assert effects == []


def test_the_prompts_of_one_generate_call_are_answered_each(path, record, chat):
    def run():
        result = chat().generate([[HumanMessage("one")], [HumanMessage("two")]])
        return [choices[0].text for choices in result.generations], result.llm_output

    recorded = record(run)
    with Rerun(path):
        assert run() == recorded


def test_a_node_that_is_recorded_as_a_tool_is_answered(path, record, effects):
    @traced(kind="tool")
    def post(state):
        effects.append("posted")
        return {"value": 1}

    record(lambda: graph_of(post=post).invoke({}))
    with Rerun(path):
        assert graph_of(post=post).invoke({})["value"] == 1
    assert effects == []


def test_other_code_is_kept_off_the_network_and_a_live_tool_is_not(path, record, server):
    @tool
    def look() -> int:
        """Ask the shop."""
        return httpx.post(server.url + "/stock", json={}).status_code

    def post(state):
        look.invoke({})
        socket.create_connection(("127.0.0.1", server.server_port)).close()

    record(lambda: graph_of(post=post).invoke({}))
    with pytest.raises(Diverged, match="node post connects to 127"), Rerun(path, live="look"):
        graph_of(post=post).invoke({})
    with Rerun(path, allow="network"):
        graph_of(post=post).invoke({})
    assert len(server.posted) == 1


def test_a_model_needs_no_key_and_none_is_left_set(path, record, chat, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    said = record(lambda: chat().invoke("Hi").text)
    with Rerun(path):
        model = type(chat())(model="gpt-4o-mini", base_url=server.url)
        assert "OPENAI_API_KEY" not in os.environ
        assert model.invoke("Hi").text == said


def test_what_cannot_be_rerun_is_refused(path, tmp_path, record, ask):
    with pytest.raises(InputError, match="no log at"):
        Rerun(path)
    (old := tmp_path / "old.jsonl").write_text(
        '{"name": "a", "start": 1700000000, "end": 1700000001}\n'
    )
    with pytest.raises(InputError, match=r"another tool's.*tracetui run -o"):
        Rerun(old)
    record(ask, content=False)
    assert load(path)[0].root.command is None
    with pytest.raises(InputError, match="no content"):
        Rerun(path)
    path.unlink()
    record(ask)
    with pytest.raises(InputError, match="no such step"):
        Rerun(path, live="refnud")
    with pytest.raises(InputError, match="not a pattern"):
        Rerun(path, ignore="(")
