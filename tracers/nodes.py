"""What a node did: the update that it returned, the keys that it wrote, and where it went next."""

from collections.abc import Collection
from typing import Any

from langgraph.constants import END
from langgraph.types import Command, Send

from tracetui.tracers import internals
from tracetui.tracers.events import Fields


def returned(output: Any, visit: Any) -> tuple[Fields, Any]:
    """The fields of a node's end, and its update. `visit` is from `internals.visit`."""
    update, goto = (output, None) if type(output) is dict else _unpack(output)
    node, writes = visit or (None, None)
    if node is None or writes is None:
        return _declared(update, goto, None), update
    wrote, chosen = internals.outcome(node, writes)
    fields: Fields = {}
    if node.has_keys:
        fields["wrote"] = wrote
        # A subgraph returns all of its state, and its private keys are meant to stay behind.
        if isinstance(update, dict) and len(update) > len(wrote) and not node.is_subgraph:
            fields |= _dropped(update, wrote)
    if goto and END in goto and END not in chosen:
        chosen.append(END)
    if chosen:
        fields["next"] = chosen
    return fields, update


def handed_off(command: Command[Any], state_keys: Collection[str] | None) -> tuple[Fields, Any]:
    """The same for a node that a `Command` left for the graph that has `state_keys`."""
    update, goto = _unpack(command)
    return _declared(update, goto, state_keys), update


def _declared(update: Any, goto: list[str] | None, state_keys: Collection[str] | None) -> Fields:
    fields: Fields = {"next": goto} if goto else {}
    if isinstance(update, dict):
        known = update if state_keys is None else state_keys
        fields["wrote"] = [key for key in update if isinstance(key, str) and key in known]
        fields |= _dropped(update, fields["wrote"])
    return fields


def _dropped(update: dict[Any, Any], wrote: list[str]) -> Fields:
    dropped = [str(key) for key in update if key not in wrote and key != "__interrupt__"]
    return {"dropped": dropped} if dropped else {}


def _unpack(output: Any) -> tuple[Any, list[str] | None]:
    """The update and the destinations in an output that may be a `Command`, or a list with some."""
    parts = output if isinstance(output, list | tuple) else [output]
    if not any(isinstance(part, Command) for part in parts):
        return output, None
    updates, goto = [], []
    for part in parts:
        if isinstance(part, Command):
            targets = [part.goto] if isinstance(part.goto, str | Send) else part.goto
            goto += [target.node if isinstance(target, Send) else target for target in targets]
            part = part.update
        if part is not None:
            updates.append(part)
    return _merged(updates), [name for name in dict.fromkeys(goto) if isinstance(name, str)]


def _merged(updates: list[Any]) -> Any:
    """Several updates as one, if that loses nothing: each tool of a node may return its own."""
    if len(updates) <= 1:
        return updates[0] if updates else None
    merged: Fields = {}
    for update in updates:
        if not isinstance(update, dict):
            return updates
        for key, value in update.items():
            if key not in merged:
                merged[key] = value
            elif type(value) is type(merged[key]) is list:
                merged[key] = merged[key] + value
            else:
                return updates
    return merged
