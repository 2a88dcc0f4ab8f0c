"""What an exception means for the span that it leaves: not all of them are errors."""

import os
import traceback
from typing import Any

from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand
from langgraph.types import Command

from tracetui.tracers.langchain import nodes, private_api
from tracetui.tracers.recorder.open_spans import OpenSpan, SpanRecorder
from tracetui.tracers.recorder.options import Options
from tracetui.tracers.recorder.run_writer import Fields

_ERRORS_KEPT = 1000
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep


def fail(recorder: SpanRecorder, span: OpenSpan, error: BaseException, inputs: Any = None) -> None:
    """End a span that `error` left. `inputs` are those of a streamed chain."""
    payloads = {} if inputs is None else {"input": inputs}
    if isinstance(error, ParentCommand):
        fields, payloads["output"] = _handoff(span, error.args[0])
    elif isinstance(error, GraphBubbleUp):
        (span.root or span).is_paused = True
        fields = {"status": "interrupted"}
        payloads |= _question_of(error)
    else:
        fields = _failure(span, error)
    recorder.end(span, fields, payloads)


def _handoff(span: OpenSpan, command: Command[Any]) -> tuple[Fields, Any]:
    if span.kind != "node":
        return {}, command
    graph, is_leaving = _graph_above(span), command.graph == Command.PARENT
    if graph and is_leaving:
        graph = _graph_above(graph)
    fields, update = nodes.handed_off(
        command, private_api.state_keys(graph.frame if graph else None), span
    )
    if is_leaving:  # the node that holds the subgraph reports them
        fields.pop("dropped", None)
    return fields, update


def _graph_above(span: OpenSpan) -> OpenSpan | None:
    above = span.parent
    while above and above.kind != "graph":
        above = above.parent
    return above


def _failure(span: OpenSpan, error: BaseException) -> Fields:
    """Only the span where an exception began gets its traceback."""
    options = span.run.options
    said = _summary(error, options)
    mark = hash((id(error), said))  # holding the exception would keep its frames alive
    if span.parent:
        span.parent.child_errors = (*span.parent.child_errors[-_ERRORS_KEPT:], mark)
    fields: Fields = {"status": _status_of(error)}
    if fields["status"] == "error":
        fields["error"] = options.masker.text(said)
    if mark not in span.child_errors and not isinstance(error, GeneratorExit):
        fields["traceback"] = options.masker.text(_stack(error, options))
    return fields


def _status_of(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return "error" if error.code else "cancelled"
    return "error" if isinstance(error, Exception) else "cancelled"


def _question_of(error: BaseException) -> Fields:
    """The `interrupt` payload: the value that was asked with, or a list if there are several."""
    if not (isinstance(error, GraphInterrupt) and error.args and error.args[0]):
        return {}
    values = [interrupt.value for interrupt in error.args[0]]
    return {"interrupt": values[0] if len(values) == 1 else values}


def _summary(error: BaseException, options: Options) -> str:
    """`ValueError: boom`, unmasked. A message is content; a type is not."""
    name = type(error).__name__
    try:
        message = str(error) if options.content else ""
    except Exception:
        message = "<its message is unreadable>"
    return f"{name}: {message}" if message else name


def _stack(error: BaseException, options: Options) -> str:
    """The formatted traceback, unmasked."""
    report = traceback.TracebackException.from_exception(error, compact=True)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
    if options.content:
        return "".join(report.format())
    frames = "".join(report.stack.format())
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}\n"
