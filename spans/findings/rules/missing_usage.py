"""`missing-usage`: streamed calls that reported no token counts."""

import re
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display import units
from tracetui.spans.display.labels import called
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.span import Span

_ADVICE = "; with OpenAI's API, stream_usage=True on the model brings them back."
# An unknown provider gets the advice: most are built on OpenAI's client.
_WITHOUT_THE_OPTION = re.compile("huggingface|o?llama|google|amazon|mistral|cohere|groq")


def find(context: RunContext) -> Iterator[Finding]:
    uncounted: dict[str, list[Span]] = {}
    for span in context.run.calls.models:
        if span.usage is None and span.status == "ok" and _was_streamed(span):
            wrapper = context.wrapper(span)
            if wrapper is None or wrapper.usage is None:
                uncounted.setdefault(called(span), []).append(span)
    for model, spans in uncounted.items():
        params = spans[0].params
        provider = str(params.get("provider")) if isinstance(params, dict) else ""
        message = f"{units.plural(len(spans), 'streamed call')} to {model} reported no token counts"
        message += "." if _WITHOUT_THE_OPTION.match(provider) else _ADVICE
        yield found(spans[0], "note", message, *spans)


def _was_streamed(model: Span) -> bool:
    """A reply that is only a tool call has no first token."""
    if model.first_token is not None:
        return True
    params = model.params
    return isinstance(params, dict) and params.get("stream") is True
