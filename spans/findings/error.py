"""`error`: each error once, where it began."""

from collections.abc import Iterator

from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.findings.survey import Survey
from tracetui.spans.origins import trace_errors


def find(survey: Survey) -> Iterator[Finding]:
    for origin, _ in trace_errors(survey.run):
        yield found(origin, "error", "error", f"{origin.name} failed: {origin.error}")
