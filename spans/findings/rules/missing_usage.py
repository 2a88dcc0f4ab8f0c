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
_IF_ASKED_FOR = "; they were asked for, and come last, so read the stream to its end."
# An unknown provider gets the advice: most are built on OpenAI's client.
_WITHOUT_THE_OPTION = re.compile(
    "anthropic|huggingface|o?llama|google|amazon|aws|mistral|cohere|groq"
)


def find(context: RunContext) -> Iterator[Finding]:
    if all(model.usage for model in context.kinds["model"] + context.kinds["embedding"]):
        return
    uncounted: dict[str, list[Span]] = defaultdict(list)
    for span in calls_without_usage(context.run):
        if span.status == "ok" and _was_streamed(span):
            uncounted[called(span)].append(span)
    for model, spans in uncounted.items():
        message = f"{units.plural(len(spans), 'streamed call')} to {model} reported no token counts"
        yield found(spans[0], "note", message + _advice(spans[0]), *spans)


def _advice(call: Span) -> str:
    params = members(call.params)
    if params.get("stream_usage") or members(params.get("stream_options")).get("include_usage"):
        return _IF_ASKED_FOR
    if _WITHOUT_THE_OPTION.match(call.provider or str(params.get("provider"))):
        return "."
    is_raw = call.http_status or "completion" in call.name.lower()  # as other tracers name it
    return _ADVICE.format(_IN_A_RAW_CALL if is_raw else _IN_LANGCHAIN)


def _was_streamed(model: Span) -> bool:
    """A reply that is only a tool call has no first token."""
    return model.first_token is not None or members(model.params).get("stream") is True
