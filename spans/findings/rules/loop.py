"""`loop`: a cycle of nodes that makes no progress."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.fingerprint import extends
from tracetui.spans.analysis.polling import is_waiting
from tracetui.spans.analysis.supersteps import waves
from tracetui.spans.findings.finding import Finding, Level, found, listed, spent
from tracetui.spans.model.span import Span

ROUNDS = 4
ROUNDS_AT_THE_LIMIT = 3
"""Enough where the graph then hit its recursion limit."""
LONGEST_CYCLE = 12


class _Visit(Struct, frozen=True):
    """What a node did, as digests. Counters are left out: counting rounds is no progress."""

    name: str
    said: int
    """Its update, and its models' prompts and replies."""
    learned: int | None
    """Its tools' calls and results; or its update, if it asked no model. None if neither."""


def find(context: RunContext) -> Iterator[Finding]:
    graphs: dict[str | None, list[Span]] = {}
    for node in context.kinds["node"]:
        if node.status == "ok":
            graphs.setdefault(node.parent, []).append(node)
    calls: dict[Span | None, list[Span]] = {}
    for nodes in graphs.values():
        if len(nodes) - len({node.name for node in nodes}) < ROUNDS_AT_THE_LIMIT - 1:
            continue
        if not calls:
            for kind in ("model", "tool", "retriever"):
                for call in context.kinds.get(kind, ()):
                    calls.setdefault(context.enclosing(call, "node"), []).append(call)
        steps = waves(context.run, sorted(nodes, key=lambda node: node.start))
        if len(steps) >= ROUNDS_AT_THE_LIMIT and (finding := _examine(context, steps, calls)):
            yield finding


def _examine(
    context: RunContext, steps: list[list[Span]], calls: dict[Span | None, list[Span]]
) -> Finding | None:
    graph = context.run.parent(steps[0][0])
    at_limit = graph is not None and "recursion limit" in (graph.error or "")[:200].lower()
    if not at_limit:  # the usual case, settled on the least that can tell
        digest = context.fingerprinter.digest
        results = [
            frozenset([(node.name, digest(_update(node))) for node in step]) for step in steps
        ]
        if max(Counter(results).values()) < ROUNDS:
            return None
    prompts: dict[tuple[str, int], Any] = {}
    visits = {
        node: _visit(context, node, calls.get(node, []), prompts) for step in steps for node in step
    }
    first, length, rounds = _longest_cycle([frozenset(map(visits.get, step)) for step in steps])
    end = first + length * rounds
    if at_limit and (rounds < ROUNDS_AT_THE_LIMIT or len(steps) - end >= length):
        return _stuck_in_part(context, steps)
    if rounds < ROUNDS and not at_limit:
        return None

    cycle = [node for step in steps[first : first + length] for node in step]
    level: Level = "warning"
    if not at_limit:
        made = [call for node in cycle for call in calls.get(node, ())]
        updates = [(node.name, _update(node)) for node in cycle]
        if not all(node.raw_output or node.wrote == [] for node in cycle):
            return None
        if _was_polling(cycle, steps[end:], visits) or any(
            is_waiting(*each) for each in updates + [(call.name, call.output) for call in made]
        ):
            return None
        if not made and not _rewrites_text([update for _, update in updates]):
            return None
        # Code may get on in ways that no span shows, and a node that only asks may take votes.
        kinds = {call.kind for call in made}
        if "model" not in kinds or (length == 1 and len(kinds) == 1):
            level = "note"
    wasted = [node for step in steps[first + length : end] for node in step]
    cost = spent(context.run.end_of(wasted[-1]) - wasted[0].start, sum(map(context.tokens, wasted)))
    same = " with the same results" if any(node.raw_output for node in cycle) else ""
    message = (
        f"{_names(steps[first : first + length])} went round {rounds:,} times{same}"
        f"{', until the recursion limit' if at_limit else ''}; the repeats took {cost}."
    )
    return found(wasted[0], "loop", level, message, *cycle)


def _stuck_in_part(context: RunContext, steps: list[list[Span]]) -> Finding | None:
    """At the recursion limit, one node that never changes its answer shows why."""
    first, length, rounds = _longest_cycle([frozenset(n.name for n in step) for step in steps])
    if rounds < ROUNDS_AT_THE_LIMIT:
        return None
    nodes = [node for step in steps[first:] for node in step]
    visited = Counter(node.name for node in nodes)
    answers: dict[str, set[int]] = {}
    for node in nodes:
        if update := _update(node):
            answers.setdefault(node.name, set()).add(context.fingerprinter.digest(update))
    stuck = [name for name, said in answers.items() if len(said) == 1 and visited[name] >= rounds]
    if not stuck:
        return None
    message = (
        f"{_names(steps[first : first + length])} went round {rounds:,} times, until the "
        f"recursion limit, and {listed(stuck)} returned the same each time."
    )
    return found(next(node for node in nodes if node.name == stuck[0]), "loop", "warning", message)


def _visit(
    context: RunContext, node: Span, calls: list[Span], prompts: dict[tuple[str, int], Any]
) -> _Visit:
    """`prompts` keeps each node's last prompts from one visit to the next."""
    digest = context.fingerprinter.digest
    said, learned = [digest(_update(node))], []
    for call in calls:
        if call.kind == "model":
            prompt, place = call.input, (node.name, len(said))
            last, prompts[place] = prompts.get(place, prompt), prompt
            grew = isinstance(prompt, list) and isinstance(last, list) and extends(prompt, last)
            said.append(digest([prompt[-1:] if grew else prompt, call.output]))
        else:
            learned.append(
                hash((call.name, context.exactly.digest(call.input), digest(call.output)))
            )
    if len(said) == 1:
        learned += said
    return _Visit(node.name, hash(tuple(said)), hash(frozenset(learned)) if learned else None)


def _update(node: Span) -> Any:
    update = node.output
    if not isinstance(update, dict):
        return update
    return {key: _newest(value) for key, value in update.items() if type(value) is not int}


def _newest(value: Any) -> Any:
    """Of a conversation, only its last message: the rest grows whether or not it gets anywhere."""
    is_conversation = isinstance(value, list) and value and isinstance(value[-1], dict)
    return value[-1:] if is_conversation and "role" in value[-1] else value


def _longest_cycle(steps: list[Any]) -> tuple[int, int, int]:
    """The repeating stretch with the most rounds: its first step, a round's length, the rounds."""
    keys, best = list(map(hash, steps)), (0, 1, 1)
    for length in range(1, min(LONGEST_CYCLE, len(keys) // 2) + 1):
        first = 0
        for position in range(length, len(keys)):
            if keys[position] != keys[position - length]:
                first = position - length + 1
            elif (rounds := (position - first + 1) // length) > best[2]:
                best = first, length, rounds
    return best


def _was_polling(cycle: list[Span], after: list[list[Span]], visits: dict[Span, _Visit]) -> bool:
    """Whether the cycle ended because one of its nodes learned something new."""
    known = {(node.name, visits[node].learned) for node in cycle}
    names = {name for name, learned in known if learned is not None}
    later = [visits[node] for step in after[: 2 * LONGEST_CYCLE] for node in step]
    return any(v.name in names and (v.name, v.learned) not in known for v in later)


def _rewrites_text(updates: list[Any]) -> bool:
    """Whether a cycle sets the same text again and again. Adding to a list may be progress."""
    values = [value for update in updates if isinstance(update, dict) for value in update.values()]
    return bool(values) and all(isinstance(value, str | bool) for value in values)


def _names(steps: list[list[Span]]) -> str:
    return " → ".join(listed(dict.fromkeys(node.name for node in step)) for step in steps)
