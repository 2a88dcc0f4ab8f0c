"""`ran-twice`: a tool ran before a pause, and again when its node started over on the resume."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.analysis.state_history import members
from tracetui.spans.analysis.tool_calls.effects import effect_of
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_REACH = 10_000
"""How many runs back the pause may be."""
_REACH_IF_UNSURE = 50
"""In a log without content, any run may be a resume."""


def find(context: RunContext) -> Iterator[Finding]:
    if not (paused := _paused_run(context.run, _reach(context))):
        return
    before = RunContext(paused)
    done = Counter(
        _identity(before, tool, node)
        for tool, node in _in_nodes(before)
        if node.status == "interrupted" and tool not in before.failed_tools
    )
    for tool, node in _in_nodes(context) if done else ():
        if done[identity := _identity(context, tool, node)] > 0:
            done[identity] -= 1
            yield _finding(tool, node)


def _reach(context: RunContext) -> int:
    """Zero, unless its graph was given an answer or nothing."""
    for graph in context.kinds["graph"][:1]:
        if (given := graph.input) is None:
            return _REACH_IF_UNSURE
        if "resume" in members(given):
            return _REACH
    return 0


def _paused_run(run: Run, reach: int) -> Run | None:
    if not reach or run.log is None or (thread := run.thread) is None:
        return None
    earlier = islice(run.log.neighbours(run.trace, -1), reach)
    last = next((summary for summary in earlier if summary.thread == thread), None)
    return run.log.run(last.trace) if last and last.status == "interrupted" else None


def _in_nodes(index: SpanIndex) -> list[tuple[Span, Span]]:
    """The tools that ran to their end, each with its node or task."""
    tools = [(tool, index.enclosing(tool, "node")) for tool in index.kinds["tool"]]
    return [(tool, node) for tool, node in tools if node and tool.status == "ok"]


def _identity(index: SpanIndex, tool: Span, node: Span) -> object:
    """A node that starts over has the superstep that it had."""
    return node.name, node.step, tool.name, index.exact_fingerprinter.digest(tool.input)


def _finding(tool: Span, node: Span) -> Finding:
    given = f" with {quoted(tool.input, 60)}" if tool.raw_input else ""
    message = (
        f"{tool.name} ran{given} before the pause, and again now, because a resume starts "
        f"{node.name} over; call it after the interrupt, or in a node or @task of its own."
    )
    return found(tool, "note" if effect_of(tool.name, "") == "read" else "warning", message, node)
