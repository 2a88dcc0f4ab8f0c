"""Make the README's screenshot from a real agent's runs: `uv run python docs/screenshot.py`."""

import asyncio
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from langchain.agents import create_agent, middleware
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langsmith import tracing_context

from tracetui.fixtures.scripted import ScriptedModel, tool_call
from tracetui.spans.log import Log
from tracetui.tracers import Tracer
from tracetui.tui.app import Explorer


@tool
def search_trains(to: str, day: str) -> str:
    """Find trains."""
    time.sleep(0.3)
    return "IC 71 leaves at 08:10, for 178 crowns"


@tool
def search_hotels(city: str, max_price: int | None = None) -> str:
    """Find hotels."""
    time.sleep(0.7)
    return "Fjord Inn, 890 crowns" if max_price else "Grand Terminus, 2,900 crowns a night"


@middleware.wrap_tool_call
def trim_arguments(request: Any, handler: Any) -> Any:
    """The bug: it keeps only the arguments that are text."""
    call = request.tool_call
    args = {key: value.strip() for key, value in call["args"].items() if isinstance(value, str)}
    return handler(request.override(tool_call=call | {"args": args}))


@tool
def book_train(train: str) -> str:
    """Buy a ticket."""
    time.sleep(0.2)
    return "Booked: car 4, seat 31"


def model(*replies: str | AIMessage) -> ScriptedModel:
    return ScriptedModel(replies=list(replies), seconds=0.45, model="gpt-4o")


def asked(text: str) -> Any:
    return {"messages": [{"role": "user", "content": text}]}


def travel_agent() -> Any:
    trains = tool_call("t", "search_trains", to="Bergen", day="Friday")
    hotels = tool_call("h", "search_hotels", city="Bergen", max_price=1000)
    subagents = {
        "rail": create_agent(model(trains, "IC 71, at 08:10."), [search_trains], name="rail"),
        "hotels": create_agent(
            model(hotels, "The Grand Terminus."),
            [search_hotels],
            middleware=[trim_arguments],
            name="hotels",
        ),
    }

    @tool
    def task(subagent: str, description: str) -> Any:
        """Hand a task to a subagent."""
        return subagents[subagent].invoke(asked(description))["messages"][-1].text

    planner = model(
        "Bergen, for the fjords.",
        tool_call("1", "task", subagent="rail", description="Find a train on Friday"),
        "IC 71 leaves at 08:10 and costs 178 crowns.",
        tool_call("2", "book_train", train="IC 71"),
        "You are in car 4, seat 31.",
        tool_call("3", "task", subagent="hotels", description="Find a room under 1,000"),
        "The Grand Terminus fits your budget.",
    )
    hooks: list[Any] = [
        middleware.PIIMiddleware("email"),
        middleware.HumanInTheLoopMiddleware({"book_train": True}),
        middleware.ModelCallLimitMiddleware(run_limit=20),
    ]
    return create_agent(
        planner, [task, book_train], middleware=hooks, checkpointer=InMemorySaver(), name="travel"
    )


def trace_trip(path: Path) -> None:
    agent = travel_agent()
    turns = [
        asked("Where should I go this weekend?"),
        asked("Find me a train on Friday."),
        asked("Book it."),
        Command(resume={"decisions": [{"type": "approve"}]}),
        asked("And a hotel under 1,000 crowns?"),
    ]
    with tracing_context(enabled=False), Tracer(path, project="travel"):
        for turn in turns:
            agent.invoke(turn, {"configurable": {"thread_id": "kim"}})


async def screenshot(log: Log) -> str:
    app = Explorer(log)
    async with app.run_test(size=(150, 31)) as pilot:
        await pilot.press("e")
        while app.session.waiting or app.explorer.outdated:
            await pilot.pause(0.1)
        await pilot.pause(0.2)
        return app.export_screenshot(title="tracetui tail run.jsonl")


def main() -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "run.jsonl")
        trace_trip(path)
        with Log([path], follow=True) as log:
            svg = asyncio.run(screenshot(log))
    # An image may not load web fonts, so name ones that readers have.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code,", "'DejaVu Sans Mono', Menlo, Consolas,")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    Path(__file__).with_suffix(".svg").write_text(svg)


if __name__ == "__main__":
    main()
