"""Correct programs on stock libraries get no alarm, and the same with a planted bug do."""

from typing import Annotated

import pytest
from langchain.agents import AgentState, create_agent
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState
from langgraph.types import Command
from langgraph_supervisor import create_supervisor
from support.agents import ask, asks, found, model, trace
from support.logs import span, write

from tracetui.spans import load
from tracetui.tracers import Tracer

pytestmark = pytest.mark.filterwarnings("ignore:create_react_agent")


@pytest.mark.parametrize("content", [True, False])
@pytest.mark.parametrize("workers", [["billing"], ["billing", "legal"]])
def test_a_supervisor_team(path, workers, content):
    agents = [create_agent(model(f"{name} is done."), [], name=name) for name in workers]
    boss = model(asks(*[(f"transfer_to_{name}", {}) for name in workers]), "Done.")
    team = create_supervisor(agents, model=boss).compile()
    assert found(trace(path, team, tracer=Tracer(path, content=content))) == []


@pytest.mark.parametrize(
    ("key", "expected"), [("active_agent", []), ("activ_agent", ["warning dropped-write sales"])]
)
def test_a_swarms_handoff_that_carries_private_keys(path, key, expected):
    class Swarm(MessagesState):
        active_agent: str

    class Private(AgentState):
        notes: str

    @tool
    def transfer(state: Annotated[dict, InjectedState]):
        """Hand over to billing."""
        done = ToolMessage("Done.", tool_call_id=state["messages"][-1].tool_calls[0]["id"])
        update = state | {key: "billing", "messages": [*state["messages"], done]}
        return Command(graph=Command.PARENT, goto="billing", update=update)

    agent = create_agent(model(ask("transfer")), [transfer], state_schema=Private)
    builder = StateGraph(Swarm).add_edge(START, "sales")
    builder.add_node("sales", lambda state: agent.invoke(state | {"notes": "A refund."}))
    builder.add_node("billing", create_agent(model("Refunded."), []))
    assert found(trace(path, builder.compile())) == expected


def function(name, required):
    schema = {"type": "object", "properties": {required: {}}, "required": [required]}
    return {"type": "function", "name": name, "parameters": schema}


def namespace(name, *tools):
    return {"type": "namespace", "name": name, "tools": list(tools)}


FIND = {"type": "function_call", "call_id": "1", "name": "find", "arguments": '{"who": "Ann"}'}
SEARCH = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "x"}}


@pytest.mark.parametrize(
    ("tools", "block", "alarms"),
    [
        ([namespace("crm", function("find", "who"))], FIND, 0),
        ([namespace("crm", function("list", "who"))], FIND, 1),
        (
            [namespace("a", function("find", "who")), namespace("b", function("find", "id"))],
            FIND,
            0,
        ),
        ([{"type": "tool_search", "execution": "client"}], FIND, 0),
        ([{"type": "web_search"}, function("find", "who")], FIND, 0),
        ([{"type": "web_search"}, function("find", "id")], FIND, 1),
        ([{"type": "web_search_20250305", "name": "web_search"}], SEARCH, 0),
        ([{"type": "mcp", "server_label": "crm"}], {"type": "mcp_call", "name": "find"}, 0),
    ],
)
def test_namespaced_and_server_side_tools(path, tools, block, alarms):
    reply = {"role": "assistant", "content": [block]}
    (run,) = load(write(path, span("chat", kind="model", tools=tools, output=reply)))
    assert found(run) == ["warning bad-tool-call chat"] * alarms
