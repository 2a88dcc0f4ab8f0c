"""`missing-usage`: streamed calls that reported no token counts."""

from collections.abc import Iterator

from tracetui.spans import units
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.findings.survey import Survey
from tracetui.spans.span import Span


def find(survey: Survey) -> Iterator[Finding]:
    uncounted: dict[str, list[Span]] = {}
    for span in survey.run.calls.models:
        if span.first_token is not None and span.status == "ok" and span.usage is None:
            wrapper = survey.enclosing(span, "model")
            if wrapper is None or wrapper.usage is None:
                uncounted.setdefault(span.model or span.name, []).append(span)
    for model, spans in uncounted.items():
        message = (
            f"{units.plural(len(spans), 'streamed call')} to {model} reported no token counts; "
            "stream_usage=True on the model brings them back."
        )
        yield found(spans[0], "missing-usage", "note", message, *spans)
