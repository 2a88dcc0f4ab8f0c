"""`empty-reply`: a reply with no text and no tool call."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.recoveries import is_blank
from tracetui.spans.display.labels import called
from tracetui.spans.findings.bad_reply import bad_reply
from tracetui.spans.findings.finding import Finding
from tracetui.spans.genai.messages import role_of
from tracetui.spans.genai.types import Message
from tracetui.spans.model.span import Span

_ABOUT_THE_REPLY = {"finish_reason", "response_metadata", "usage_metadata"}


def find(context: RunContext) -> Iterator[Finding]:
    for model, reply in context.answers:
        if is_blank(reply) and not _may_hold_more(model, reply):
            what = "only reasoning, and no reply" if reply.reasoning else "an empty reply"
            advice = "ask again when that happens, and see what the prompt ends with"
            yield bad_reply(context, model, f"{called(model)} gave {what}", advice)


def _may_hold_more(model: Span, reply: Message) -> bool:
    """Such as audio in a field of its own, or a call that another tracer left out."""
    says_it_called = any(word in (model.finish or "").lower() for word in ("tool", "function"))
    return says_it_called or not role_of(model.output) or not reply.extra.keys() <= _ABOUT_THE_REPLY
