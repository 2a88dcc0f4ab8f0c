"""`lost-arguments`: a model asked for a tool with values that the tool did not receive."""

from collections.abc import Iterator
from typing import Any

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.state_history import members
from tracetui.spans.analysis.tool_calls.arguments import lost, opened
from tracetui.spans.analysis.tool_calls.requests import ToolRequest
from tracetui.spans.analysis.tool_calls.rewrites import rewritten
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.findings.json_schema import properties_of
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    for request in context.requests:
        inputs = [_received(context, request, tool) for tool in request.spans]
        if not inputs or None in inputs:  # not run, or logged without content
            continue
        losses = [lost(request.args, received) for received in inputs]
        missing = min(losses, key=len)
        if not missing or _arrived_otherwise(request, inputs, missing):
            continue
        best = losses.index(missing)
        if finding := _finding(context, request, request.spans[best], inputs[best], missing):
            yield finding


def _received(context: RunContext, request: ToolRequest, tool: Span) -> Any:
    """Its input, less what it ignored, unless `bad-tool-call` has the schema to report that by."""
    given = opened(tool.input)
    if not tool.dropped or tool.status != "ok" or not isinstance(given, dict):
        return given
    if request.native and request.name in context.offered(request.model):
        return given
    return {key: value for key, value in given.items() if key not in tool.dropped}


def _arrived_otherwise(request: ToolRequest, inputs: list[Any], missing: dict[str, Any]) -> bool:
    """Whether it was split over several calls, or what is missing may never have been arguments."""
    was_split = len(inputs) > 1 and not lost(request.args, inputs)
    return was_split or (request.flat and len(missing) < len(request.args))


def _finding(
    context: RunContext, request: ToolRequest, tool: Span, received: Any, missing: dict[str, Any]
) -> Finding | None:
    declared = properties_of(context.offered(request.model).get(request.name))
    missing = _without_defaults(declared, missing, received)
    if not missing or _edited_by_hand(context, request, received):
        return None
    asked, got = missing.get("", missing), received
    if missing.keys() <= members(received).keys():
        got = {key: received[key] for key in missing}
    meant = rewritten(request.args, missing, received, declared)
    doubt = ", which looks like a deliberate rewrite" if meant else ""
    message = f"The model asked for {quoted(asked)}; {tool.name} received {quoted(got)}{doubt}."
    evidence = {"asked": request.args, "received": received}
    return found(tool, "note" if meant else "warning", message, request.model, **evidence)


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


def _edited_by_hand(context: RunContext, request: ToolRequest, received: Any) -> bool:
    """Whether the values came with the answer to an interrupt, as a reviewer's edit does."""
    given = members(context.run.root.input)
    if "resume" not in given or not members(received):
        return False
    asked = members(request.args)
    changed = {key: value for key, value in received.items() if asked.get(key) != value}
    return not lost(changed or received, [given])
