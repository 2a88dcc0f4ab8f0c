"""What several rules need to know of a run, worked out once and only if one of them asks."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.error_origins import error_origins
from tracetui.spans.analysis.recoveries import Recoveries, is_broken_off
from tracetui.spans.analysis.retries import Attempts, retried_steps
from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.analysis.state_history import members
from tracetui.spans.analysis.tool_calls.match import match_requests
from tracetui.spans.analysis.tool_calls.requests import ToolRequest, requests_in, resumed_requests
from tracetui.spans.analysis.tool_calls.results import errors_of
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.genai.tool_schemas import read_tools
from tracetui.spans.genai.types import Message, ToolSchema
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import CALL_KINDS, Span
from tracetui.spans.model.usage import Usage

LONG_RUN = 300_000
"""Microseconds. No rule about time has anything to say of a shorter run."""
_RARE_FIELDS = ("logs", "incomplete", "known_nodes", "attempt", "caught_interrupts")
_PLAIN_FINISHES = (None, "stop", "tool_calls")


class RunContext(SpanIndex):
    def __init__(self, run: Run) -> None:
        super().__init__(run, spans := run.spans)
        self.statuses: set[str] = {span.status for span in spans}
        self._offered: dict[bytes, dict[str, Any]] = {}

    @property
    def traits(self) -> frozenset[str]:
        """The kinds, the statuses and the rarer facts that the run has any of."""
        spans = self.run.spans
        traits = self.statuses.union(self.kinds)
        for span in filter(_has_a_rare_field, spans):
            traits.update([field for field in _RARE_FIELDS if getattr(span, field)])
        for model in self.kinds.get("model", ()):
            if model.raw_tools:
                traits.add("offered")
            if model.finish not in _PLAIN_FINISHES:
                traits.add("finish")
        if len(self.run.tops) > 1 or self.duration(spans[0]) >= LONG_RUN:
            traits.add("long")
        return frozenset(traits)

    @cached_property
    def replies(self) -> list[tuple[Span, Message]]:
        """Each reply with its model's span, once however many wrappers repeat it."""
        models = [model for model in self.kinds["model"] if model.raw_output]
        wrappers = set(map(self.wrapper, models))
        return [(model, reply_message(model.output)) for model in models if model not in wrappers]

    @cached_property
    def answers(self) -> list[tuple[Span, Message]]:
        """The replies that came whole, and asked for no tool."""
        return [
            (model, reply)
            for model, reply in self.replies
            if not reply.calls and model.status == "ok" and not is_broken_off(model)
        ]

    @property
    def last_answer(self) -> list[tuple[Span, Message]]:
        """The run's last reply, if that is one of the `answers`; else nothing."""
        return [answer for answer in self.answers[-1:] if answer[0] is self.replies[-1][0]]

    @cached_property
    def gists(self) -> dict[Span, int]:
        """For each model, a quick digest of its reply. Equal replies have equal ones."""
        return {model: self._gist(reply) for model, reply in self.replies}

    @cached_property
    def asked_by_node(self) -> dict[Span | None, int]:
        """For each node whose model called a tool, the gist of that reply."""
        asking = [model for model, reply in self.replies if reply.calls]
        return {self.enclosing(model, "node"): self.gists[model] for model in asking}

    def _gist(self, reply: Message) -> int:
        if not reply.calls:
            return hash(reply.content if type(reply.content) is str else reply.text)
        return hash((reply.calls[0].name, self.exact_fingerprinter.digest(reply.calls[0].args)))

    @cached_property
    def final_states(self) -> list[tuple[Span, dict[str, Any]]]:
        """Each graph with its output, or else with what its last step read."""
        graphs = [graph for graph in self.kinds["graph"] if graph.children]
        return [(graph, members(graph.output or graph.children[-1].input)) for graph in graphs]

    @cached_property
    def failed_tools(self) -> dict[Span, str]:
        return errors_of(self.kinds["tool"])

    @cached_property
    def recoveries(self) -> Recoveries:
        return Recoveries(self, self.replies, self.request_of, self.failed_tools)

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

    def models_that_finished(self, how: Callable[[str | None], bool]) -> list[Span]:
        """Those whose finish reason `how` accepts, once however many wrappers repeat it."""
        models = [model for model in self.kinds["model"] if how(model.finish)]
        wrappers = set(map(self.wrapper, models))
        return [model for model in models if model not in wrappers]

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


def _has_a_rare_field(span: Span) -> object:
    """`_RARE_FIELDS` spelled out, as this is asked of every span."""
    return (
        span.logs or span.incomplete or span.attempt or span.known_nodes or span.caught_interrupts
    )


def _schemas_by_name(tools: list[ToolSchema]) -> dict[str, Any]:
    schemas: dict[str, Any] = {}
    for tool in tools:  # two namespaces may each have a tool of one name
        schemas[tool.name] = {} if tool.name in schemas else tool.parameters
    return {} if "" in schemas else schemas
