"""LangGraph's structure in other tools' traces, which see only chains with some metadata."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import msgspec

from tracetui.spans.genai.coerce import as_count, as_object, objects
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Record, Span

_END = "__end__"
_CALLS = ("model", "embedding", "tool", "retriever", "request")
_LAMBDA = "RunnableLambda"
"""The name of any router in LangGraph.js, and of many a helper."""
_ROUTER_CLASSES = ("Branch<", "RunnableCallable", _LAMBDA)
_ROUTER_NAME = re.compile(r"rout|should|condition|decide|branch|next|edge", re.IGNORECASE)
_LABEL = re.compile(r"[\w:-]+( [\w-]+){0,3}")
_ENDING = re.compile(r"(?<![a-z])(end|finish|done|stop)(?![a-z])", re.IGNORECASE)
_COMMAND = {"update", "goto", "graph", "resume"}
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw]).decode


def mark_node(record: Record) -> None:
    """Make a node of a span that has `langgraph_node`, if it is the node and not a step in one."""
    meta = record.meta or {}
    if record.kind in _CALLS:
        return
    is_node = record.name == meta["langgraph_node"] != "__start__" and not _is_inner_step(meta)
    record.kind = "node" if is_node else "chain"
    if is_node:
        record.step = as_count(meta.get("langgraph_step"))


def _is_inner_step(meta: dict[str, Any]) -> bool:
    """LangGraph tags a node `graph:step:N`, and what runs in it `seq:step:N`."""
    tags = meta.get("tags")
    steps = [str(tag) for tag in tags if ":step:" in str(tag)] if isinstance(tags, list) else []
    return bool(steps) and not any(tag.startswith("graph:") for tag in steps)


def mark_graphs(run: Run) -> None:
    """Work out what takes the whole run to see: graphs, routers, routes, retries and pauses.

    It may be called again as the run grows.
    """
    for nodes in _nodes_by_graph(run):
        _mark_nodes(nodes)
    for span in run.spans:
        if span.status == "interrupted" and span.meta:
            for above in takewhile(_passes_pause_on, run.ancestors(span)):
                above.status = "interrupted"


def _passes_pause_on(span: Span) -> bool:
    return span.status == "ok" and span.kind in ("graph", "node", "chain")


def _nodes_by_graph(run: Run) -> Iterable[list[Span]]:
    """Marks as a graph whatever holds nodes."""
    found: dict[str | None, list[Span]] = {}
    for span in run.spans:
        if span.kind != "node" or not _task(span):
            continue
        parent = run.parent(span)
        if parent is not None and _task(parent) == _task(span):  # a step that has its node's name
            span.kind, span.step, span.wrote, span.next = "chain", None, None, None
            continue
        found.setdefault(span.parent, []).append(span)
        if parent is not None and parent.kind in ("chain", "function"):
            parent.kind = "graph"
    return found.values()


def _task(span: Span) -> str | None:
    """What the spans of one visit to a node have in common."""
    meta = span.meta or {}
    if "langgraph_node" not in meta:
        return None
    return str([meta.get(f"langgraph_{key}") for key in ("checkpoint_ns", "node", "step", "path")])


def _mark_nodes(nodes: list[Span]) -> None:
    names = {node.name for node in nodes} | {_END}
    by_step: dict[int | None, list[str]] = {}
    for node in nodes:
        by_step.setdefault(node.step, []).append(node.name)
    failures: Counter[str | None] = Counter()
    for node in nodes:
        task = _task(node)
        node.attempt = failures[task] + 1 if failures[task] else None
        failures[task] += node.status == "error"
        following = by_step.get(node.step + 1) if node.step is not None else None
        routes = _mark_writes(node) + _mark_router(node, names, goes_on=bool(following))
        # A router may return labels, which its graph maps to nodes.
        if not names.issuperset(routes) and by_step.get(node.step) == [node.name]:
            routes = following or _last_routes(routes)
        node.next = list(dict.fromkeys(routes)) or None


def _last_routes(labels: list[str]) -> list[str]:
    return [_END] if _ENDING.search(" ".join(labels)) else labels


def _mark_writes(node: Span) -> list[str]:
    """Set `wrote`, and return where the node's commands sent the run."""
    with contextlib.suppress(ValueError, RecursionError):
        keys = _decode_keys(node.raw_output)
        if isinstance(keys, dict) and list(keys) != ["output"] and not _is_command(keys):
            node.wrote = list(keys) or None  # the usual update, whose values need no decoding
            return []
        commands = list(map(_as_command, objects(_items(node.output))))  # it may return several
        written = [key for each in commands for key in as_object(each.get("update"))]
        node.wrote = list(dict.fromkeys(written)) or None
        return [route for each in commands for route in _routes(each.get("goto"))]
    return []


def _as_command(returned: dict[str, Any]) -> dict[str, Any]:
    return returned if _is_command(returned) else {"update": returned}


def _is_command(fields: dict[str, Any]) -> bool:
    return bool(fields.keys() & {"goto", "update"}) and fields.keys() <= _COMMAND


def _items(value: Any) -> list[Any]:
    """What a step returned, as a list. LangChain wraps whatever is no object."""
    if isinstance(value, dict) and value.keys() == {"output"}:
        value = value["output"]
    return value if isinstance(value, list) else [value]


def _mark_router(node: Span, nodes: set[str], *, goes_on: bool) -> list[str]:
    """A router runs last in its node, is given the state, and returns names."""
    # Some tools keep only milliseconds, so several steps may seem to start last.
    for last in reversed(node.children):
        if last.start < node.children[-1].start:
            break
        routes = _routes(last.output) if _may_be_router(last, node) else []
        if routes and all(route in nodes or _is_label(route, last, goes_on) for route in routes):
            last.kind = "router"
            return routes
    return []


def _may_be_router(span: Span, node: Span) -> bool:
    is_class = span.name[:1].isupper() and not span.name.startswith(_ROUTER_CLASSES)
    return span.kind in ("chain", "router") and span.name != node.name and not is_class


def _is_label(text: str, router: Span, goes_on: bool) -> bool:
    """Whether a text that names no node is still a route, and not what a helper returned."""
    if router.name == _LAMBDA:
        return False
    if _ROUTER_NAME.search(router.name):
        return bool(_LABEL.fullmatch(text))
    return text.isidentifier() and (goes_on or bool(_ENDING.search(text)))


def _routes(value: Any) -> list[str]:
    names = [item.get("send") if isinstance(item, dict) else item for item in _items(value)]
    is_route = all(isinstance(name, str) and 0 < len(name) <= 64 for name in names)
    return [str(name) for name in names] if is_route else []
