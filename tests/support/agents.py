"""Small real LangGraph agents to plant bugs in, and what the rules say of them."""

import contextlib
import itertools

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from tracetui.fixtures.scripted import ScriptedModel
from tracetui.spans import load
from tracetui.tracers import Tracer

QUESTION = {"messages": [("user", "Go on.")]}
_ids = itertools.count()


class Model(ScriptedModel):
    """Gives a prepared message just as it is, and passes on any options that it is bound with."""

    def bind_tools(self, tools, **options):
        return super().bind_tools(tools)

    def _reply(self, prompt):
        script = self.replies[self.calls % len(self.replies)]
        if isinstance(script, AIMessage) and (
            script.invalid_tool_calls or script.response_metadata
        ):
            self.calls += 1
            return script.model_copy()
        return super()._reply(prompt)


def model(*replies, **options):
    return Model(replies=list(replies), **options)


def asks(*calls):
    """A reply with tool calls, each a name and its arguments."""
    made = [{"id": f"call_{next(_ids)}", "name": name, "args": args} for name, args in calls]
    return AIMessage("", tool_calls=made)


def ask(name, /, **args):
    return asks((name, args))


def chain(state, *nodes, **options):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.add_edge(START, next(iter(builder.nodes))).compile(**options)


def react(chat, tools, *, act=None, bind=True, **options):
    """The usual loop; `act` takes the place of `ToolNode`."""
    chat = chat.bind_tools(tools) if bind else chat
    builder = StateGraph(MessagesState)
    builder.add_node("agent", lambda state: {"messages": [chat.invoke(state["messages"])]})
    builder.add_node("tools", act or ToolNode(tools, handle_tool_errors=True))
    builder.add_edge(START, "agent").add_edge("tools", "agent")
    return builder.add_conditional_edges("agent", tools_condition).compile(**options)


def trace(path, graph, given=QUESTION, *, raises=(), tracer=None, **config):
    """Run `graph` and give back its run."""
    with tracer or Tracer(path), contextlib.suppress(raises):
        graph.invoke(given, {"recursion_limit": 100} | config)
    return load(path)[-1]


def found(run):
    """The findings, as `level rule span-name`."""
    return [f"{each.level} {each.rule} {run.by_id[each.span].name}" for each in findings(run)]


def findings(run):
    """All but gaps, which a busy machine may put in any real run."""
    return [each for each in run.findings if each.rule != "gap"]
