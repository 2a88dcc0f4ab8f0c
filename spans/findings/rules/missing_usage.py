"""`missing-usage`: streamed calls that reported no token counts."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.state_history import members
from tracetui.spans.analysis.stray_usage import calls_without_usage
from tracetui.spans.display import units
from tracetui.spans.display.labels import called
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.span import Span

_ADVICE = "; with OpenAI's API, {} brings them back."
_IN_LANGCHAIN = "stream_usage=True on the model"
_IN_A_RAW_CALL = 'stream_options={"include_usage": True}'
# An unknown provider gets the advice: most are built on OpenAI's client.
_WITHOUT_THE_OPTION = re.compile("huggingface|o?llama|google|amazon|aws|mistral|cohere|groq")


def find(context: RunContext) -> Iterator[Finding]:
    if all(model.usage for model in context.kinds["model"] + context.kinds["embedding"]):
        return
    uncounted: dict[str, list[Span]] = defaultdict(list)
    for span in calls_without_usage(context.run):
        if span.status == "ok" and _was_streamed(span):
            uncounted[called(span)].append(span)
    for model, spans in uncounted.items():
        provider = spans[0].provider or str(members(spans[0].params).get("provider"))
        message = f"{units.plural(len(spans), 'streamed call')} to {model} reported no token counts"
        option = _IN_A_RAW_CALL if spans[0].http_status else _IN_LANGCHAIN
        message += "." if _WITHOUT_THE_OPTION.match(provider) else _ADVICE.format(option)
        yield found(spans[0], "note", message, *spans)


def _was_streamed(model: Span) -> bool:
    """A reply that is only a tool call has no first token."""
    return model.first_token is not None or members(model.params).get("stream") is True
