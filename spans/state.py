"""A graph's state at one step: each key, as some span really saw it, and who last wrote it.

Reducers are never replayed. Where nobody saw a key after its last write, its value is unknown.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Literal

from msgspec import Raw, Struct

from tracetui.spans.run import Run
from tracetui.spans.span import Span

Origin = Literal["written", "input", "outside"]
Decode = Callable[[Raw, Span], Any]

_LOOKS = 12
"""In how many other spans to look for keys that the step itself was not given."""


class Key(Struct):
    name: str
    origin: Origin
    """`outside` if no node of the run accounts for it: a checkpoint, or `update_state`."""
    writers: list[Span]
    """The nodes of the last step that wrote it; several if they ran side by side."""
    seen_by: Span | None
    """The span whose input or output holds `value`; None if none saw it after its last write."""
    value: Any = None


class State(Struct, frozen=True):
    graph: Span
    node: Span | None
    """The state is what this node began with; with None, where the graph has got to."""
    keys: list[Key]


def state_at(run: Run, span: Span, decode: Decode | None = None) -> State | None:
    """For a node or anything in it, the state before it; for a graph, the state after it."""
    for each in (span, *run.ancestors(span)):
        graph = each if each.kind == "graph" else run.parent(each) if each.kind == "node" else None
        if graph is not None and (graph.kind != "node" or graph is each):
            steps = _Steps(graph, decode or (lambda raw, of: of.values.decode(raw)))
            node = None if graph is each else each
            return State(graph, node, steps.keys(node))
    return None


class _Steps:
    """A graph's nodes, grouped by superstep. All in a step read the state from before it."""

    def __init__(self, graph: Span, decode: Decode) -> None:
        self._graph, self._decode = graph, decode
        self._steps: list[list[Span]] = []
        self._number: dict[str, int] = {}
        self._writes: dict[str, list[int]] = {}
        for node in graph.children:
            if node.kind == "node":
                if not self._steps or not _side_by_side(self._steps[-1][0], node):
                    self._steps.append([])
                self._steps[-1].append(node)
                self._number[node.id] = number = len(self._steps) - 1
                for name in self._written(node):
                    self._writes.setdefault(name, []).append(number)

    def keys(self, node: Span | None) -> list[Key]:
        at = len(self._steps) if node is None else self._number[node.id]
        sights = sorted(
            (*islice(self._sights(at, -1, node), _LOOKS), *islice(self._sights(at + 1, 1), _LOOKS)),
            key=lambda sight: (sight[0] > at, abs(sight[0] - at)),
        )
        given = self._decode(self._graph.raw_input, self._graph)
        given = given if isinstance(given, dict) else {}
        names = [name for number, _, seen in sights if number <= at for name in seen]
        names += [name for name, numbers in self._writes.items() if numbers[0] < at]
        return [self._key(name, at, sights, name in given) for name in dict.fromkeys(names)]

    def _key(self, name: str, at: int, sights: "list[_Sight]", given: bool) -> Key:
        writes = self._writes.get(name, [])
        after = bisect_left(writes, at)
        last = writes[after - 1] if after else -1
        following = writes[after] if after < len(writes) else len(self._steps)
        current = [sight for sight in sights if last < sight[0] <= following and name in sight[2]]
        key = Key(name, "input" if given else "outside", [], None)
        if last >= 0:
            key.origin = "written"
            key.writers = [node for node in self._steps[last] if name in self._written(node)]
        if current:
            number, key.seen_by, seen = current[0]
            key.value = seen[name]
            if any(other[name] != key.value for n, _, other in current if n < number):
                key.origin, key.writers = "outside", []
        return key

    def _sights(self, start: int, way: int, first: Span | None = None) -> "Iterator[_Sight]":
        """What each step from `start` on read. The graph's output comes after the last."""
        steps, graph = self._steps, self._graph
        for number in range(start, -1 if way < 0 else len(steps) + 1, way):
            seen = None
            if number == len(steps):
                seer, seen = graph, self._decode(graph.raw_output, graph)
            else:
                seer = first if first and number == start else steps[number][0]
                if not self._was_sent(seer, number):
                    seen = self._decode(seer.raw_input, seer)
            yield number, seer, seen if isinstance(seen, dict) else {}

    def _was_sent(self, node: Span, number: int) -> bool:
        """Whether `Send` gave the node an input of its own, which is not the state."""
        twins = islice(self._steps[number], 100)
        if sum(twin.name == node.name and not twin.attempt for twin in twins) > 1:
            return True
        entry = [span for span in self._graph.children[:1] if span.kind != "node"]
        for sender in islice(self._steps[number - 1] if number else entry, _LOOKS):
            for router in (span for span in sender.children[-3:] if span.kind == "router"):
                chosen = self._decode(router.raw_output, router)
                for each in chosen if isinstance(chosen, list) else [chosen]:
                    if isinstance(each, dict) and each.get("send") == node.name:
                        return True
        seen = self._decode(node.raw_input, node)
        return isinstance(seen, dict) and "__type" in seen  # a tool call, sent by `create_agent`

    def _written(self, node: Span) -> list[str]:
        if node.wrote is not None or node.step is not None or node.dropped is not None:
            return node.wrote or []
        update = self._decode(node.raw_output, node)  # other tracers do not say what was written
        return list(update) if isinstance(update, dict) else []


_Sight = tuple[int, Span, dict[str, Any]]


def _side_by_side(first: Span, node: Span) -> bool:
    if first.step is not None and node.step is not None:
        return first.step == node.step
    return first.end is None or node.start < first.end
