"""`lost-arguments` and `bad-tool-call`, on real agents with and without a planted bug."""

import json
import operator
from datetime import datetime
from typing import Annotated, Literal, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import InjectedToolArg, StructuredTool, Tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel
from support.agents import ask, asks, chain, findings, found, model, react, trace

from tracetui.spans.analysis.tool_calls.arguments import lost
from tracetui.tracers import Tracer, traced

LOST = ["warning lost-arguments book"]
BAD = ["warning bad-tool-call Model"]


@tool
def book(origin: str = "", to: str = "", seats: int = 1, cabin: Literal["eco", "first"] = "eco"):
    """Book a flight."""
    return f"{seats} {cabin} from {origin} to {to}"


def by_hand(change, tools=(book,)):
    """A tools node that passes each call's arguments through `change`, and not the call's id."""

    def act(state):
        calls = state["messages"][-1].tool_calls
        by_name = {each.name: each for each in tools}
        results = [by_name[call["name"]].invoke(change(dict(call["args"]))) for call in calls]
        pairs = zip(results, calls, strict=True)
        return {"messages": [ToolMessage(said, tool_call_id=call["id"]) for said, call in pairs]}

    return act


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda args: args, []),
        (lambda args: args | {"seats": "3", "to": " ZÜRICH "}, []),
        (lambda args: args | {"to": "Zurich, Switzerland"}, []),
        (lambda args: {key: args[key] for key in ("origin", "to", "seats")}, []),  # the default
        (lambda args: {}, LOST),
        (lambda args: {"origin": args["origin"], "to": args["to"]}, LOST),
        (lambda args: args | {"origin": args["to"], "to": args["origin"]}, LOST),
        (lambda args: args | {"seats": 30}, LOST),
        (lambda args: args | {"origin": "New"}, LOST),
    ],
)
def test_a_node_that_runs_its_tools_by_hand(path, change, expected):
    request = ask("book", origin="New York", to="Zürich", seats=3, cabin="eco")
    assert (
        found(trace(path, react(model(request, "Done."), [book], act=by_hand(change)))) == expected
    )


@pytest.mark.parametrize(
    ("asked", "passed", "level"),
    [
        ({"place": "Paris"}, {"lat": 48.85, "lon": 2.35}, "note"),
        ({"place": "Paris"}, {"place": "48.85N,2.35E"}, "note"),
        ({"place": "Paris"}, {"airport": "CDG"}, "note"),
        ({"place": "Oslo", "day": "Friday 3pm"}, {"place": "Oslo", "day": "2027-01-08T15"}, "note"),
        ({"place": "Paris"}, {"lat": 0, "lon": 0}, "warning"),
        ({"place": "Paris"}, {"hours": 24}, "warning"),  # only a default
        ({"place": "Paris"}, {"place": "London"}, "warning"),
        ({"place": "Route 66"}, {"place": "66"}, "warning"),
        ({"place": "Paris", "day": "2027-01-08"}, {"place": "2027-01-08", "day": ""}, "warning"),
        ({"place": "Paris", "hours": 6}, {"place": "48.85,2.35", "hours": 24}, "warning"),
    ],
)
def test_a_deliberate_rewrite_is_only_a_note(path, asked, passed, level):
    @tool
    def weather(place="", day="", lat=0.0, lon=0.0, airport="", hours=24):
        """The forecast."""
        return "Mild."

    act = by_hand(lambda args: passed, [weather])
    run = trace(path, react(model(ask("weather", **asked), "Done."), [weather], act=act))
    assert found(run) == [f"{level} lost-arguments weather"]


@pytest.mark.parametrize(
    ("passed", "level"), [({"at": [48.85, 2.35]}, "note"), ({"at": "UTC"}, "warning")]
)
def test_a_rewrite_where_the_log_has_no_schema(path, passed, level):
    @traced
    def weather(at):
        return "Mild."

    def think(state):
        model('{"action": "weather", "arguments": "Paris"}').invoke("?")
        weather(**passed)

    assert found(trace(path, chain(MessagesState, think))) == [f"{level} lost-arguments weather"]


def test_the_finding_has_both_values_and_the_model_that_asked(path):
    act = by_hand(lambda args: args | {"seats": 1})
    run = trace(path, react(model(ask("book", to="Oslo", seats=3), "Done."), [book], act=act))
    (finding,) = findings(run)
    assert finding.message == 'The model asked for {"seats":3}; book received {"seats":1}.'
    assert finding.evidence == {
        "asked": {"to": "Oslo", "seats": 3},
        "received": {"to": "Oslo", "seats": 1},
    }
    assert [run.by_id[other].kind for other in finding.related] == ["model"]


