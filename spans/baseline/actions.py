"""What a run did: its tool calls and retrievals, without what it said around them."""

from operator import attrgetter

from msgspec import Struct

from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.analysis.tool_calls.effects import effect_of
from tracetui.spans.analysis.tool_calls.results import is_error_value
from tracetui.spans.baseline.arguments import ArgumentReader, Arguments
from tracetui.spans.genai.tool_schemas import read_tools
from tracetui.spans.genai.types import ToolSchema
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_PLANNER = "write_todos"
"""LangChain's to-do list holds the agent's own notes, so it is wording."""


class Action(Struct, frozen=True):
    """One call. It holds no span, so that thousands of runs' actions take little memory."""

    trace: str
    span: str
    tool: str
    failed: bool
    is_write: bool
    matters: bool
    """False for a read that told the run nothing, as a scratchpad does."""
    arguments: Arguments | None = None
    """Only of a write that worked, and only if the log has them."""


class Behavior(Struct, frozen=True):
    trace: str
    actions: list[Action]
    """By start."""
    long_ids: frozenset[str]
    """Those that the run had seen when it last wrote."""


def behavior_of(run: Run, lasting_ids: frozenset[str] = frozenset()) -> Behavior:
    """`lasting_ids` are the `long_ids` of the runs that it is to be compared with."""
    index = SpanIndex(run, run.spans)
    tools = _offered_tools(index)
    subagents = {index.enclosing(node, "tool") for node in index.kinds["node"]}
    reader = ArgumentReader(run, lasting_ids)
    reader.see(run.root.input)
    actions = []
    for span in _calls(index):
        tool, result = tools.get(span.name) or ToolSchema(span.name), span.output
        failed = span.status == "error" or is_error_value(result)
        is_write = _is_write(span, tool, is_subagent=span in subagents)
        arguments = None
        if is_write and not failed and span.raw_input:
            arguments = reader.read(span.input, tool.parameters)
            reader.see(span.input)
        reader.see(result, is_created=is_write and not failed)
        matters = is_write or result != ""
        actions.append(Action(run.trace, span.id, span.name, failed, is_write, matters, arguments))
    return Behavior(run.trace, actions, frozenset(reader.long_ids))


def _calls(index: SpanIndex) -> list[Span]:
    """A call that paused for approval has not happened yet, and one traced twice counts once."""
    calls = [
        span
        for span in index.kinds["tool"] + index.kinds["retriever"]
        if span.status != "interrupted" and span.name != _PLANNER
        if not ((outer := index.enclosing(span, span.kind)) and outer.name == span.name)
    ]
    return sorted(calls, key=attrgetter("start"))


def _offered_tools(index: SpanIndex) -> dict[str, ToolSchema]:
    models = {bytes(model.raw_tools): model for model in index.kinds["model"]}
    return {tool.name: tool for model in models.values() for tool in read_tools(model.tools)}


def _is_write(span: Span, tool: ToolSchema, *, is_subagent: bool) -> bool:
    """A tool that nothing speaks for is taken for a write. A subagent's own calls speak for it."""
    if isinstance(hint := (span.meta or {}).get("readOnlyHint"), bool):  # as MCP names it
        return not hint
    if span.kind == "retriever":
        return False
    if is_subagent:
        return effect_of(tool.name, "") == "write"
    return effect_of(tool.name, tool.description) != "read"
