"""What a node did: the update that it returned, the keys that it wrote, and where it went next."""

import dataclasses
from collections.abc import Collection, Iterable
from typing import Any, TypeGuard

from langgraph.constants import END
from langgraph.types import Command, Send
from pydantic import BaseModel

from tracetui.tracers.langchain import private_api
from tracetui.tracers.recorder.open_spans import OpenSpan
from tracetui.tracers.recorder.run_writer import Fields


def returned(output: Any, span: OpenSpan) -> tuple[Fields, Any]:
    """The fields of a node's end, and its update."""
    update, goto = (output, None) if type(output) is dict else _unpack(output)
    node, writes = span.visit or (None, None)
    if node is None or writes is None:
        return _declared(update, goto, None, span), update
    wrote, chosen = private_api.outcome(node, writes)
    fields: Fields = {}
    if node.has_keys:
        fields["wrote"] = wrote
        # A subgraph returns all of its state, and its private keys are meant to stay behind.
        if isinstance(update, dict):
            if len(update) > len(wrote) and not node.is_subgraph:
                fields |= _dropped(update, wrote, span)
        elif update is not None and (keys := _keys_in(update)):
            # An object's unset fields are not written either, and that loses nothing.
            known = private_api.state_keys(span.parent.frame if span.parent else None)
            fields |= _dropped(keys, known or keys, span)
    if goto and END in goto and END not in chosen:
        chosen.append(END)
    if chosen:
        fields["next"] = chosen
    return fields, update


def handed_off(
    command: Command[Any], state_keys: Collection[str] | None, span: OpenSpan
) -> tuple[Fields, Any]:
    """The same for a node that a `Command` left for the graph that has `state_keys`."""
    update, goto = _unpack(command)
    return _declared(update, goto, state_keys, span), update


def _declared(
    update: Any, goto: list[str] | None, state_keys: Collection[str] | None, span: OpenSpan
) -> Fields:
    fields: Fields = {"next": goto} if goto else {}
    if isinstance(update, dict):
        known = update if state_keys is None else state_keys
        fields["wrote"] = [key for key in update if isinstance(key, str) and key in known]
        fields |= _dropped(update, known, span)
    return fields


def _dropped(keys: Iterable[Any], kept: Collection[str], span: OpenSpan) -> Fields:
    dropped = [str(key) for key in keys if key not in kept and key != "__interrupt__"]
    return {"dropped": span.run.plain(dropped)} if dropped else {}


def _keys_in(update: Any) -> list[Any]:
    """The keys of an update that is an object, or several updates that could not be merged."""
    if isinstance(update, BaseModel):
        return [key for key in type(update).model_fields if vars(update).get(key) is not None]
    if dataclasses.is_dataclass(update):
        return [
            f.name for f in dataclasses.fields(update) if getattr(update, f.name, None) is not None
        ]
    parts = update if type(update) is list else ()
    return list({key: None for part in parts if isinstance(part, dict) for key in part})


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
            if _are_pairs(part):
                updates += [{key: value} for key, value in part]
                continue
        if part is not None:
            updates.append(part)
    return _merged(updates), [name for name in dict.fromkeys(goto) if isinstance(name, str)]


def _are_pairs(update: Any) -> TypeGuard[Iterable[tuple[str, Any]]]:
    return isinstance(update, list | tuple) and all(
        type(pair) is tuple and len(pair) == 2 and type(pair[0]) is str for pair in update
    )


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
