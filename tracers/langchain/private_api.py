"""All that the tracer takes from LangGraph's private parts.

Callbacks do not say whether a chain is a graph or a router, what a node's code is, or which of its
keys reached the state. The frames that sent the callback do. Every function here answers "unknown"
when they are not as expected, so that a change in LangGraph costs a label and never a run.
"""

import re
import sys
import weakref
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

from tracetui.tracers.signals import reraise_if_from_signal
from tracetui.tracers.source_code import code_of, source_of

END = "__end__"
_GRAPHS = {"Pregel.stream", "Pregel.astream"}
_ROUTERS = {"BranchSpec._route", "BranchSpec._aroute"}
_ROUTE = "branch:to:"
_SCRATCHPAD = "__pregel_scratchpad"
_SENDS = "__pregel_tasks"
_LANGGRAPHS_OWN = re.compile("/langgraph/(prebuilt|pregel)/")
_NOT_STATE = ("__pregel", "__resume__", "__interrupt__", "__error", "__no_writes__", "join:")


def sender() -> FrameType | None:
    """The frame that sent the current callback. Call it from the handler's method."""
    frame: FrameType | None = sys._getframe(3)  # past this, the method, and its dispatcher
    for _ in range(6):
        if frame is None:
            break
        is_manager = "CallbackManager" in frame.f_code.co_qualname
        frame = frame.f_back
        if is_manager:
            return frame
    return None


def handlers() -> list[object]:
    """All that are being given the current callback."""
    frame: FrameType | None = sys._getframe()
    while frame and "CallbackManager" not in frame.f_code.co_qualname:
        frame = frame.f_back
    return getattr(frame and frame.f_locals.get("self"), "handlers", [])


def graph_of(frame: FrameType | None) -> object:
    """The compiled graph that is starting, if it is one that sent the callback."""
    return frame.f_locals.get("self") if frame and frame.f_code.co_qualname in _GRAPHS else None


def is_router(frame: FrameType | None) -> bool:
    """Whether a node's child was called to choose an edge."""
    for _ in range(4):
        if frame is None:
            break
        if frame.f_code.co_qualname in _ROUTERS:
            return True
        frame = frame.f_back
    return False


def router_name(frame: FrameType | None) -> str:
    """For a router that LangGraph has no name for: a lambda or a partial."""
    code = _code_run_by(frame and frame.f_locals.get("self"))
    return code.co_name.strip("<>") if code else "router"


def is_paused(graph: FrameType) -> bool | None:
    """Whether a graph that ends without an exception has only paused."""
    status = getattr(graph.f_locals.get("loop"), "status", None)
    return None if status is None else status != "done"


def state_keys(graph: object) -> Collection[str] | None:
    return getattr(graph, "channels", None)


def input_keys(graph: object) -> Collection[str]:
    """Those that a graph takes from its input. Empty if its state has no keys."""
    builder = getattr(graph, "builder", None)
    keys = getattr(builder, "schemas", {}).get(getattr(builder, "input_schema", None), ())
    return () if "__root__" in keys else keys


def wanted_keys(graph: Any) -> list[str]:
    """Those that a caller may mean to set: of its input, and of its state but for its results."""
    keys = list(input_keys(graph))
    try:
        builder = graph.builder
        if builder.input_schema.__module__.startswith("langchain."):  # middleware's are private
            return keys
        has_own_output = builder.output_schema is not builder.state_schema
        others = {*keys, *(builder.schemas[builder.output_schema] if has_own_output else ())}
        return keys + [key for key in builder.channels if key not in others]
    except (AttributeError, KeyError):
        return keys


def misrouted(graph: object, chosen: Iterable[str]) -> dict[str, list[str]]:
    """The field `known_nodes`, if any of the `chosen` is none of a graph's nodes."""
    nodes = getattr(graph, "nodes", None)
    for name in chosen:
        if nodes and name not in nodes and name != END:
            return {"known_nodes": [name for name in nodes if not name.startswith("__")]}
    return {}


def calls_remote_graph(graph: object, node: str) -> bool:
    """Whether a node is, or its function uses, a `RemoteGraph`, which sends no callbacks."""
    subgraphs = getattr(getattr(graph, "nodes", {}).get(node), "subgraphs", ())
    return not all(hasattr(subgraph, "channels") for subgraph in subgraphs)


def tool_of(frame: FrameType | None) -> tuple[CodeType | None, Any, bool]:
    """Of the tool that is starting: its code, its schema, and whether it returns errors as text."""
    if frame is None:
        return None, None, False
    tool = frame.f_locals.get("self")
    function = _async_action(tool) if frame.f_code.co_name == "arun" else None
    code = code_of(function or getattr(tool, "func", None) or getattr(tool, "_run", None))
    settings = getattr(tool, "__dict__", {})
    handles_errors = settings.get("handle_tool_error") or settings.get("handle_validation_error")
    return code, getattr(tool, "args_schema", None), bool(handles_errors)


