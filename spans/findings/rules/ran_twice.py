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


def find(context: RunContext) -> Iterator[Finding]:
    if not _may_be_a_resume(context) or not (paused := _paused_run(context.run)):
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


def _may_be_a_resume(context: RunContext) -> bool:
    """Its graph was given an answer, or nothing."""
    graphs = context.kinds["graph"]
    return bool(graphs) and ((given := graphs[0].input) is None or "resume" in members(given))


def _paused_run(run: Run) -> Run | None:
    if run.log is None or (thread := run.thread) is None:
        return None
    earlier = islice(run.log.neighbours(run.trace, -1), _REACH)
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
