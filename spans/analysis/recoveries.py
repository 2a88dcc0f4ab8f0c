"""Whether an agent got past a failure: the tool worked later, or a model answered after all."""

from bisect import bisect_left
from collections.abc import Collection
from functools import cached_property
from operator import attrgetter

from tracetui.spans.analysis.intervals import callees
from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.analysis.tool_calls.requests import ToolRequest
from tracetui.spans.genai.replies import is_blocked, is_cut_off, is_malformed
from tracetui.spans.genai.types import Message
from tracetui.spans.model.span import Span

_NEAR = 3
_START = attrgetter("start")


def is_broken_off(model: Span) -> bool:
    """Whether the provider says that the reply was cut, blocked or malformed."""
    finish = model.finish
    return bool(finish) and (is_cut_off(finish) or is_blocked(finish) or is_malformed(finish))


def is_blank(reply: Message) -> bool:
    if reply.calls:
        return False
    if type(reply.content) is str:
        return not reply.content or reply.content.isspace()
    return all(type(part) is str and not part.strip() for part in reply.parts)


class Recoveries:
    def __init__(
        self,
        index: SpanIndex,
        replies: list[tuple[Span, Message]],
        request_of: dict[Span, ToolRequest],
        failed_tools: Collection[Span],
    ) -> None:
        self._index, self._request_of, self._failed_tools = index, request_of, failed_tools
        self._replies = replies

    def of(self, failed: Span) -> Span | None:
        """The later span that did what `failed` set out to do."""
        if failed.kind in ("tool", "retriever"):
            return self.of_tool(failed.name, failed)
        if failed.kind == "model" and (later := self._answered_instead(failed)):
            return later
        return self._fallbacks.get(failed)

    def of_tool(self, name: str, after: Span) -> Span | None:
        """A call of that tool that worked, and was asked for once `after` had ended."""
        later = self._last_that_worked.get(name)
        if later is None or self._index.side_by_side(after, later):
            return None
        one, other = self._request_of.get(after), self._request_of.get(later)
        if (
            after.kind == "model"
        ):  # a program that runs what it can make of a bad call mends nothing
            return later if other and other.model is not after else None
        were_asked_together = one and other and one is not other and one.model is other.model
        return None if were_asked_together else later

    def asked_again(self, model: Span) -> Span | None:
        """The next proper reply in the same step of the same agent, or a fallback's."""
        later = self._last_answers.get(self._place(model))
        return later if later and not self._index.side_by_side(model, later) else None

    def _answered_instead(self, model: Span) -> Span | None:
        """A call that raised is mended by one with the same question, next or in its node."""
        after = bisect_left(self._answers, self._index.run.end_of(model), key=_START)
        last_in_its_node = self._last_by_node.get(self._index.enclosing(model, "node"), model)
        question = self._question(model)
        for later in (*self._answers[after : after + _NEAR], last_in_its_node):
            if not self._index.side_by_side(model, later) and self._question(later) == question:
                return later
        return None

    @cached_property
    def _fallbacks(self) -> dict[Span, Span]:
        """For each step that `with_fallbacks` tried, the one that worked."""
        chains = [
            span for span in self._index.kinds["chain"] if span.name == "RunnableWithFallbacks"
        ]
        tried = [callees(self._index.run, chain) for chain in chains if chain.status == "ok"]
        return {step: steps[-1] for steps in tried for step in steps if steps[-1].status == "ok"}

    @cached_property
    def _last_that_worked(self) -> dict[str, Span]:
        calls = self._index.kinds["tool"] + self._index.kinds["retriever"]
        worked = [call for call in calls if call.status == "ok" and call not in self._failed_tools]
        return {call.name: call for call in sorted(worked, key=_START)}

    @cached_property
    def _answers(self) -> list[Span]:
        blank = {model for model, reply in self._replies if is_blank(reply)}
        models = [model for model in self._index.kinds["model"] if model.status == "ok"]
        return sorted(
            [each for each in models if not (each in blank or is_broken_off(each))], key=_START
        )

    @cached_property
    def _last_answers(self) -> dict[object, Span]:
        return {self._place(model): model for model in self._answers}

    @cached_property
    def _last_by_node(self) -> dict[Span | None, Span]:
        return {self._index.enclosing(model, "node"): model for model in self._answers}

    def _place(self, model: Span) -> object:
        node = self._index.enclosing(model, "node")
        return self._index.enclosing(model, "graph", "tool"), node and node.name

    def _question(self, model: Span) -> object:
        """The prompt's last message; without content, the visit to a node that it was asked in."""
        if not model.raw_input:
            return self._index.enclosing(model, "node") or model.parent
        prompt = model.input
        return self._index.fingerprinter.digest(prompt[-1:] if type(prompt) is list else prompt)
