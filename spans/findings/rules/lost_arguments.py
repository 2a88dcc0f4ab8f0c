"""`lost-arguments`: a model asked for a tool with values that the tool did not receive."""

from collections.abc import Iterator
from typing import Any

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.arguments import lost
from tracetui.spans.analysis.tool_calls.parse import ToolCall, opened
from tracetui.spans.analysis.tool_calls.rewrites import rewritten
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.findings.json_schema import properties_of
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    for request in context.requests:
        inputs = [_received(context, request, tool) for tool in request.answers]
        if not inputs or None in inputs:  # not run, or logged without content
            continue
        missing, received = min(
            ((lost(request.args, received), received) for received in inputs),
            key=lambda pair: len(pair[0]),
        )
        if missing and len(inputs) > 1 and not lost(request.args, inputs):
            continue  # one request, split over several calls
        if request.flat and len(missing) < len(request.args):
            continue
        if not missing:
            continue
        declared = properties_of((context.offered(request.model) or {}).get(request.name))
        missing = _without_defaults(declared, missing, received)
        if not missing or _edited_by_hand(context, request, received):
            continue
        tool = request.answers[inputs.index(received)]
        asked, got = missing.get("", missing), received
        if isinstance(received, dict) and all(key in received for key in missing):
            got = {key: received[key] for key in missing}
        meant = rewritten(request.args, missing, received, declared)
        doubt = ", which looks like a deliberate rewrite" if meant else ""
        yield found(
            tool,
            "lost-arguments",
            "note" if meant else "warning",
            f"The model asked for {quoted(asked)}; {tool.name} received {quoted(got)}{doubt}.",
            request.model,
            asked=request.args,
            received=received,
        )


def _received(context: RunContext, request: ToolCall, tool: Span) -> Any:
    """Its input, less what it ignored, unless `bad-tool-call` has the schema to report that by."""
    given = opened(tool.input)
    if not tool.dropped or tool.status != "ok" or not isinstance(given, dict):
        return given
    if request.native and request.name in (context.offered(request.model) or ()):
        return given
    return {key: value for key, value in given.items() if key not in tool.dropped}


def _without_defaults(
    declared: dict[str, Any], missing: dict[str, Any], received: Any
) -> dict[str, Any]:
    """A value that was left out is not lost if the tool's default is the same."""
    if not isinstance(received, dict):
        return missing
    return {
        key: value
        for key, value in missing.items()
        if key in received or declared.get(key, {}).get("default") != value
    }


def _edited_by_hand(context: RunContext, request: ToolCall, received: Any) -> bool:
    """Whether the values came with the answer to an interrupt, as a reviewer's edit does."""
    given = context.run.root.input
    if not isinstance(given, dict) or "resume" not in given or not isinstance(received, dict):
        return False
    asked = request.args if isinstance(request.args, dict) else {}
    changed = {key: value for key, value in received.items() if asked.get(key) != value}
    if changed:
        return not lost(changed, [given])
    return bool(received) and not lost(received, [given])
