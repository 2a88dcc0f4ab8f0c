"""`bad-tool-call`: a call to a tool that was not offered, or with arguments that do not fit it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.parse import (
    ToolCall,
    as_message,
    garbled_call,
    objects,
    text_of,
)
from tracetui.spans.display.text import fit
from tracetui.spans.findings.finding import Finding, Level, found, listed, quoted, suggestion
from tracetui.spans.findings.json_schema import properties_of, unknown_arguments, violations

# What LangChain answers with. It is all there is to go by where the log lacks the offered tools.
_NO_SUCH_TOOL = re.compile(r"(\S+) is not a valid tool, try one of \[(.*?)\]")
_REFUSED = re.compile(r"validation errors? for (\S+)\n(.*)\n\s*([^\[\n]*)")


def find(context: RunContext) -> Iterator[Finding]:
    ran = {tool.name for tool in context.kinds.get("tool", ())}
    for model, reply in context.replies:
        garbled = garbled_call(reply)
        if garbled and (garbled[0] in ran or garbled[0] in (context.offered(model) or ())):
            message = f"The model asked for {garbled[0]} in malformed JSON: {fit(garbled[1], 120)}"
            yield found(model, "bad-tool-call", "warning", message, asked=garbled[1])
        for call in objects(as_message(reply).get("invalid_tool_calls")):
            name, args = call.get("name") or "a tool", call.get("args")
            message = f"The model asked for {name} with malformed arguments: {quoted(args)}."
            yield found(model, "bad-tool-call", "warning", message, asked=args)
    unanswered = any(request.native and not request.answers for request in context.requests)
    refused = _refused_names(context) if unanswered else {}
    for request in context.requests:
        if fault := _fault(context, request, refused):
            level, said, evidence = fault
            message = f"The model asked for {request.name}{said}"
            yield found(
                request.model, "bad-tool-call", level, message, *request.answers, **evidence
            )


def _fault(
    context: RunContext, request: ToolCall, refused: dict[str, list[str]]
) -> tuple[Level, str, dict[str, Any]] | None:
    offered, args = context.offered(request.model) or {}, request.args
    worked = any(tool.status == "ok" for tool in request.answers)
    if request.native and not worked and request.name not in offered:
        names = list(offered) or refused.get(request.name)
        if names is not None:
            said = f", which it was not given; it had {listed(names) or 'no tools'}"
            said += suggestion(request.name, names) or "."
            return "warning", said, {"asked": request.name, "offered": names}

    schema = offered.get(request.name) if request.native and args is not None else None
    if "__arg1" in properties_of(schema):  # LangChain's tool of one text takes it by any name
        return None
    evidence = {"asked": args, "schema": schema}
    if faults := list(islice(violations(args, schema), 3)):
        # A tool that ran all the same has converted them, or had them mended on the way.
        converted = all("not of type" in fault for fault in faults)
        harmless = worked and (converted or all(tool.input != args for tool in request.answers))
        said = f" with arguments that fail its schema: {'; '.join(faults)}."
        return "note" if harmless else "warning", said, evidence
    if unknown := unknown_arguments(args, schema):
        unused = [key for key in properties_of(schema) if key not in args]
        said = f" with {listed(unknown)}, which it does not take; it takes "
        return "warning" if unused else "note", f"{said}{listed(properties_of(schema))}.", evidence

    for tool in () if worked else request.answers:
        refusal = _REFUSED.search(tool.error or "")
        if (
            refusal
            and _is_about_input(refusal[1], tool.name, tool.traceback)
            and tool.input == args
        ):
            said = f" with arguments that fail its schema: {refusal[2]}: {refusal[3].strip()}."
            return "warning", said, {"asked": args}
    return None


def _is_about_input(validated: str, tool: str, traceback: str | None) -> bool:
    """A tool's own code may fail to validate something else."""
    return validated == tool or "in _parse_input" in (traceback or "")


def _refused_names(context: RunContext) -> dict[str, list[str]]:
    """The tools that a node said do not exist, each with those that do."""
    refused = {}
    for node in context.kinds.get("node", ()):
        update = node.output
        messages = update.get("messages") if isinstance(update, dict) else update
        for message in reversed(messages) if isinstance(messages, list) else ():
            if not isinstance(message, dict) or message.get("role") != "tool":
                break
            text = text_of(message.get("content"))[:2000]
            if "is not a valid tool" in text and (match := _NO_SUCH_TOOL.search(text)):
                refused[match[1]] = list(filter(None, match[2].split(", ")))
    return refused
