"""What a chain really is: LangChain reports graphs, nodes and routers all as chains."""

from types import FrameType
from typing import Any

from tracetui.tracers.langchain import nodes, private_api
from tracetui.tracers.langchain.runs import Step, step_at
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields


def started(
    step: Step, inputs: Any, event: Fields, sender: FrameType | None
) -> tuple[Fields, Fields]:
    """Give `step` its true kind, and return the fields and payloads of its start."""
    parent, metadata = step.parent, step.sent or {}
    if (graph := private_api.graph_of(sender)) is not None:
        step.kind, step.frame, step.graph = "graph", sender, graph
        return nodes.left_out(inputs, graph), {"input": inputs}
    if parent and _is_new_visit(step, metadata):
        return _node_started(step, parent, event, sender), {"input": inputs}
    if type(parent) is Step and parent.visit is not None and private_api.is_router(sender):
        step.kind = "router"
        if event.get("name") in (None, "", "RunnableCallable"):
            step.name = private_api.router_name(sender)
    elif _is_placeholder(inputs):
        return {}, {}
    return {}, {"input": inputs}


def _is_new_visit(step: Step, metadata: Fields) -> bool:
    is_elsewhere = metadata.get("langgraph_checkpoint_ns") != step.namespace
    return is_elsewhere and step.name == metadata.get("langgraph_node")


def _is_placeholder(inputs: Any) -> bool:
    """A streamed chain starts with this, and gives its input at its end."""
    given = inputs.get("input") if type(inputs) is dict and len(inputs) == 1 else None
    return type(given) is str and not given


def _node_started(node: Step, graph: OpenSpan, event: Fields, sender: FrameType | None) -> Fields:
    if graph.kind == "chain" and _is_superstep(event):
        graph.kind = "graph"
        graph.run.update(graph.id, {"kind": "graph"}, {})
    node.kind = "chain" if node.name == "__start__" else "node"
    node.namespace = namespace = node.sent["langgraph_checkpoint_ns"]
    superstep = node.sent.get("langgraph_step")
    fields: Fields = {"step": superstep} if type(superstep) is int else {}
    if above := step_at(graph):
        node.graph = above.graph if above.kind == "graph" else None
        if (attempt := _count_attempt(above, superstep, namespace)) > 1:
            fields["attempt"] = attempt
    node.visit = visit = private_api.visit(sender) or ()
    if visit and visit[0].code:
        node.code, fields["source"] = visit[0].code, visit[0].source
    return fields


def _is_superstep(event: Fields) -> bool:
    """Whether a node is a graph's own: a task may be called from any chain."""
    return any(str(tag).startswith("graph:step:") for tag in event.get("tags") or ())


def _count_attempt(graph: Step, superstep: Any, namespace: str) -> int:
    attempts = graph.attempts
    if attempts is None or graph.superstep != superstep:
        attempts = graph.attempts = {}
        graph.superstep = superstep
    attempt = attempts[namespace] = attempts.get(namespace, 0) + 1
    return attempt


def end(step: Step, output: Any, inputs: Any) -> None:
    """Only a streamed chain has `inputs`."""
    fields: Fields = {}
    if step.kind == "node":
        fields, output = nodes.returned(output, step)
        if "next" in fields:
            fields |= private_api.misrouted(step.graph, fields["next"])
        if step.visit and (caught := private_api.unanswered_interrupts(step.visit[2])):
            fields["caught_interrupts"] = caught
    elif step.name == "__start__" and step.visit:
        fields = _entry_fields(step)
    elif (step.frame or step.is_paused) and _has_paused(step):
        fields["status"] = "interrupted"
    payloads = {"output": output}
    if inputs is not None:
        payloads["input"] = inputs
        if step.root is None:
            fields |= step.run.asked(inputs)
    step.end(fields, payloads)


def _entry_fields(entry: Step) -> Fields:
    """Where a graph's first router sent the run, if that is nowhere."""
    node, writes, _ = entry.visit
    _, chosen = private_api.outcome(node, writes or ())
    fields: Fields = private_api.misrouted(entry.graph, chosen)
    return fields and fields | {"next": chosen}


def _has_paused(step: Step) -> bool:
    is_paused = private_api.is_paused(step.frame) if step.frame else None
    if is_paused is None:
        return step.is_paused
    if step.root and step.root.kind != "graph":  # a function around it goes by its last graph
        step.root.is_paused = is_paused
    return is_paused