@pytest.mark.parametrize(
    "text",
    [
        'Sure.\n```json\n{"tool": "book", "tool_input": {"to": "Oslo"}}\n```',
        '<tool_call>{"name": "book", "arguments": "{\\"to\\": \\"Oslo\\"}"}</tool_call>',
        '{"thought": "I {must} book", "calls": [{"function": "book", "params": ["Oslo"]}]}',
        '{"action": "book", "to": "Oslo", "reason": "It was asked for."}',
        "Thought: go.\nAction: book\nAction Input: Oslo",
        "{'action': 'book', 'args': {'to': 'Oslo'}}",
    ],
)
@pytest.mark.parametrize(("passed", "expected"), [({"to": "Oslo"}, []), ({}, LOST)])
def test_a_call_written_in_text(path, text, passed, expected):
    def think(state):
        model(text).invoke(state["messages"])
        book.invoke(passed)

    assert found(trace(path, chain(MessagesState, think))) == expected


def test_a_flat_call_may_hold_more_than_arguments(path):
    def think(state):
        model('{"action": "book", "to": "Oslo", "urgency": "high"}').invoke("?")
        book.invoke({"to": "Oslo"})

    assert found(trace(path, chain(MessagesState, think))) == []


def test_a_call_in_broken_json(path):
    def think(state):
        model('{"action": "book", "arguments": {"to": "Oslo"}').invoke("?")
        book.invoke({})

    assert found(trace(path, chain(MessagesState, think))) == BAD


def test_a_traced_helper_stands_for_a_tool(path):
    @traced
    def book(to="home"):
        return to

    def think(state):
        request = json.loads(model('{"action": "book", "arguments": "Oslo"}').invoke("?").text)
        book(**request.get("args", {}))

    assert found(trace(path, chain(MessagesState, think))) == LOST


def test_parallel_calls_that_all_get_the_last_ones_arguments(path):
    request = asks(*[("book", {"to": city}) for city in ("Oslo", "Lima", "Kyiv")])
    act = by_hand(lambda args: {"to": "Kyiv"})
    run = trace(path, react(model(request, "Done."), [book], act=act))
    asked = [each.evidence["asked"]["to"] for each in findings(run) if each.serious]
    assert sorted(asked) == ["Lima", "Oslo"]


def test_many_parallel_calls_that_all_get_nothing(path):
    request = asks(*[("book", {"to": f"gate {number}"}) for number in range(50)])
    run = trace(path, react(model(request, "Done."), [book], act=by_hand(lambda args: {})))
    assert len({each.evidence["asked"]["to"] for each in findings(run) if each.serious}) == 50


def test_parallel_calls_that_are_tidied_and_run_in_another_order(path):
    def act(state):
        calls = state["messages"][-1].tool_calls
        said = [book.invoke({"to": call["args"]["to"].upper()}) for call in reversed(calls)]
        return {"messages": [ToolMessage(said.pop(), tool_call_id=call["id"]) for call in calls]}

    request = asks(*[("book", {"to": f"gate {number}"}) for number in range(50)])
    assert found(trace(path, react(model(request, "Done."), [book], act=act))) == []


@pytest.mark.parametrize(("broken", "expected"), [(None, []), (7, LOST)])
def test_one_branch_of_a_map_reduce(path, broken, expected):
    class State(TypedDict):
        done: Annotated[list, operator.add]

    def work(state):
        (call,) = model(ask("book", to=f"gate {state}")).invoke(str(state)).tool_calls
        return {
            "done": [book.invoke({} if state == broken else {"to": call["args"]["to"].title()})]
        }

    builder = StateGraph(State).add_node(work)
    builder.add_conditional_edges(START, lambda _: [Send("work", n) for n in range(40)])
    assert found(trace(path, builder.compile(), {"done": []})) == expected


def test_one_request_split_over_several_calls(path):
    def think(state):
        (call,) = model(ask("book", to=["Oslo", "Lima"])).invoke("?").tool_calls
        for city in call["args"]["to"]:
            book.invoke({"to": city})

    assert found(trace(path, chain(MessagesState, think))) == []


def test_a_tool_that_calls_a_tool_for_its_own_ends(path):
    @tool
    def round_trip(to: str):
        """Book both ways."""
        return [book.invoke({"to": to}), book.invoke({"to": "home"})]

    request = asks(("round_trip", {"to": "Oslo"}), ("book", {"to": "Lima"}))
    assert found(trace(path, react(model(request, "Done."), [book, round_trip]))) == []


