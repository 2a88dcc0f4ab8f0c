"""`tool-error`: a tool returned its error as a value, so nothing was raised."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.text import fit
from tracetui.spans.findings.finding import Finding, found


def find(context: RunContext) -> Iterator[Finding]:
    passed_on = {context.enclosing(tool, "tool") for tool in context.failed_tools}
    for tool, error in context.failed_tools.items():
        if tool.status != "ok" or tool in passed_on:
            continue
        said = fit(" ".join(error[:1000].split()), 160)
        if later := context.recoveries.of(tool):
            message = f"{tool.name} returned an error, and worked later: {said}"
            yield found(tool, "note", message, later)
        else:
            message = (
                f"{tool.name} returned an error, and never worked afterwards; see whether the "
                f"answer owns up to it: {said}"
            )
            yield found(tool, "warning", message)
