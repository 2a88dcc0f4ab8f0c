"""Key bindings, and how the footer, the help and the palette read them from the widgets."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from textual.binding import ActiveBinding, Binding, BindingType
from textual.dom import DOMNode
from textual.keys import format_key
from textual.screen import Screen

Bindings = list[BindingType]


class Action(NamedTuple):
    owner: DOMNode
    action: str
    keys: list[str]
    help: str


def bind(keys: str, action: str, help: str, *, footer: str = "") -> Binding:
    """`help` lists the action in the help and the palette. `footer` is its label in the footer."""
    return Binding(keys, action, footer, show=bool(footer), tooltip=help)


def key_name(key: str) -> str:
    return key if key.startswith(("ctrl+", "shift+", "page", "enter")) else format_key(key)


def footer_keys(screen: Screen[Any]) -> list[tuple[str, str]]:
    """The key and the label of each action for the footer, the most useful first."""
    first_keys: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.binding.show:
            first_keys.setdefault(active.binding.action, active)
    groups: dict[DOMNode | None, list[Binding]] = {screen.focused: [], screen.app: []}
    others: list[Binding] = []
    for node, binding, *_ in first_keys.values():
        groups.get(node, others).append(binding)
    own, of_app = groups.values()
    last = of_app if screen is screen.app.screen_stack[0] else []  # elsewhere `q` goes back
    urgent = [binding for binding in others if binding.priority]
    others = [binding for binding in others if not binding.priority]
    ordered = [*urgent, *own[:2], *others[:3], *own[2:], *others[3:], *last]
    return [(binding.key, binding.description) for binding in ordered]


def actions(owner: DOMNode) -> Iterator[Action]:
    """A widget's actions that have help text, each with all of its keys."""
    by_action: dict[str, Action] = {}
    for key, binding in owner._bindings:
        if binding.tooltip:
            action = Action(owner, binding.action, [], binding.tooltip)
            by_action.setdefault(binding.action, action).keys.append(key_name(key))
    yield from by_action.values()
