"""`missing-usage`: streamed calls that reported no token counts."""

from collections.abc import Iterator

from tracetui.spans import units
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.findings.survey import Survey
from tracetui.spans.span import Span


def find(survey: Survey) -> Iterator[Finding]:
    uncounted: dict[str, list[Span]] = {}
    for span in survey.run.calls.models:
        if span.usage is None and span.status == "ok" and _was_streamed(span):
            wrapper = survey.enclosing(span, "model")
            if wrapper is None or wrapper.usage is None:
                uncounted.setdefault(span.model or span.name, []).append(span)
    for model, spans in uncounted.items():
        message = (
            f"{units.plural(len(spans), 'streamed call')} to {model} reported no token counts; "
            "with OpenAI's API, stream_usage=True on the model brings them back."
        )
        yield found(spans[0], "missing-usage", "note", message, *spans)


def _was_streamed(model: Span) -> bool:
    """A reply that is only a tool call has no first token."""
    if model.first_token is not None:
        return True
    params = model.params
    return isinstance(params, dict) and params.get("stream") is True
