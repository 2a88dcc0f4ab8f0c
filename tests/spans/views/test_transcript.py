import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState
from support.agents import ask, chain, findings, model, react, trace
from support.logs import span, write
from support.stories import SUMMARY, get_order, say, trace_chat, trace_planner

from tracetui.spans import load
from tracetui.spans.views.transcript import History, history, transcript
from tracetui.tracers import Tracer


def entries(*runs):
    history = History()
    return [entry for run in runs for entry in transcript(run, findings(run), history)]


def told(*runs):
    return [
        f"{'  ' * entry.depth}{entry.kind} {entry.lead}{entry.text}"
        for entry in entries(*runs)
        if entry.kind != "run"
    ]


def test_a_thread_reads_as_one_conversation(path):
    assert told(*load(trace_chat(path))) == [
        "system You work in a shop.",
        "user Where is my lamp?",
        'call get_order order="A17"',
        "result A17 left the depot",
        "assistant The lamp is on its way.",
        "user And my rug? I am kim@plumbers.test",
        "user (PIIMiddleware[email].before_model) And my rug? I am [REDACTED_EMAIL]",
        'call get_order order="B42"',
        "result B42 left the depot",
        "assistant So is the rug.",
        "user Refund the rug.",
        'call refund_order order="B42"',
        "pause for a decision on refund_order",
        'resume {"decisions": [{"type": "approve"}]}',
        "result refund_order: B42 is refunded",
        "assistant Your money is back.",
        "user Thanks.",
        f"summary {SUMMARY}",
        "assistant Goodbye.",
    ]


def test_one_run_of_a_thread_only_counts_what_came_before(path):
    runs = load(trace_chat(path))
    assert told(runs[2]) == [
        "system You work in a shop.",
        "earlier 8 earlier messages",
        "user Refund the rug.",
        'call refund_order order="B42"',
        "pause for a decision on refund_order",
    ]
    assert not any("lamp?" in line for line in told(runs[1]) + told(runs[3]) + told(runs[4]))
    assert told(runs[3])[1:4] == [
        'resume {"decisions": [{"type": "approve"}]}',
        'call refund_order order="B42"',
        "result B42 is refunded",
    ]


def test_subagents_that_ran_side_by_side_come_each_within_its_call(path):
    (run,) = load(trace_planner(path))
    lines = told(run)
    rail = lines.index('call task subagent_type="rail", description="Find a train."')
    assert lines[rail + 1 : rail + 6] == [
        "  subagent rail",
        '  call search_trains to="Bergen"',
        "  result IC 71 leaves at 08:10",
        "  assistant Take the early train.",
        "result task: (that answer)",
    ]
    assert lines[-2:] == [
        "file edited /plan.md\n # Bergen\n-train: unknown\n+train: IC 71\n hotel: unknown",
        "assistant It is all planned.",
    ]
    leads_to = {entry.text: run.by_id[entry.span].name for entry in entries(run)}
    assert leads_to['to="Bergen"'] == "search_trains"


@pytest.mark.parametrize("has_checkpointer", [True, False])
def test_the_same_words_said_twice_come_twice(path, has_checkpointer):
    agent = create_agent(model("Sure?"), checkpointer=InMemorySaver() if has_checkpointer else None)
    messages = []
    with Tracer(path):
        for _ in range(3):
            sent = [*([] if has_checkpointer else messages), HumanMessage("Yes.")]
            config = {"configurable": {"thread_id": "1"}}
            messages = agent.invoke({"messages": sent}, config)["messages"]
    assert told(*load(path)) == ["user Yes.", "assistant Sure?"] * 3


def test_what_nodes_write_and_put_into_prompts_is_told_as_theirs(path):
    chat = model("A draft.")

    def write_up(state):
        return {"messages": [chat.invoke([*state["messages"], HumanMessage("Be brief.")])]}

    def scold(state):
        return {"messages": [HumanMessage("Again.")]}

    graph = chain(MessagesState, write_up, scold, ("scold_more", scold))
    assert told(trace(path, graph, say("Write."))) == [
        "user Write.",
        "prompt Be brief.",
        "assistant (write_up) A draft.",
        "user (scold) Again.",
        "user (scold_more) Again.",
    ]


def test_a_call_of_no_tool_has_its_refusal_and_its_finding_in_place(path):
    run = trace(path, react(model(ask("get_oder", order="A17"), "Sorry."), [get_order]))
    kinds = [entry.kind for entry in entries(run)]
    assert kinds[:3] == ["run", "user", "call"] and kinds.index("failure") < kinds.index(
        "assistant"
    )
    assert "bad-tool-call" in entries(run)[3].title


def test_a_long_history_is_not_read_again_for_each_turn(path, monkeypatch):
    turns = 60
    replies = [ask("get_order", order=f"A{turn}") for turn in range(turns)]
    run = trace(path, react(model(*replies, "Done."), [get_order]), recursion_limit=200)
    read, reads = history.read_message, []
    monkeypatch.setattr(history, "read_message", lambda value: reads.append(1) or read(value))
    assert len(transcript(run, [])) == 2 * turns + 3
    assert len(reads) < 10 * turns


KEYS = st.sampled_from(["messages", "role", "content", "update", "tool_calls", "files", "resume"])
VALUES = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(["", "user", "assistant", "tool", "system"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(VALUES, VALUES, st.sampled_from(["graph", "node", "model", "tool", "function"]))
def test_any_values_can_be_told(tmp_path_factory, given, output, kind):
    fields = {"input": given, "output": output, "wrote": ["files"]}
    lines = [span("top", kind=kind, **fields)]
    lines += [span(each, "top", kind=each, **fields) for each in ("node", "model", "tool", "graph")]
    (run,) = load(write(tmp_path_factory.mktemp("any") / "run.jsonl", *lines))
    assert all(isinstance(entry.lead + entry.text, str) for entry in transcript(run, []))


def test_a_history_that_the_program_edited_does_not_repeat_the_user(path):
    agent = create_agent(model("Hello.  Bye."))
    first = [("user", "One.")]
    with Tracer(path):
        agent.invoke({"messages": first})
        agent.invoke({"messages": [*first, ("assistant", "Hello."), ("user", "Two.")]})
    assert [line for line in told(*load(path)) if line.startswith("user")] == [
        "user One.",
        "user Two.",
    ]
