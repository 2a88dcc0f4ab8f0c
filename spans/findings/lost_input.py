"""The half of `dropped-write` about graphs: an input key that was meant for one, and dropped.

A subgraph is given its parent's whole state, and callers pass extra keys on purpose. So a dropped
key counts only beside a key of the graph that was left without a value.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.state_history import members
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found, listed, quoted
from tracetui.spans.genai.coerce import filled
from tracetui.spans.model.span import Span

Lost = dict[str, str | None]
"""Each lost key, with the graph's key that it was meant for, if that can be told."""

_EMPTY: tuple[object, ...] = (None, "", [], {})
_MOST_KEYS = 50
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_QUESTIONS = {"question", "query", "prompt", "input"}
_ANOTHER_THING = {
    *("max", "min", "num", "total", "is", "has", "needs", "default", "count", "error", "errors"),
    *("first", "last", "next", "previous", "prev", "old", "new", "final", "revised", "rewritten"),
}
"""`max_retries` is not `retries`, and a graph that went well leaves its `error` unset."""


def lost_inputs(context: RunContext) -> Iterator[Finding]:
    graphs = [graph for graph in context.kinds["graph"] if graph.dropped and graph.unset]
    writers = _writers(context) if graphs else {}
    losing: dict[tuple[object, ...], tuple[Lost, list[Span]]] = {}
    for graph in graphs:
        if lost := _lost(context, graph, writers):
            losing.setdefault((graph.name, *lost.items()), (lost, []))[1].append(graph)
    for lost, calls in losing.values():
        yield _finding(calls, lost)


def _finding(calls: list[Span], lost: Lost) -> Finding:
    graph, given = calls[0], members(calls[0].input)
    key, meant = next(iter(lost.items()))
    times = f", on {len(calls):,} calls" if calls[1:] else ""
    lacking = "input schema" if key == meant else "input"
    message = (
        f"{label(graph)} was given {listed(map(quoted, lost))}, which its {lacking} does not "
        f"have, so LangGraph dropped {'them' if len(lost) > 1 else 'it'}{times}"
    )
    if meant is None:
        message += ", and the graph got no input."
    elif meant == key:
        message += f", and the state's {quoted(key)} was left unset."
    else:
        message += f"; did you mean {quoted(meant)}, which was left unset?"
    values = {key: given.get(key) for key in lost} if given else list(lost)
    return found(graph, "warning", message, *calls, dropped=values)


def _writers(context: RunContext) -> dict[str, set[str]]:
    """By key, the names of the graphs whose nodes wrote it."""
    writers = defaultdict(set)
    for node in context.kinds["node"]:
        if graph := context.run.parent(node):
            for key in node.wrote or ():
                writers[key].add(graph.name)
    return writers


def _lost(context: RunContext, graph: Span, writers: dict[str, set[str]]) -> Lost:
    keys, wanting = _valued_keys(graph), _wanting(graph)
    unwritten = [key for key in wanting if key not in writers]
    if _took_nothing_of_its_own_input(context, graph):
        return _all_lost(keys, graph.unset or [], unwritten)
    others = sorted(set(unwritten).difference(graph.dropped or ()))
    barred = {key for key in wanting if graph.name not in writers.get(key, ())}
    return filled({key: key if key in barred else _namesake(key, others) for key in keys})


def _valued_keys(graph: Span) -> list[str]:
    """The dropped keys whose value arrived under no other. In a log without content, all."""
    given, dropped = members(graph.input), graph.dropped or []
    no_loss = [*_EMPTY, *[value for key, value in given.items() if key not in dropped]]
    return [key for key in dropped[:_MOST_KEYS] if given.get(key, key) not in no_loss]


def _all_lost(keys: list[str], unset: list[str], unwritten: list[str]) -> Lost:
    """A caller made up an input for the graph, and none of it arrived."""
    if named := filled({key: _namesake(key, unset) for key in keys}):
        return named
    needed = ["messages"] if "messages" in unset else unwritten
    return dict.fromkeys(keys, needed[0] if len(needed) == 1 else None) if needed else {}


def _wanting(graph: Span) -> list[str]:
    """The unset keys that no checkpoint held, and that no node was still to write."""
    unset = (graph.unset or [])[:_MOST_KEYS]
    if graph.status != "ok":  # a `KeyError` quotes the key, and pydantic gives it a line
        named = re.split(r"['\n]", graph.error or "")
        return [key for key in unset if key in named]
    if (held := _restored_state(graph)) is None:
        return unset
    return [key for key in unset if held and held.get(key) in _EMPTY]


def _restored_state(graph: Span) -> dict[str, object] | None:
    """None if the graph did not go on from a checkpoint."""
    first = next((node for node in graph.children if node.kind == "node"), None)
    if first is None or (first.step or 1) == 1:
        return None
    return members(first.input) | members(graph.output)


def _took_nothing_of_its_own_input(context: RunContext, graph: Span) -> bool:
    """A node that passes on its whole state has made up no input for the graph."""
    given, node = members(graph.input).keys(), context.enclosing(graph, "node")
    if not given or not given <= set(graph.dropped or ()):
        return False
    return node is None or not members(node.input).keys() <= given


def _namesake(key: str, others: list[str]) -> str | None:
    return next((other for other in others if _mean_the_same(key, other)), None)


def _mean_the_same(one: str, other: str) -> bool:
    """`userId` and `user_id`, `employee_grade` and `grade`, `query` and `question`, or a typo."""
    short, long = sorted([_words(one), _words(other)], key=len)
    if "".join(short) == "".join(long):
        return True
    if len(short) < len(long):
        return long[-len(short) :] == short and _ANOTHER_THING.isdisjoint(long)
    differing = [pair for pair in zip(short, long, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and (set(differing[0]) <= _QUESTIONS or _is_a_typo(*differing[0]))


def _is_a_typo(one: str, other: str) -> bool:
    """A plural is mostly another thing, such as all `results` beside one `result`."""
    is_plural = f"{one}s" == other or f"{other}s" == one
    is_close = SequenceMatcher(None, one, other).ratio() >= 0.83
    return is_close and one.isalpha() and one[0] == other[0] and not is_plural


def _words(key: str) -> list[str]:
    return [word.lower() for word in _BETWEEN_WORDS.split(key[:100]) if word] or [key]