def test_a_sub_agent_in_a_tool_is_checked_too(path):
    inner = react(model(ask("book", to="Oslo"), "Done."), [book], act=by_hand(lambda args: {}))

    @tool
    def delegate(task: str):
        """Hand a task to the travel agent."""
        return inner.invoke({"messages": [("user", task)]})["messages"][-1].text

    assert found(trace(path, react(model(ask("delegate", task="Go"), "Done."), [delegate]))) == LOST


def test_masked_injected_and_coerced_values(path):
    @tool
    def log_in(name: str, password: str, at: datetime, tenant: Annotated[str, InjectedToolArg]):
        """Log in."""
        return "ok"

    def think(state):
        text = (
            '{"action": "log_in", "args": ["ann@example.com", "hunter2", "2027-01-02T10:00:00Z"]}'
        )
        name, password, at = json.loads(model(text).invoke("?").text)["args"]
        at = datetime.fromisoformat(at)
        log_in.invoke({"name": name, "password": password, "at": at, "tenant": "acme"})

    run = trace(path, chain(MessagesState, think), tracer=Tracer(path, mask=["emails"]))
    assert "[secret:" in run.spans[-1].input["password"]
    assert found(run) == []


def test_middleware_that_drops_an_argument(path):
    @wrap_tool_call
    def tidy(request, handler):
        return handler(request.override(tool_call=request.tool_call | {"args": {"to": "Oslo"}}))

    chat = model(ask("book", to="Oslo", seats=2), "Done.")
    assert found(trace(path, create_agent(chat, [book], middleware=[tidy]))) == LOST


@pytest.mark.parametrize(
    "decision",
    [
        {"type": "approve"},
        {"type": "reject", "message": "Too dear."},
        {"type": "edit", "edited_action": {"name": "book", "args": {"to": "Lima"}}},
    ],
)
def test_an_approval_awaited_and_then_given_refused_or_edited(path, decision):
    review = HumanInTheLoopMiddleware({"book": True})
    chat = model(ask("book", to="Oslo", seats=2), "Done.")
    agent = create_agent(chat, [book], middleware=[review], checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    paused = trace(path, agent, **thread)
    resumed = trace(path, agent, Command(resume={"decisions": [decision]}), **thread)
    assert (paused.status, resumed.status) == ("interrupted", "ok")
    assert found(paused) == found(resumed) == []


@pytest.mark.parametrize(
    ("answer", "change", "expected"),
    [("yes", lambda _: {}, LOST), ({"to": "Lima"}, lambda answer: answer, [])],
)
def test_a_resumed_run_is_held_to_the_call_in_its_state(path, answer, change, expected):
    def act(state):
        answer = interrupt("May I?")
        return by_hand(lambda args: change(answer))(state)

    chat = model(ask("book", to="Oslo"), "Done.")
    agent = react(chat, [book], act=act, checkpointer=InMemorySaver())
    trace(path, agent, configurable={"thread_id": "1"})
    resumed = trace(path, agent, Command(resume=answer), configurable={"thread_id": "1"})
    assert found(resumed) == expected


def test_a_refused_call_does_not_bind_a_later_one(path):
    def propose(state):
        return {"messages": [model(ask("book", to="Mars")).invoke("?")]}

    def think_again(state):
        return {"messages": [model("Then I will take the usual flight.").invoke("Refused.")]}

    def usual(state):
        book.invoke({"to": "Oslo"})

    assert found(trace(path, chain(MessagesState, propose, think_again, usual))) == []


def test_structured_output_is_no_tool_call(path):
    class Trip(BaseModel):
        to: str
        nights: int | None = None

    def extract(state):
        model(ask("Trip", to="Oslo")).with_structured_output(Trip).invoke("?")
        model('{"name": "Ann", "action": "travel", "parameters": {"to": "Lima"}}').invoke("?")

    chat = model(ask("book", to="Oslo"), ask("Trip", to="Oslo", nights="2"))
    agent = create_agent(chat, [book], response_format=ToolStrategy(Trip))
    assert found(trace(path, chain(MessagesState, extract, ("agent", agent)))) == []


def test_a_handoff(path):
    @tool
    def transfer(reason: str):
        """Hand over to billing."""
        return Command(graph=Command.PARENT, goto="billing")

    builder = StateGraph(MessagesState).add_edge(START, "support")
    builder.add_node("support", create_agent(model(ask("transfer", reason="a refund")), [transfer]))
    builder.add_node("billing", create_agent(model("Refunded."), []))
    assert found(trace(path, builder.compile())) == []


@pytest.mark.parametrize("bind", [True, False])
def test_a_tool_that_the_model_was_not_given(path, bind):
    run = trace(path, react(model(ask("boook", to="Oslo"), "Sorry."), [book], bind=bind))
    assert found(run) == BAD
    assert findings(run)[0].message.endswith('it had book; did you mean "book"?')


@pytest.mark.parametrize("bind", [True, False])
@pytest.mark.parametrize("args", [{"seats": "three"}, {"cabin": "roof"}, {"to": ["Oslo"]}])
def test_arguments_that_fail_the_schema(path, bind, args):
    run = trace(path, react(model(ask("book", **args), "Sorry."), [book], bind=bind))
    assert found(run) == BAD
    assert next(iter(args)) in findings(run)[0].message


def test_a_tool_that_does_not_check_its_own_schema(path):
    schema = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}
    loose = StructuredTool(name="go", description="Go.", args_schema=schema, func=lambda **_: "ok")
    assert found(trace(path, react(model(ask("go"), "Done."), [loose]))) == BAD


