"""`loop`: a cycle of nodes that makes no progress."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import Any

from msgspec import Struct

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.fingerprint import extends
from tracetui.spans.analysis.polling import is_waiting
from tracetui.spans.analysis.supersteps import waves
from tracetui.spans.findings.finding import Finding, Level, found, listed, spent
from tracetui.spans.genai.messages import role_of
from tracetui.spans.model.span import Span

ROUNDS = 4
ROUNDS_AT_THE_LIMIT = 3
"""Enough where the graph then hit its recursion limit."""
LONGEST_CYCLE = 12

_Steps = list[list[Span]]


class _Visit(Struct, frozen=True):
    """What a node did, as digests. Counters are left out: counting rounds is no progress."""

    name: str
    said: int
    """Its update, and its models' prompts and replies."""
    learned: int | None
    """Its tools' calls and results; or its update, if it asked no model. None if neither."""


class _Cycle(Struct, frozen=True):
    rounds: int
    first_round: _Steps
    repeats: _Steps
    after: _Steps

    @property
    def nodes(self) -> list[Span]:
        return _flat(self.first_round)

    def __str__(self) -> str:
        steps = [listed(dict.fromkeys(node.name for node in step)) for step in self.first_round]
        return f"{' → '.join(steps)} went round {self.rounds:,} times"


def find(context: RunContext) -> Iterator[Finding]:
    graphs: dict[str | None, list[Span]] = defaultdict(list)
    for node in context.kinds["node"]:
        if node.status == "ok":
            graphs[node.parent].append(node)
    for nodes in graphs.values():
        revisits = len(nodes) - len({node.name for node in nodes})
        if revisits < ROUNDS_AT_THE_LIMIT - 1:
            continue
        steps = waves(context.run, sorted(nodes, key=lambda node: node.start))
        examine = (
            _until_the_limit if _hit_limit(context.run.parent(nodes[0])) else _without_progress
        )
        if finding := examine(context, steps):
            yield finding


def _hit_limit(graph: Span | None) -> bool:
    return graph is not None and "recursion limit" in (graph.error or "")[:200].lower()


def _without_progress(context: RunContext, steps: _Steps) -> Finding | None:
    # The usual case is settled on the least that can tell: a cycle shows in every other step too.
    if _most_repeats(context, steps[::2]) < ROUNDS // 2 or _most_repeats(context, steps) < ROUNDS:
        return None
    visits = _visits(context, steps)
    cycle = _longest_cycle(steps, [frozenset(map(visits.get, step)) for step in steps])
    if cycle.rounds < ROUNDS or _learned_something(cycle, visits):
        return None
    calls = _flat([context.calls_in(node) for node in cycle.nodes])
    if _may_be_meant(cycle.nodes, calls):
        return None
    # Code may get on in ways that no span shows, and a node that only asks may take votes.
    kinds = {call.kind for call in calls}
    only_asks = len(cycle.first_round) == len(kinds) == 1
    return _finding(context, cycle, "note" if only_asks or "model" not in kinds else "warning")


def _until_the_limit(context: RunContext, steps: _Steps) -> Finding | None:
    visits = _visits(context, steps)
    cycle = _longest_cycle(steps, [frozenset(map(visits.get, step)) for step in steps])
    if cycle.rounds >= ROUNDS_AT_THE_LIMIT and len(cycle.after) < len(cycle.first_round):
        return _finding(context, cycle, "warning", ", until the recursion limit")
    cycle = _longest_cycle(steps, [frozenset(node.name for node in step) for step in steps])
    if cycle.rounds < ROUNDS_AT_THE_LIMIT or not (stuck := _stuck_nodes(context, cycle)):
        return None
    names = listed(node.name for node in stuck)
    message = f"{cycle}, until the recursion limit, and {names} returned the same each time."
    return found(stuck[0], "warning", message)


def _finding(context: RunContext, cycle: _Cycle, level: Level, ending: str = "") -> Finding:
    wasted = _flat(cycle.repeats)
    cost = spent(context.run.end_of(wasted[-1]) - wasted[0].start, context.tokens(wasted))
    same = " with the same results" if any(node.raw_output for node in cycle.nodes) else ""
    return found(wasted[0], level, f"{cycle}{same}{ending}; the repeats took {cost}.", *cycle.nodes)


