"""`lost-lines`: some of the run is not in the log, so no other rule can clear it."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.findings.finding import Finding, found


def find(context: RunContext) -> Iterator[Finding]:
    message = (
        "The run lost lines, so a fault may be missing from it; if the log was rotated, "
        "give the older file too."
    )
    if context.run.root.incomplete:
        yield found(context.run.root, "warning", message)
