"""Prebuilt agents with middleware, subagents and files, as deepagents has them."""

from typing import Annotated

from langchain.agents import AgentState, create_agent, middleware
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config
from langgraph.types import Command
from support.agents import ask, asks, model

from tracetui.tracers import Tracer

PLAN = "# Bergen\ntrain: unknown\nhotel: unknown\n"
SUMMARY = "Kim asked after a lamp and a rug."


def merged(files, written):
    return {path: file for path, file in (files | written).items() if file is not None}


class WithFiles(AgentState):
    files: Annotated[dict, merged]


@tool
def write_file(file_path: str, content: str | None) -> str:
    """Write a file, past the node's output."""
    file = None if content is None else {"content": content, "encoding": "utf-8"}
    get_config()["configurable"]["__pregel_send"]([("files", {file_path: file})])
    return f"Updated {file_path}"


@tool
def get_order(order: str) -> str:
    """Look an order up."""
    return f"{order} left the depot"


@tool
def refund_order(order: str) -> str:
    """Refund an order."""
    return f"{order} is refunded"


@tool
def search_trains(to: str) -> str:
    """Find trains."""
    return "IC 71 leaves at 08:10"


def say(text):
    return {"messages": [{"role": "user", "content": text}]}


def trace_agent(path, *replies, tools=(write_file,), **options):
    agent = create_agent(model(*replies), tools, state_schema=WithFiles, **options)
    with Tracer(path):
        agent.invoke(say("Plan a weekend in Bergen."))
    return path


def trace_planner(path):
    """It writes a plan, asks two subagents at once, and edits the plan."""
    subagents = {
        "rail": create_agent(
            model(ask("search_trains", to="Bergen"), "Take the early train."),
            [search_trains],
            name="rail",
        ),
        "hotels": create_agent(model("The Fjord Inn has a room."), name="hotels"),
    }

    @tool
    def task(subagent_type: str, description: str) -> str:
        """Ask a subagent."""
        return subagents[subagent_type].invoke(say(description))["messages"][-1].text

    return trace_agent(
        path,
        ask("write_file", file_path="/plan.md", content=PLAN),
        asks(
            ("task", {"subagent_type": "rail", "description": "Find a train."}),
            ("task", {"subagent_type": "hotels", "description": "Find a hotel."}),
        ),
        ask("write_file", file_path="/plan.md", content=PLAN.replace("n: unknown", "n: IC 71")),
        "It is all planned.",
        tools=[write_file, task],
    )


def trace_chat(path):
    """Four turns on the thread `kim`, with five middleware. The third waits for an approval."""
    chat = model(
        *(ask("get_order", order="A17"), "The lamp is on its way."),
        *(ask("get_order", order="B42"), "So is the rug."),
        *(ask("refund_order", order="B42"), "Your money is back."),
        "Goodbye.",
    )
    agent = create_agent(
        chat,
        [get_order, refund_order],
        system_prompt="You work in a shop.",
        checkpointer=InMemorySaver(),
        middleware=[
            middleware.PIIMiddleware("email"),
            middleware.SummarizationMiddleware(
                model(SUMMARY), trigger=("messages", 13), keep=("messages", 6)
            ),
            middleware.HumanInTheLoopMiddleware({"refund_order": True}),
            middleware.ModelCallLimitMiddleware(thread_limit=100),
            middleware.ToolCallLimitMiddleware(thread_limit=100),
        ],
    )
    turns = [
        say("Where is my lamp?"),
        say("And my rug? I am kim@plumbers.test"),
        say("Refund the rug."),
        Command(resume={"decisions": [{"type": "approve"}]}),
        say("Thanks."),
    ]
    with Tracer(path):
        for turn in turns:
            agent.invoke(turn, {"configurable": {"thread_id": "kim"}})
    return path


STACK = (
    '  File "/venv/lib/python3.11/site-packages/langgraph/pregel.py", line 7, in run\n'
    "    step()\n"
    '  File "/srv/app.py", line 12, in fetch\n'
    "    reply = queue.get()\n"
    '  File "/usr/lib/python3.11/queue.py", line 171, in get\n'
    "    self.not_empty.wait()\n"
)
