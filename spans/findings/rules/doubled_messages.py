"""`doubled-messages`: a node returned the history that it was given, and a reducer appended it."""

from collections.abc import Iterator
from typing import Any

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.state_history import members, state_after
from tracetui.spans.display import units
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.genai.conversation import is_conversation, shared_history
from tracetui.spans.model.span import Span

_MOST_SUSPECTS = 200
"""Doubling shows at once, or the state would not fit in memory."""


def find(context: RunContext) -> Iterator[Finding]:
    for graph, state in context.final_states:
        for key, messages in state.items():
            if is_conversation(messages) and _opens_twice(messages):
                yield from _culprits(context, graph, key)


def _opens_twice(messages: list[Any]) -> bool:
    """The one look that a healthy run gets. A copy may have an id of its own."""
    first = messages[0]
    if type(first) is not dict:
        return messages.count(first) > 1
    bodies = [each.get("content") if type(each) is dict else each for each in messages]
    return bodies.count(bodies[0]) > 1


def _culprits(context: RunContext, graph: Span, key: str) -> Iterator[Finding]:
    reported = set()
    for node in graph.children[:_MOST_SUSPECTS]:
        if (
            node.kind != "node"
            or node.name in reported
            or not (size := _doubled(context, node, key))
        ):
            continue
        reported.add(node.name)
        message = (
            f"{node.name} returned the {units.plural(size, 'message')} that it was given, and the "
            f"reducer of {quoted(key)} added {'them' if size > 1 else 'it'} again; return only new "
            "messages, or use add_messages and keep their ids."
        )
        yield found(node, "warning", message)


def _doubled(context: RunContext, node: Span, key: str) -> int:
    """How many messages the node doubled."""
    given, returned = members(node.input).get(key, ()), members(node.output).get(key, ())
    if not (is_conversation(given) and is_conversation(returned)):
        return 0
    if shared_history(returned, given) != (0, len(given)):
        return 0
    after = state_after(context.run, node).get(key)
    return len(given) if type(after) is list and len(after) >= len(given) + len(returned) else 0
