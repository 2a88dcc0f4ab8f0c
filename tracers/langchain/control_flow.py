"""The exceptions by which LangGraph pauses a run or hands it to another graph."""

from typing import Any

from tracetui.tracers.langchain import nodes, private_api
from tracetui.tracers.langchain.runs import Step, step_at
from tracetui.tracers.recorder import notes
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.serialize.introspect import is_a


def outcome(span: OpenSpan, error: BaseException) -> tuple[Fields, Fields] | None:
    """The fields and payloads of the end of a span that `error` left; None for a real error."""
    if is_a(error, "langgraph.ParentCommand"):
        fields, output = _handoff(span, error.args[0])
        lost = {"rerun_notes": {"lost": "a jump out of a graph"}} if span.is_answerable else {}
        return fields, {"output": output} | lost
    if not is_a(error, "langgraph.GraphBubbleUp"):
        return None
    (span.root or span).is_paused = True
    asked = error.args[0] if is_a(error, "langgraph.GraphInterrupt") and error.args else None
    values = [interrupt.value for interrupt in asked or ()]
    payloads = {"interrupt": values[0] if len(values) == 1 else values} if values else {}
    if span.is_answerable and values:
        schema = getattr(asked and asked[0], "response_schema", None)
        payloads["rerun_notes"] = notes.of_value(values[0]) | ({"schema": schema} if schema else {})
    return {"status": "interrupted"}, payloads


def _handoff(span: OpenSpan, command: Any) -> tuple[Fields, Any]:
    if span.kind != "node":
        return {}, command
    graph, is_leaving = _graph_above(span), command.graph == command.PARENT
    if graph and is_leaving:
        graph = _graph_above(graph)
    state_keys = private_api.state_keys(graph.graph if graph else None)
    fields, update = nodes.handed_off(command, state_keys)
    if is_leaving:  # the node that holds the subgraph reports them
        fields.pop("dropped", None)
    elif graph and _is_addressed(command, span):
        fields |= private_api.misrouted(graph.graph, fields.get("next", ()))
    return fields, update


def _is_addressed(command: Any, node: OpenSpan) -> bool:
    """Whether a command that has left a subgraph is for the graph of `node`, which holds that."""
    return type(node) is Step and command.graph == node.namespace


def _graph_above(span: OpenSpan) -> Step | None:
    above = step_at(span.parent)
    while above and above.kind != "graph":
        above = step_at(above.parent)
    return above
