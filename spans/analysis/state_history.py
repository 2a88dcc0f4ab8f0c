"""A graph's state at one step: each key's logged value, and the nodes that last wrote it.

Reducers are never replayed. If no span read a key after its last write, its value is unknown.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any, Literal

from msgspec import Raw, Struct

from tracetui.spans.analysis.related_spans import place_among
from tracetui.spans.analysis.supersteps import waves
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

Origin = Literal["written", "input", "merged", "empty", "outside"]
Decode = Callable[[Raw, Span], Any]
_Reading = tuple[Span, dict[str, Any]]

_NEAR = 100
_LOOKS = 12
"""How many steps away to look for a key that a node was not given."""


class Key(Struct):
    name: str
    origin: Origin
    """`written` by a node; the graph's `input`; that input `merged` with an earlier state; `empty`
    from the start; or made `outside` the run, as by a checkpoint or `update_state`."""
    writers: list[Span] = []
    """The nodes of the last step that wrote it; several if they ran side by side."""
    seen_by: Span | None = None
    """The span whose input or output holds `value`; None if none saw it after its last write."""
    value: Any = None


def step_of(run: Run, span: Span) -> tuple[Span, Span | None] | None:
    """The innermost graph at or around `span`, and the node of it that `span` is in."""
    if span.kind == "graph":
        return span, None
    for each, parent in pairwise((span, *run.ancestors(span))):
        if parent.kind == "graph" or (each.kind == "node" and parent.kind != "node"):
            return parent, each
    return None


def decode(raw: Raw, span: Span) -> Any:
    return span.values.decode(raw)


class Steps:
    """A graph's nodes, grouped by superstep. All in a step read the state from before it."""

    def __init__(self, run: Run, graph: Span, decode: Decode = decode) -> None:
        self.graph = graph
        self._steps = waves(run, [span for span in graph.children if span.kind == "node"])
        self._wrote: dict[str, list[str]] = {}
        self._writes: dict[str, list[int]] = {}
        self._number: dict[str, int] = {}
        for number, step in enumerate(self._steps):
            for node in step:
                self._number[node.id], self._wrote[node.id] = number, written_keys(node, decode)
                for name in self._wrote[node.id]:
                    self._writes.setdefault(name, []).append(number)

    def keys(self, node: Span | None, decode: Decode = decode) -> list[Key]:
        """The state that `node` began with; with None, that which the graph has got to."""
        at = len(self._steps) if node is None else self._place(node)
        read = cache(lambda number: self._reading(number, node if number == at else None, decode))
        given = members(decode(self.graph.raw_input, self.graph))
        seen = read(at)[1] | read(0)[1] | read(max(0, at - 1))[1]
        written = [name for name, numbers in self._writes.items() if numbers[0] < at]
        keys = [
            self._key(name, at, read, given) for name in dict.fromkeys((*seen, *written, *given))
        ]
        return [key for key in keys if key.seen_by or key.writers]

    def _place(self, span: Span) -> int:
        """What is no node, such as the entry's router, goes with the step after it."""
        following = bisect_left(self._steps, span.start, key=lambda step: step[0].start)
        return self._number.get(span.id, following)

    def _key(
        self, name: str, at: int, read: Callable[[int], _Reading], given: dict[str, Any]
    ) -> Key:
        writes = self._writes.get(name, [])
        after = bisect_left(writes, at)
        last = writes[after - 1] if after else -1
        following = writes[after] if after < len(writes) else len(self._steps)
        # Each step from the one after the last write up to the next writer's read the same value.
        back, on = range(at, last, -1)[:_LOOKS], range(at + 1, following + 1)[:_LOOKS]
        key = _as_seen(name, read, back, on)
        if key.origin == "outside":
            return key
        if after:
            key.writers = [node for node in self._steps[last] if name in self._wrote[node.id]]
        else:
            key.origin = _unwritten_origin(key, given)
        return key

    def _reading(self, number: int, node: Span | None, decode: Decode) -> _Reading:
        """What a step read. The graph's output comes after the last."""
        if number == len(self._steps):
            return self.graph, members(decode(self.graph.raw_output, self.graph))
        node = node if node and node.kind == "node" else self._steps[number][0]
        entry = [span for span in self.graph.children[:1] if span.kind != "node"]
        senders = self._steps[number - 1] if number else entry
        return node, _read_by(node, self._steps[number], senders, decode)


def _as_seen(name: str, read: Callable[[int], _Reading], back: range, on: range) -> Key:
    """The key as the nearest of those steps read it; made `outside` if an earlier one differs."""
    seen = next((number for number in (*back, *on) if name in read(number)[1]), None)
    if seen is None:
        return Key(name, "written")
    span, state = read(seen)
    earlier = [read(number)[1] for number in back if number < seen]
    changed = any(each.get(name, state[name]) != state[name] for each in earlier)
    return Key(name, "outside" if changed else "written", seen_by=span, value=state[name])


def _unwritten_origin(key: Key, given: dict[str, Any]) -> Origin:
    if key.name in given:
        return "merged" if _count(key.value) > _count(given[key.name]) else "input"
    return "empty" if key.value in (None, "", 0, [], {}) else "outside"


def state_after(run: Run, node: Span, decode: Decode = decode) -> dict[str, Any]:
    """What the step after a node's own read, or else the graph's output; empty if not known."""
    if (graph := run.parent(node)) is None or graph.kind == "node":
        return {}
    at = place_among(graph.children, node)
    near = waves(run, [span for span in graph.children[at : at + _NEAR] if span.kind == "node"])
    if len(near) > 1:
        return _read_by(near[1][0], near[1], near[0], decode)
    return members(decode(graph.raw_output, graph)) if at + _NEAR >= len(graph.children) else {}


def _read_by(node: Span, step: list[Span], senders: list[Span], decode: Decode) -> dict[str, Any]:
    """A node's input, unless `Send` gave it one of its own, which is not the state."""
    twins = sum(twin.name == node.name and not twin.attempt for twin in step[:_NEAR])
    if twins > 1 or any(node.name in _sent_to(sender, decode) for sender in senders[:_LOOKS]):
        return {}
    seen = members(decode(node.raw_input, node))
    return {} if "__type" in seen else seen  # a tool call, which `create_agent` sends unseen


def _sent_to(sender: Span, decode: Decode) -> Iterator[Any]:
    for router in sender.children[-3:]:
        if router.kind == "router":
            chosen = decode(router.raw_output, router)
            for send in chosen[:_NEAR] if isinstance(chosen, list) else [chosen]:
                yield members(send).get("send")


def written_keys(node: Span, decode: Decode = decode) -> list[str]:
    if node.wrote is not None or node.step is not None or node.dropped is not None:
        return node.wrote or []
    return list(members(decode(node.raw_output, node)))  # a log that does not say what was written


def members(value: Any) -> dict[str, Any]:
    """A state or an update by key; empty if it is no object."""
    return value if isinstance(value, dict) else {}


def _count(value: Any) -> int:
    return len(value) if isinstance(value, list) else 1
