"""`call-as-text`: a model spelled a call out in its reply, so nothing ran it."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.written import spelled_tools
from tracetui.spans.display.labels import called
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.genai.requests import forced_tool


def find(context: RunContext) -> Iterator[Finding]:
    last_starts: dict[str, int] = {}
    for model, reply in context.answers:
        names = [name for name in spelled_tools(reply.text) if name in context.offered(model)]
        if not names or forced_tool(model.params) in ("", *context.offered(model)):  # `forced-tool`
            continue
        last_starts = last_starts or _last_starts(context)
        if last_starts.get(names[0], -1) < model.start:
            message = (
                f"{called(model)} wrote its call of {names[0]} as text, so nothing ran it; see "
                "whether the server parses this model's tool calls, or ask again."
            )
            yield found(model, "warning", message, asked=reply.text)


def _last_starts(context: RunContext) -> dict[str, int]:
    """By name, of any span: a program that reads calls from text may run them as it likes."""
    return dict(sorted([(span.name, span.start) for span in context.run.spans]))
