"""`call-limit`: a limit on calls or steps ended an agent, and its notice passed for the answer."""

import re
from collections.abc import Iterator
from typing import Any

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.state_history import members
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.genai.messages import read_message
from tracetui.spans.model.span import Span

# What LangChain's middleware, `create_react_agent` and `AgentExecutor` put in the answer's place.
_NOTICE = re.compile(
    r"Model call limits exceeded|(?:'.{1,200}' t|T)ool call limit reached"
    r"|Sorry, need more steps to process|Agent stopped due to (?:max )?iteration"
)
_LAST_STEPS = 12
"""Hooks may still run after the one that ends an agent."""


def find(context: RunContext) -> Iterator[Finding]:
    passed_on = set()
    for graph, state in reversed(context.final_states):
        if step := _ended_by(graph, state):
            if step not in passed_on:
                yield _finding(step)
            passed_on.add(context.enclosing(graph, "node"))
    for chain in context.kinds["chain"]:
        if chain.name == "AgentExecutor" and _notice(chain.output):
            yield _finding(chain)


def _ended_by(graph: Span, state: dict[str, Any]) -> Span | None:
    if graph.raw_output and not _notice(state):
        return None
    return next(filter(_is_at_its_limit, graph.children[-_LAST_STEPS:][::-1]), None)


def _is_at_its_limit(step: Span) -> bool:
    if step.raw_output:
        return step.kind == "node" and bool(_notice(step.output))
    return "CallLimit" in step.name and "jump_to" in (step.wrote or ())  # in a log without content


def _notice(update: Any) -> str:
    match members(update):
        case {"messages": [*_, last]} | {"output": str(last)}:
            text = read_message(last).text
            return text if _NOTICE.match(text) else ""
    return ""


def _finding(step: Span) -> Finding:
    said = f" with {quoted(notice, 100)}" if (notice := _notice(step.output)) else ""
    message = (
        f"{step.name} ended the agent at its limit{said}, before it had answered; see why it "
        "needed so many calls, or raise the limit."
    )
    return found(step, "warning", message)
