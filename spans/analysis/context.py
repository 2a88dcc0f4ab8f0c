"""What several rules need to know of a run, worked out once and only if one of them asks."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.error_origins import error_origins
from tracetui.spans.analysis.retries import Attempts, retried_steps
from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.analysis.tool_calls.match import match_requests
from tracetui.spans.analysis.tool_calls.requests import ToolRequest, requests_in, resumed_requests
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.genai.tool_schemas import read_tools
from tracetui.spans.genai.types import Message, ToolSchema
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import CALL_KINDS, Span
from tracetui.spans.model.usage import Usage


class RunContext(SpanIndex):
    def __init__(self, run: Run) -> None:
        super().__init__(run, run.spans)
        self.statuses: set[str] = {span.status for span in run.spans}
        self._offered: dict[bytes, dict[str, Any]] = {}

    @cached_property
    def replies(self) -> list[tuple[Span, Message]]:
        """Each reply with its model's span, once however many wrappers repeat it."""
        models = [model for model in self.kinds["model"] if model.raw_output]
        wrappers = set(map(self.wrapper, models))
        return [(model, reply_message(model.output)) for model in models if model not in wrappers]

    @cached_property
    def requests(self) -> list[ToolRequest]:
        """The tool calls that were asked for, in order, each with the spans that ran it."""
        own = [request for model, reply in self.replies for request in requests_in(model, reply)]
        return match_requests(self, own + resumed_requests(self, own))

    @cached_property
    def request_of(self) -> dict[Span, ToolRequest]:
        """For each span that ran a request, that request."""
        return {span: request for request in self.requests for span in request.spans}

    @cached_property
    def retried_steps(self) -> list[Attempts]:
        return retried_steps(self) if self.statuses != {"ok"} else []

    @cached_property
    def client_retries(self) -> set[Span]:
        """The failed attempts at a call that its client tried again by itself, as an SDK does."""
        steps = [step for step in self.retried_steps if step[0].kind in (*CALL_KINDS, "request")]
        return {span for *failed, last in steps if last.attempt for span in failed}

    @cached_property
    def error_origins(self) -> dict[Span, Span]:
        return error_origins(self.run) if "error" in self.statuses else {}

    def offered(self, model: Span) -> dict[str, Any]:
        """By name, the schemas of the tools that a model was given; empty if they are not known."""
        if (key := bytes(model.raw_tools)) not in self._offered:
            self._offered[key] = _schemas_by_name(read_tools(model.tools))
        return self._offered[key]

    def calls_in(self, node: Span) -> list[Span]:
        """The model, tool and retriever calls that a node made, but not those of nodes under it."""
        return self._calls_by_node[node]

    def tokens(self, spans: Iterable[Span]) -> int:
        """Those of `spans` and all below them."""
        return sum([self._usage[span.id].total for span in spans if span.id in self._usage])

    @cached_property
    def _calls_by_node(self) -> dict[Span | None, list[Span]]:
        calls = defaultdict(list)
        for call in self.kinds["model"] + self.kinds["tool"] + self.kinds["retriever"]:
            if call not in self.client_retries:
                calls[self.enclosing(call, "node")].append(call)
        return calls

    @cached_property
    def _usage(self) -> dict[str, Usage]:
        return usage_by_span(self.run)


def _schemas_by_name(tools: list[ToolSchema]) -> dict[str, Any]:
    schemas: dict[str, Any] = {}
    for tool in tools:  # two namespaces may each have a tool of one name
        schemas[tool.name] = {} if tool.name in schemas else tool.parameters
    return {} if "" in schemas else schemas
