"""What several rules need to know of a run, worked out once and only if one of them asks."""

from functools import cached_property
from typing import Any

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.fingerprint import Fingerprinter
from tracetui.spans.analysis.retries import attempts
from tracetui.spans.analysis.supersteps import superstep
from tracetui.spans.analysis.tool_calls.match import pair
from tracetui.spans.analysis.tool_calls.parse import ToolCall, objects
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Usage


class RunContext:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.kinds: dict[str, list[Span]] = {}
        """The spans of each kind that the run has, in tree order."""
        self.statuses: set[str] = set()
        for span in run.spans:
            self.statuses.add(span.status)
            if span.kind in self.kinds:
                self.kinds[span.kind].append(span)
            else:
                self.kinds[span.kind] = [span]
        self._enclosing: dict[str, dict[str | None, Span]] = {}
        self._offered: tuple[Span | None, dict[str, Any] | None] = None, None

    def enclosing(self, span: Span, kind: str) -> Span | None:
        """The nearest ancestor of that kind."""
        if kind not in self._enclosing:
            nearest: dict[str | None, Span] = {}
            for each in self.run.spans if kind in self.kinds else ():
                if each.kind == kind:
                    nearest[each.id] = each
                elif each.parent in nearest:
                    nearest[each.id] = nearest[each.parent]
            self._enclosing[kind] = nearest
        return self._enclosing[kind].get(span.parent)

    def side_by_side(self, one: Span, later: Span) -> bool:
        """Whether they overlap, or are in branches that the graph ran in the same superstep."""
        if one is later or later.start < self.run.end_of(one):
            return True
        first, second = self.enclosing(one, "node"), self.enclosing(later, "node")
        if first is None or second is None or first is second or (second.attempt or 1) > 1:
            return False
        step = superstep(self.run, first)
        return step is not None and (first.parent, step) == (second.parent, second.step)

    @cached_property
    def fingerprinter(self) -> Fingerprinter:
        return Fingerprinter()

    @cached_property
    def exactly(self) -> Fingerprinter:
        return Fingerprinter(exact=True)

    @cached_property
    def replies(self) -> list[tuple[Span, Any]]:
        """Each reply with its model's span, once however many wrappers repeat it."""
        models = [model for model in self.kinds.get("model", ()) if model.raw_output]
        wrappers = set()
        for model in models:
            wrapper, tool = self.enclosing(model, "model"), self.enclosing(model, "tool")
            if wrapper and (tool is None or tool.depth < wrapper.depth):
                wrappers.add(wrapper)
        return [(model, model.output) for model in models if model not in wrappers]

    @cached_property
    def requests(self) -> list[ToolCall]:
        """The tool calls that were asked for, in order, each with the spans that ran it."""
        return pair(self)  # type: ignore[arg-type]

    @cached_property
    def attempts(self) -> list[list[Span]]:
        """For each step that was retried, its attempts in order."""
        return attempts(self) if self.statuses != {"ok"} else []  # type: ignore[arg-type]

    def offered(self, model: Span) -> dict[str, Any] | None:
        """By name, the schemas of the tools that a model was given; None if they are not known."""
        if self._offered[0] is not model:
            tools = objects(model.tools)
            named = {t["name"]: t.get("parameters") for t in tools if type(t.get("name")) is str}
            self._offered = model, named if named and len(named) == len(tools) else None
        return self._offered[1]

    def took(self, span: Span) -> int:
        return self.run.end_of(span) - span.start

    def tokens(self, span: Span) -> int:
        """Those of `span` and all below it."""
        usage = self._usage.get(span.id)
        return usage.total if usage else 0

    @cached_property
    def _usage(self) -> dict[str, Usage]:
        return usage_by_span(self.run)
