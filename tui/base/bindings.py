"""The keys, read from the widgets' own bindings: for the footer, the help and the palette."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from textual.binding import ActiveBinding
from textual.dom import DOMNode
from textual.keys import format_key
from textual.screen import Screen


class Action(NamedTuple):
    owner: DOMNode
    action: str
    keys: list[str]
    does: str


def key_name(key: str) -> str:
    return key if key.startswith(("ctrl+", "shift+", "page", "enter")) else format_key(key)


def shown_keys(screen: Screen[Any]) -> list[tuple[str, str]]:
    """A key and a word for each action that asks to be in the footer; the likeliest first."""
    shown: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.binding.show:
            shown.setdefault(active.binding.action, active)
    keys = list(shown.values())
    own = [active for active in keys if active.node is screen.focused]
    last = [active for active in keys if active.node is screen.app]
    others = [active for active in keys if active not in own and active not in last]
    playing = [active for active in others if active.binding.priority]
    others = [active for active in others if active not in playing]
    ordered = [*playing, *own[:2], *others[:3], *own[2:], *others[3:], *last]
    return [(active.binding.key, active.binding.description) for active in ordered]


def actions(owner: DOMNode) -> Iterator[Action]:
    """Those of a widget's bindings that have a sentence to explain them."""
    by_action: dict[str, Action] = {}
    for key, binding in owner._bindings:
        if binding.tooltip:
            action = Action(owner, binding.action, [], binding.tooltip)
            by_action.setdefault(binding.action, action).keys.append(key_name(key))
    yield from by_action.values()
