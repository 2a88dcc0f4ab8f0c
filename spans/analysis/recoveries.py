"""Whether an agent got past a failure: the tool worked later, or a model answered after all."""

from collections.abc import Collection
from functools import cached_property

from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.analysis.tool_calls.requests import ToolRequest
from tracetui.spans.genai.replies import is_blocked, is_cut_off, is_malformed
from tracetui.spans.genai.types import Message
from tracetui.spans.model.span import Span


def is_broken_off(model: Span) -> bool:
    """Whether the provider says that the reply was cut, blocked or malformed."""
    finish = model.finish
    return bool(finish) and (is_cut_off(finish) or is_blocked(finish) or is_malformed(finish))


def is_blank(reply: Message) -> bool:
    return not reply.calls and all(type(part) is str and not part.strip() for part in reply.parts)


class Recoveries:
    def __init__(
        self,
        index: SpanIndex,
        replies: list[tuple[Span, Message]],
        request_of: dict[Span, ToolRequest],
        failed_tools: Collection[Span],
    ) -> None:
        self._index, self._request_of, self._failed_tools = index, request_of, failed_tools
        self._blank = {model for model, reply in replies if is_blank(reply)}

    def of(self, failed: Span) -> Span | None:
        """The later span that did what `failed` set out to do."""
        if failed.kind in ("tool", "retriever"):
            return self.of_tool(failed.name, failed)
        if failed.kind == "model" and (later := self._answered_instead(failed)):
            return later
        return self._fallback(failed)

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
        """A call that raised is mended only by one with the same question."""
        later = self._last_by_question.get(self._question(model))
        return later if later and not self._index.side_by_side(model, later) else None

    def _fallback(self, failed: Span) -> Span | None:
        above = self._index.run.parent(failed)
        if above and above.name == "RunnableWithFallbacks" and above.status == "ok":
            return above.children[-1] if above.children[-1].status == "ok" else None
        return None

    @cached_property
    def _last_that_worked(self) -> dict[str, Span]:
        calls = self._index.kinds["tool"] + self._index.kinds["retriever"]
        worked = [call for call in calls if call.status == "ok" and call not in self._failed_tools]
        return {call.name: call for call in sorted(worked, key=lambda call: call.start)}

    @cached_property
    def _answers(self) -> list[Span]:
        models = sorted(self._index.kinds["model"], key=lambda model: model.start)
        whole = [model for model in models if model.status == "ok" and not is_broken_off(model)]
        return [model for model in whole if model not in self._blank]

    @cached_property
    def _last_answers(self) -> dict[object, Span]:
        return {self._place(model): model for model in self._answers}

    @cached_property
    def _last_by_question(self) -> dict[object, Span]:
        return {self._question(model): model for model in self._answers}

    def _place(self, model: Span) -> object:
        node = self._index.enclosing(model, "node")
        return self._index.enclosing(model, "graph", "tool"), node and node.name

    def _question(self, model: Span) -> object:
        """The prompt's last message; without content, the visit to a node that it was asked in."""
        if not model.raw_input:
            return self._index.enclosing(model, "node") or model.parent
        prompt = model.input
        return self._index.fingerprinter.digest(prompt[-1:] if type(prompt) is list else prompt)
