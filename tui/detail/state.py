"""The state view: each key at the span's step, and the node that last wrote it."""

from tracetui.spans.span import Span
from tracetui.spans.state import Key, State, state_at
from tracetui.spans.text import fit
from tracetui.tui.detail.outline import Item, Many
from tracetui.tui.detail.prose import Spot
from tracetui.tui.detail.reading import PENDING, Reading
from tracetui.tui.detail.values import value_item
from tracetui.tui.line import Line, Piece

_FEW_NODES = 500
_WRITERS = 8


def state_page(reading: Reading) -> Item:
    run, span = reading.run, reading.span
    if len(run.by_id) > _FEW_NODES and not reading.can_wait():
        return Item(below=[value_item(Spot(reading), PENDING)])
    state = state_at(run, span, reading.payload)
    if reading.waiting:
        return Item(below=[value_item(Spot(reading), PENDING)])
    if state is None or not state.keys:
        said = (
            "This span is not in a graph." if state is None else "No span saw this graph's state."
        )
        return Item(below=[Item([(said, "muted")])])
    known = {key.name: key.value for key in state.keys if key.seen_by}
    keys = Many(len(state.keys), lambda index: _key(reading, state, state.keys[index]))
    return Item(below=[Item(_title(state), value=known), Item(below=keys)])


def _title(state: State) -> Line:
    graph = fit(state.graph.name, 60)
    if state.node is not None:
        return [(f"The state of {graph} as {_named(state.node)} began", "muted")]
    return [(f"The state of {graph} {'at its end' if state.graph.end else 'so far'}", "muted")]


def _named(node: Span) -> str:
    return fit(node.name, 40) + ("" if node.step is None else f" (step {node.step})")


def _key(reading: Reading, state: State, key: Key) -> Item:
    origin: list[Piece] = [("from the graph's input", "muted")]
    jump = state.graph.id if key.origin == "input" else None
    if key.origin == "outside":
        origin = [("made outside the run", "warning")]
    elif key.origin == "written":
        jump = key.writers[-1].id
        origin = _link("written by ", key.writers[-1])
    line = [(fit(key.name, 200), "key bold"), ("  ", ""), *origin]
    spot = Spot(reading).inside(clip=4)
    others = key.writers[-2::-1]
    below = [Item(_link("and by ", node), indent=2, jump=node.id) for node in others[:_WRITERS]]
    if len(others) > _WRITERS:
        below.append(Item([(f"and by {len(others) - _WRITERS:,} more", "muted")], indent=2))
    if key.seen_by is None:
        below.append(Item([("no span saw its value after that", "faint italic")], indent=2))
        return Item(line, below, 0, line, jump=jump)
    below.append(value_item(spot, key.value))
    return Item(line, below, 0, line, value=key.value, jump=jump)


def _link(said: str, node: Span) -> list[Piece]:
    return [(said, "muted"), (_named(node), "node"), (" ↵", "faint")]
