"""The state view: each key at the span's step, and the node that last wrote it."""

from tracetui.spans.analysis.state_history import Key, Origin, Steps, step_of
from tracetui.spans.display.text import fit
from tracetui.spans.model.span import Span
from tracetui.tui.base.styled_line import Line, Piece
from tracetui.tui.detail.document import Item, LazyItems
from tracetui.tui.detail.render_context import RenderContext
from tracetui.tui.detail.sections.json_tree import value_item
from tracetui.tui.detail.sections.text import Slot

_FEW_NODES = 500
_WRITERS = 8
_ORIGINS: dict[Origin, Piece] = {
    "input": ("from the graph's input", "muted"),
    "merged": ("from the graph's input, added to what was made outside the run", "muted"),
    "empty": ("not written yet", "muted"),
    "outside": ("made outside the run", "warning"),
}


def state_page(context: RenderContext) -> Item:
    if (place := step_of(context.run, context.span)) is None:
        return _only([("This span is in no graph, so there is no state.", "muted")])
    graph, node = place
    steps = _steps(context, graph)
    keys = steps.keys(node, context.payload) if steps else []
    if context.waiting:
        return _only([("reading…", "faint")])
    if not keys:
        return _only([("No span saw this graph's state.", "muted")])
    when = f"as {_named(node)} began" if node else "at its end" if graph.end else "so far"
    title = [(f"The state of {fit(graph.name, 60)} {when}", "muted")]
    known = {key.name: key.value for key in keys if key.seen_by}
    items = LazyItems(len(keys), lambda index: _key(context, graph, keys[index]))
    return Item(below=[Item(title, value=known), Item(below=items)])


def _only(line: Line) -> Item:
    return Item(below=[Item(line)])


def _steps(context: RenderContext, graph: Span) -> Steps | None:
    """The graph's steps. They are slow to find in a large graph, so they are cached."""
    version, steps = context.cache.steps
    if steps is None or steps.graph is not graph or version != context.run.version:
        if len(graph.children) > _FEW_NODES and not context.may_do_slow_work():
            return None
        steps = Steps(context.run, graph, context.payload)
        if not context.waiting:
            context.cache.steps = context.run.version, steps
    return steps


def _named(node: Span) -> str:
    return fit(node.name, 40) + ("" if node.step is None else f" (step {node.step})")


def _key(context: RenderContext, graph: Span, key: Key) -> Item:
    jump: str | None
    if key.writers:
        jump, origin = key.writers[-1].id, _link("written by ", key.writers[-1])
    else:
        jump, origin = graph.id if key.origin == "input" else None, [_ORIGINS[key.origin]]
    line = [(fit(key.name, 200), "key bold"), ("  ", ""), *origin]
    others = key.writers[-2 : -2 - _WRITERS : -1]
    below = [Item(_link("and by ", node), indent=2, jump=node.id) for node in others]
    if (more := len(key.writers) - 1 - _WRITERS) > 0:
        below.append(Item([(f"and by {more:,} more", "muted")], indent=2))
    if key.seen_by is None:
        below.append(Item([("no span nearby saw its value after that", "faint italic")], indent=2))
        return Item(line, below, 0, line, jump=jump)
    below.append(value_item(Slot(context).inside(clip=4), key.value))
    return Item(line, below, 0, line, value=key.value, jump=jump)


def _link(caption: str, node: Span) -> list[Piece]:
    return [(caption, "muted"), (_named(node), "node"), (" ↵", "faint")]
