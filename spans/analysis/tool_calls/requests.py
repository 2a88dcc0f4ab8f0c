"""The tool calls that a run was asked to make, each with the span that asked."""

from typing import Any, Self

from msgspec import Struct

from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.analysis.tool_calls.arguments import opened
from tracetui.spans.analysis.tool_calls.written import written_calls
from tracetui.spans.genai.messages import read_message
from tracetui.spans.genai.types import Message, ToolCall
from tracetui.spans.model.span import Span

_MOST_RESUMED = 32


class ToolRequest(Struct, eq=False):
    model: Span
    """The model's span; for a call that a resumed run found in its state, the node's."""
    name: str
    args: Any
    id: str | None = None
    native: bool = True
    """False if it was written in the reply's text."""
    flat: bool = False
    """Its arguments stood beside the tool's name, so some of them may be no arguments at all."""
    spans: list[Span] = []
    """Those that ran it: none, one, or more if it was retried or split up."""

    @classmethod
    def of(cls, model: Span, call: ToolCall) -> Self:
        return cls(model, call.name, opened(call.args), call.id)


def requests_in(model: Span, reply: Message) -> list[ToolRequest]:
    """Text that only looks like a call is among them: see whether it names a tool."""
    if reply.calls:
        return [ToolRequest.of(model, call) for call in reply.calls if call.name and not call.error]
    return [
        ToolRequest(model, name, opened(args), native=False, flat=flat)
        for name, args, flat in written_calls(reply.text)
    ]


def resumed_requests(index: SpanIndex, own: list[ToolRequest]) -> list[ToolRequest]:
    """The calls that a run began with in its state, as when it resumes after an approval."""
    first_asked = min([request.model.start for request in own], default=float("inf"))
    early = [tool for tool in index.kinds["tool"] if tool.start < first_asked][:_MOST_RESUMED]
    by_id: dict[str | None, ToolRequest] = {}
    for node in filter(None, dict.fromkeys(index.enclosing(tool, "node") for tool in early)):
        for call in _pending_calls(node.input):
            by_id.setdefault(call.id, ToolRequest.of(node, call))
    return list(by_id.values())


def _pending_calls(state: Any) -> list[ToolCall]:
    match state:
        case {"messages": [*_, last]}:
            return [call for call in read_message(last).calls if call.name and not call.error]
    return []