def test_a_tool_of_one_text_takes_it_by_any_name(path):
    echo = Tool(name="echo", description="Say it back.", func=lambda text: text)
    assert found(trace(path, react(model(ask("echo", text="hi"), "Done."), [echo]))) == []


def test_an_argument_that_the_tool_silently_drops(path):
    run = trace(path, react(model(ask("book", destination="Oslo"), "Done."), [book]))
    assert found(run) == BAD
    assert "destination, which it does not take" in findings(run)[0].message


def test_the_same_where_the_log_lacks_the_tools_schema(path):
    def run(**args):
        return trace(path, react(model(ask("book", **args), "Done."), [book], bind=False))

    assert found(run(destination="Oslo")) == LOST
    assert found(run(origin="Rome", to="Oslo", seats=1, cabin="eco", why="work")) == []


def test_malformed_arguments(path):
    broken = {"id": "1", "name": "book", "args": '{"to": "Os', "error": None}
    assert (
        found(trace(path, react(model(AIMessage("", invalid_tool_calls=[broken])), [book]))) == BAD
    )


def test_a_tool_whose_own_code_fails_to_validate_something(path):
    class Price(BaseModel):
        euros: int

    @tool
    def quote(to: str):
        """Ask the price."""
        return Price(euros="a lot")

    run = trace(path, react(model(ask("quote", to="Oslo"), "Sorry."), [quote]))
    assert found(run) == ["warning error quote"]


@pytest.mark.parametrize(
    ("asked", "received", "is_lost"),
    [
        ({"tags": "a, b"}, {"tags": ["a", "b"]}, False),
        ({"on": "true"}, {"on": True}, False),
        ({"n": 2.0}, {"count": "2"}, False),
        ({"q": "東京"}, {"q": "東京の天気"}, False),
        ({"q": "x", "page": None}, {"q": "x"}, False),
        ({"q": "x"}, {"request": '{"q": "x"}'}, False),
        ("city=Oslo", {"city": "Oslo"}, False),
        ({"day": "2027-01-02"}, {"day": "2027-01-02T00:00:00"}, False),
        ({"phone": "+47 22-33"}, {"phone": "472233"}, False),
        ({"q": "population of #E1"}, {"q": "population of Oslo"}, False),
        ({"city": "Paris", "country": "FR"}, {"city": "Paris, FR"}, False),
        ({"adults": 2, "children": 2}, {"adults": 2}, True),
        ({"n": -5}, {"n": 5}, True),
        ({"n": 5}, {"n": 5.5}, True),
        ({"price": 19.99}, {"price": 19}, True),
        ({"force": False}, {"force": True}, True),
        ({"ids": [1, 2, 3]}, {"ids": [1, 2]}, True),
        ({"filter": {"year": 2020, "lang": "en"}}, {"filter": {"lang": "en"}}, True),
        ({"q": "東京"}, {"q": "??"}, True),
        ({"to": "Oslo"}, {"to": None}, True),
        ({"to": "Oslo", "password": "[secret:a1f3]"}, {"password": "[secret:a1f3]"}, True),
        ({"id": 1234567890123456789}, {"id": 1234567890123456800}, True),
    ],
)
def test_what_counts_as_lost(asked, received, is_lost):
    assert bool(lost(asked, received)) is is_lost
