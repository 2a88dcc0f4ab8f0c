"""`bad-tool-call`: a call to a tool that was not offered, or with arguments that do not fit it."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.requests import ToolRequest
from tracetui.spans.analysis.tool_calls.written import garbled_call
from tracetui.spans.display.text import fit
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import (
    Finding,
    Level,
    closest,
    found,
    listed,
    quoted,
    suggestion,
)
from tracetui.spans.findings.json_schema import properties_of, unknown_arguments, violations
from tracetui.spans.genai.messages import read_message, role_of
from tracetui.spans.model.span import Span

# What LangChain answers with. It is all there is to go by where the log lacks the offered tools.
_NO_SUCH_TOOL = re.compile(r"(\S{1,200}) is not a valid tool, try one of \[(.*?)\]")
_REFUSED = re.compile(r"validation errors? for (\S+)\n(.*)\n\s*([^\[\n]*)")
_FAILS_SCHEMA = " with arguments that fail its schema: {}."


def find(context: RunContext) -> Iterator[Finding]:
    yield from _malformed_calls(context)
    refused = _refused_names(context)
    for request in context.requests:
        offered = context.offered(request.model) if request.native else {}
        if finding := (
            _not_offered(request, list(offered) or refused.get(request.name))
            or _does_not_fit(request, offered.get(request.name))
            or _refused_by_the_tool(request)
        ):
            yield _as_the_cause(context, request, finding)


def _as_the_cause(context: RunContext, request: ToolRequest, finding: Finding) -> Finding:
    """It stands for the tool's own error. Once the model has got the call right, it is a note."""
    failed = [tool for tool in request.spans if tool in context.failed_tools]
    if failed or not request.spans:
        meant = closest(request.name, finding.evidence.get("offered", ())) or request.name
        if context.recoveries.of_tool(meant, failed[-1] if failed else request.model):
            finding = replace(finding, level="note")
    return explaining(finding, *failed)


def _malformed_calls(context: RunContext) -> Iterator[Finding]:
    ran = {tool.name for tool in context.kinds["tool"]}
    for model, reply in context.replies:
        name = garbled_call(text := reply.text.strip())
        if name and (name in ran or name in context.offered(model)):
            message = f"The model asked for {name} in malformed JSON: {fit(text, 120)}"
            yield found(model, _level(context, model, name), message, asked=text)
        for call in reply.calls:
            if call.error:
                said = f"{call.name or 'a tool'} with malformed arguments: {quoted(call.args)}"
                level = _level(context, model, call.name)
                yield found(model, level, f"The model asked for {said}.", asked=call.args)


def _level(context: RunContext, model: Span, tool: str) -> Level:
    return "note" if context.recoveries.of_tool(tool, model) else "warning"


def _not_offered(request: ToolRequest, names: list[str] | None) -> Finding | None:
    if names is None or request.name in names or not request.native or _worked(request):
        return None
    if "tool_search" in names:  # with which OpenAI's models load tools that the request lacks
        return None
    said = f", which it was not given; it had {listed(names) or 'no tools'}"
    said += suggestion(request.name, names) or "."
    return _finding(request, "warning", said, asked=request.name, offered=names)


def _does_not_fit(request: ToolRequest, schema: Any) -> Finding | None:
    args, declared = request.args, properties_of(schema)
    if args is None or "__arg1" in declared:  # LangChain's tool of one text takes it by any name
        return None
    if faults := violations(args, schema):
        said = _FAILS_SCHEMA.format("; ".join(fault.text for fault in faults))
        is_harmless = _was_mended(request, {fault.keyword for fault in faults})
    elif unknown := unknown_arguments(args, schema):
        said = f" with {listed(unknown)}, which it does not take; it takes {listed(declared)}."
        is_harmless = declared.keys() <= args.keys()
    else:
        return None
    return _finding(request, "note" if is_harmless else "warning", said, asked=args, schema=schema)


def _was_mended(request: ToolRequest, failed_keywords: set[str]) -> bool:
    """A tool that ran all the same has converted its arguments, or got others."""
    changed = all(tool.input != request.args for tool in request.spans)
    return _worked(request) and (changed or failed_keywords == {"type"})


def _refused_by_the_tool(request: ToolRequest) -> Finding | None:
    for tool in () if _worked(request) else request.spans:
        if refusal := _REFUSED.search(tool.error or ""):
            # A tool's own code may fail to validate something else.
            is_of_input = refusal[1] == tool.name or "in _parse_input" in (tool.traceback or "")
            if is_of_input and tool.input == request.args:
                said = _FAILS_SCHEMA.format(f"{refusal[2]}: {refusal[3].strip()}")
                return _finding(request, "warning", said, asked=request.args)
    return None


def _worked(request: ToolRequest) -> bool:
    return any(tool.status == "ok" for tool in request.spans)


def _finding(request: ToolRequest, level: Level, said: str, **evidence: Any) -> Finding:
    message = f"The model asked for {request.name}{said}"
    return found(request.model, level, message, *request.spans, **evidence)


def _refused_names(context: RunContext) -> dict[str, list[str]]:
    """The tools that a node said do not exist, each with those that do."""
    if all(request.spans or not request.native for request in context.requests):
        return {}
    results = [text for node in context.kinds["node"] for text in _last_results(node.output)]
    refusals = [_NO_SUCH_TOOL.search(text) for text in results if "is not a valid tool" in text]
    return {each[1]: list(filter(None, each[2].split(", "))) for each in filter(None, refusals)}


def _last_results(update: Any) -> list[str]:
    match update:
        case {"messages": list(messages)} | list(messages):
            results = takewhile(lambda message: role_of(message) == "tool", reversed(messages))
            return [read_message(result).text[:2000] for result in results]
    return []