def has_handled_error(tool: FrameType | None) -> bool:
    return tool is not None and tool.f_locals.get("status") == "error"


def has_run(tool: FrameType | None) -> bool:
    """Whether the tool's arguments have passed its schema."""
    return tool is not None and "tool_args" in tool.f_locals


def _async_action(tool: Any) -> Any:
    """None if the tool's plain function is run on a thread instead."""
    if hasattr(tool, "coroutine"):
        return tool.coroutine
    method = getattr(tool, "_arun", None)
    return None if getattr(method, "__qualname__", "") == "BaseTool._arun" else method


def _code_run_by(runnable: Any) -> CodeType | None:
    return code_of(getattr(runnable, "func", None) or getattr(runnable, "afunc", None))


@dataclass(frozen=True, slots=True)
class Node:
    """What is the same on each visit to a node."""

    code: CodeType | None
    source: str | None
    has_keys: bool
    """Whether it updates a state with keys, which a task or a bare value has not."""
    is_subgraph: bool
    hides_output: bool
    """Whether a `TracePolicy` shows tracers something else than what it returned."""
    may_end: bool
    """Whether its only way on is a router, which writes nothing when it chooses the end."""
    edges: list[str]


_nodes: "weakref.WeakKeyDictionary[Any, Node]" = weakref.WeakKeyDictionary()


def visit(frame: FrameType | None) -> tuple[Node, Iterable[tuple[str, Any]] | None, Any] | None:
    """The node that is starting, the queue that will hold its writes, and its scratchpad."""
    try:
        names = frame.f_locals  # type: ignore[union-attr]
        sequence, task = names["self"], names["config"]["configurable"]
        node = _nodes.get(sequence) or _nodes.setdefault(sequence, _describe(sequence))
        return node, getattr(task["__pregel_send"], "__self__", None), task.get(_SCRATCHPAD)
    except Exception as error:
        reraise_if_from_signal(error)
        return None


def unanswered_interrupts(scratchpad: Any) -> int:
    """How many calls of `interrupt()` raised, in a node that has returned all the same."""
    counter = getattr(getattr(scratchpad, "interrupt_counter", None), "_counter", None)
    return max(0, counter() - len(scratchpad.resume)) if counter else 0


def _describe(sequence: Any) -> Node:
    steps = sequence.steps
    code = _code_run_by(steps[0])
    if code and _LANGGRAPHS_OWN.search(code.co_filename):
        code = None
    entries = [entry for step in steps for entry in getattr(step, "writes", ())]
    channels = [getattr(entry, "channel", "") for entry in entries]
    return Node(
        code=code,
        source=source_of(code) if code else None,
        has_keys="_get_updates" in _names(entries, "mapper", "__name__"),
        is_subgraph=hasattr(type(getattr(steps[0], "bound", steps[0])), "get_state_history"),
        hides_output=_hides_output(getattr(sequence, "trace_policy", None)),
        may_end=not (any(channels) or _ROUTERS.isdisjoint(_names(steps, "func", "__qualname__"))),
        edges=[name.removeprefix(_ROUTE) for name in channels if name.startswith(_ROUTE)],
    )


def _names(holders: list[Any], function: str, name: str) -> list[str]:
    return [getattr(getattr(holder, function, None), name, "") for holder in holders]


def _hides_output(policy: Any) -> bool:
    """`create_agent` gives each node a policy of its own, which by default changes nothing."""
    process = getattr(policy, "process_outputs", None)
    return process is not None and not getattr(process, "__module__", "").startswith("langchain.")


def outcome(node: Node, writes: Iterable[tuple[str, Any]]) -> tuple[list[str], list[str]]:
    """The state keys that a visit wrote, and the nodes that it chose to go to."""
    wrote, chosen = [], []
    for channel, value in writes:
        if channel.startswith(_ROUTE):
            chosen.append(channel[len(_ROUTE) :])
        elif channel == _SENDS:
            chosen.append(value.node)
        elif channel not in wrote and not channel.startswith(_NOT_STATE):
            wrote.append(channel)
    return wrote, _without_fixed_edges(chosen, node)


def _without_fixed_edges(chosen: list[str], node: Node) -> list[str]:
    for edge in node.edges:
        if edge in chosen:
            chosen.remove(edge)
    if len(chosen) > 1:
        return list(dict.fromkeys(chosen))
    return chosen or ([END] if node.may_end else [])
