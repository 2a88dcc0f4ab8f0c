"""What a node did: its update, the keys that it wrote, where it went. And what a graph took in."""

from collections.abc import Collection, Iterable
from typing import Any

from tracetui.tracers.langchain import private_api
from tracetui.tracers.langchain.private_api import END, Node
from tracetui.tracers.langchain.runs import Step
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.serialize.converters import converter_for
from tracetui.tracers.serialize.introspect import is_a

# A subgraph that hands off passes on its whole state, with the values that LangGraph manages.
_LANGGRAPHS_OWN = ("__interrupt__", "remaining_steps", "is_last_step")


def returned(output: Any, step: Step) -> tuple[Fields, Any]:
    """The fields of a node's end, and its update."""
    update, goto = (output, []) if type(output) is dict else _unpack(output)
    node, writes = step.visit[:2] if step.visit else (None, None)
    if node is None or writes is None:
        return _declared(update, goto, None), update
    wrote, chosen = private_api.outcome(node, writes)
    fields: Fields = {}
    if node.has_keys:
        fields["wrote"] = wrote
        if dropped := _dropped(update, wrote, node, step):
            fields["dropped"] = dropped
    if END in goto and END not in chosen:
        chosen.append(END)
    if chosen:
        fields["next"] = chosen
    return fields, update


def handed_off(command: Any, state_keys: Collection[str] | None) -> tuple[Fields, Any]:
    """The same for a node that a `Command` left for the graph that has `state_keys`."""
    update, goto = _unpack(command)
    return _declared(update, goto, state_keys), update


def left_out(given: Any, graph: object) -> Fields:
    """The fields of a graph's start, if its input has keys that it does not take."""
    taken = private_api.input_keys(graph)
    if not taken or _is_command(given):
        return {}
    keys = _keys_in(given)
    if not (dropped := _not_among(keys, taken)):
        return {}
    arrived = {key for key in keys if key in taken}
    return {"dropped": dropped, "unset": _not_among(private_api.wanted_keys(graph), arrived)}


def _declared(update: Any, goto: list[str], state_keys: Collection[str] | None) -> Fields:
    """The fields that follow from what a node returned, where its writes cannot be seen."""
    fields: Fields = {"next": goto} if goto else {}
    if issubclass(type(update), dict):
        known = update if state_keys is None else state_keys
        fields["wrote"] = [key for key in update if type(key) is str and key in known]
        if dropped := _not_among(update, known):
            fields["dropped"] = dropped
    return fields


def _dropped(update: Any, wrote: list[str], node: Node, step: Step) -> list[str]:
    """The keys that a node returned and its state does not have."""
    if update is None or (type(update) is dict and len(update) <= len(wrote)):
        return []
    # A subgraph returns all of its state, and its private keys are meant to stay behind.
    is_subgraph = node.is_subgraph or private_api.calls_remote_graph(step.graph, step.name)
    if is_subgraph or node.hides_output:
        return []
    # `wrote` lacks an object's unset fields, and the values that LangGraph manages.
    return _not_among(_keys_in(update), private_api.state_keys(step.graph) or wrote)


def _not_among(keys: Iterable[Any], kept: Collection[str]) -> list[str]:
    return [str(key) for key in keys if key not in kept and key not in _LANGGRAPHS_OWN]


def _keys_in(update: Any) -> list[Any]:
    """The keys of an update, which may be an object, or several that could not be merged."""
    kind: Any = type(update)
    if issubclass(kind, dict):
        return list(dict.keys(update))
    if kind is list:
        return list({key: None for part in update if type(part) is dict for key in part})
    is_record = hasattr(kind, "__dataclass_fields__") or is_a(update, "pydantic.BaseModel")
    fields = converter_for(kind)(update) if is_record else {}
    return [key for key, value in fields.items() if value is not None]


def _is_command(value: Any) -> bool:
    return is_a(value, "langgraph.Command")


def _unpack(output: Any) -> tuple[Any, list[str]]:
    """The update and the destinations in an output that may be a `Command`, or a list with some."""
    parts = output if type(output) in (list, tuple) else [output]
    commands = list(filter(_is_command, parts))
    if not commands:
        return output, []
    updates = [update for part in parts for update in _updates_in(part)]
    goto = [name for command in commands for name in _destinations(command.goto)]
    return _merged(updates), list(dict.fromkeys(goto))


def _updates_in(part: Any) -> list[Any]:
    if _is_command(part):
        part = part.update
        if _are_pairs(part):
            return [{key: value} for key, value in part]
    return [] if part is None else [part]


def _destinations(goto: Any) -> list[str]:
    """`goto` is a name, a `Send`, or a sequence of them."""
    targets = [goto] if isinstance(goto, str) or hasattr(goto, "node") else goto
    names = [getattr(target, "node", target) for target in targets]
    return [name for name in names if isinstance(name, str)]


def _are_pairs(update: Any) -> bool:
    return type(update) in (list, tuple) and all(
        type(pair) is tuple and len(pair) == 2 and type(pair[0]) is str for pair in update
    )


def _merged(updates: list[Any]) -> Any:
    """Several updates as one, if that loses nothing: each tool of a node may return its own."""
    if len(updates) <= 1:
        return updates[0] if updates else None
    merged: Fields = {}
    for update in updates:
        if not issubclass(type(update), dict):
            return updates
        for key, value in update.items():
            if key not in merged:
                merged[key] = value
            elif type(value) is type(merged[key]) is list:
                merged[key] = merged[key] + value
            else:
                return updates
    return merged