def _most_repeats(context: RunContext, steps: _Steps) -> int:
    """How often the commonest step came. What a model asked for stands for its node's update."""
    digest, asked = context.fingerprinter.digest, context.asked_by_node
    outcomes = [
        frozenset([(node.name, asked.get(node) or digest(_update(node))) for node in step])
        for step in steps
    ]
    return max(Counter(outcomes).values())


def _stuck_nodes(context: RunContext, cycle: _Cycle) -> list[Span]:
    """The first visit of each node that ran in every round, and never changed its answer."""
    visits: dict[str, list[Span]] = defaultdict(list)
    for node in _flat(cycle.first_round + cycle.repeats + cycle.after):
        visits[node.name].append(node)
    stuck = []
    for nodes in visits.values():
        answers = set(map(context.fingerprinter.digest, filter(None, map(_update, nodes))))
        if len(answers) == 1 and len(nodes) >= cycle.rounds:
            stuck.append(nodes[0])
    return stuck


def _visits(context: RunContext, steps: _Steps) -> dict[Span, _Visit]:
    digest, exact = context.fingerprinter.digest, context.exact_fingerprinter.digest
    last_prompts: dict[tuple[str, int], Any] = {}
    visits = {}
    for node in _flat(steps):
        said, learned = [digest(_update(node))], []
        for call in context.calls_in(node):
            if call.kind == "model":
                prompt, place = call.input, (node.name, len(said))
                said.append(digest([_news(prompt, last_prompts.get(place, prompt)), call.output]))
                last_prompts[place] = prompt
            else:
                learned.append(hash((call.name, exact(call.input), digest(call.output))))
        if len(said) == 1:
            learned += said
        outcome = hash(frozenset(learned)) if learned else None
        visits[node] = _Visit(node.name, hash(tuple(said)), outcome)
    return visits


def _news(prompt: Any, last: Any) -> Any:
    grew = isinstance(prompt, list) and isinstance(last, list) and extends(prompt, last)
    return prompt[-1:] if grew else prompt


def _update(node: Span) -> Any:
    update = node.output
    if not isinstance(update, dict):
        return update
    return {key: _newest(value) for key, value in update.items() if type(value) is not int}


def _newest(value: Any) -> Any:
    """Of a conversation, only its last message: the rest grows whether or not it gets anywhere."""
    return value[-1:] if isinstance(value, list) and value and role_of(value[-1]) else value


def _longest_cycle(steps: _Steps, contents: Sequence[Hashable]) -> _Cycle:
    """The stretch of `steps` whose `contents` repeat for the most rounds."""
    keys, (start, size, most) = list(map(hash, contents)), (0, 1, 1)
    for length in range(1, min(LONGEST_CYCLE, len(keys) // 2) + 1):
        first = 0
        for position in range(length, len(keys)):
            if keys[position] != keys[position - length]:
                first = position - length + 1
            elif (rounds := (position - first + 1) // length) > most:
                start, size, most = first, length, rounds
    end = start + size * most
    return _Cycle(most, steps[start : start + size], steps[start + size : end], steps[end:])


def _learned_something(cycle: _Cycle, visits: dict[Span, _Visit]) -> bool:
    """Whether the cycle ended because one of its nodes learned something new: it was polling."""
    known = {(node.name, visits[node].learned) for node in cycle.nodes}
    names = {name for name, learned in known if learned is not None}
    later = [visits[node] for node in _flat(cycle.after[: 2 * LONGEST_CYCLE])]
    return any(each.name in names and (each.name, each.learned) not in known for each in later)


def _may_be_meant(nodes: list[Span], calls: list[Span]) -> bool:
    """Whether a round says that it waits, or may get on in a way that the log does not show."""
    if not all(node.raw_output or node.wrote == [] for node in nodes):
        return True
    updates = list(map(_update, nodes))
    results = zip(nodes + calls, updates + [call.output for call in calls], strict=True)
    if any(is_waiting(span.name, result) for span, result in results):
        return True
    return not calls and not _rewrites_text(updates)


def _rewrites_text(updates: list[Any]) -> bool:
    """Whether a cycle sets the same text again and again. Adding to a list may be progress."""
    values = [value for update in updates if isinstance(update, dict) for value in update.values()]
    return bool(values) and all(isinstance(value, str | bool) for value in values)


def _flat(steps: _Steps) -> list[Span]:
    return list(chain.from_iterable(steps))
