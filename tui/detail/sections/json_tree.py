"""Any value as items: JSON that folds, with messages, documents and binary data read as such."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

from msgspec.structs import replace

from tracetui.spans.display import units
from tracetui.spans.display.text import fit, width
from tracetui.spans.genai.conversation import (
    Call,
    Message,
    is_conversation,
    paired,
    read_message,
    role_of,
    turn_start,
)
from tracetui.spans.genai.media import binary_in
from tracetui.spans.model.shared_values import MISSING, TOO_DEEP
from tracetui.tui.base.styled_line import Line, cells
from tracetui.tui.detail.document import Children, Item, Many
from tracetui.tui.detail.lazy_json import Lazy, LazyObject, as_text
from tracetui.tui.detail.render_context import PENDING
from tracetui.tui.detail.sections.json_inline import binary_line, inline
from tracetui.tui.detail.sections.text import Spot, more, prose

_DEEPEST = 40
_OPEN_DEPTH = 6
_ROLE_CELLS = 10
_BOOKKEEPING = ("response_metadata", "usage_metadata")  # the raw view and a search show them


def value_item(spot: Spot, value: Any, *, bare: bool = False) -> Item:
    """`bare` text reads as prose; other text, as a JSON string."""
    if value is PENDING:
        return Item([*spot.label, ("reading…", "faint")], indent=spot.indent)
    if binary := binary_in(value):
        return spot.leaf(binary_line(binary), binary)
    if isinstance(value, str):
        return _text(spot, value, bare=bare)
    if spot.depth > _DEEPEST:
        return prose(spot, as_text(value))
    if spot.reading.literal:
        return _json(spot, value)
    if is_conversation(value):
        return conversation(spot, value, all_but_recent(value))
    if isinstance(value, dict) and role_of(value):
        return _holder(spot, value, (), lambda: [message_item(spot.inside(), read_message(value))])
    if _is_document(value):
        return _document(spot, value)
    return _json(spot, value)


def _json(spot: Spot, value: Any) -> Item:
    line, whole = inline(value, spot.room)
    if not isinstance(value, dict | list | Lazy) or not value:
        return spot.leaf(inline(value, 4096)[0], value)
    fits = whole and cells(line) <= spot.room
    if fits and not isinstance(value, Lazy) and not _reads_better_opened(value):
        return spot.leaf(line, value)
    if isinstance(value, dict):
        return _holder(spot, value, (), lambda: fields(spot, value))
    if isinstance(value, LazyObject):
        return _holder(spot, value, _count(value, "key"), lambda: _lazy_fields(spot, value))
    noun = "document" if _is_document(value[0]) else "item"
    return _holder(spot, value, _count(value, noun), lambda: _elements(spot, value))


def _count(value: list[Any] | Lazy, noun: str) -> Line:
    counting = isinstance(value, Lazy) and not value.counted
    return [(f"counting {noun}s…" if counting else units.plural(len(value), noun), "muted")]


def key_label(key: str) -> Line:
    return [(fit(key, 200) or '""', "key"), (": ", "muted")]


def fields(spot: Spot, value: Mapping[str, Any]) -> Children:
    """An object's members, under `spot`."""
    keys = list(value)

    def make(index: int) -> Item:
        return value_item(spot.inside(key_label(str(keys[index]))), value[keys[index]])

    def sample(low: int, high: int) -> Any:
        return {key: value[key] for key in keys[low:high]}

    return _clipped(spot, Many(len(keys), make, sample), 3 * spot.clip, "key")


def _lazy_fields(spot: Spot, value: LazyObject) -> Children:
    def make(index: int) -> Item:
        ((key, item),) = value[index].items()
        return value_item(spot.inside(key_label(key)), item)

    return _clipped(spot, Many(len(value), make, value.part), 3 * spot.clip, "key")


def _elements(spot: Spot, value: list[Any] | Lazy) -> Children:
    def make(index: int) -> Item:
        item = value_item(spot.inside([(f"{index} ", "faint")], clip=4), value[index])
        is_record = isinstance(value[index], dict | list) and not _is_document(value[index])
        item.open = item.open and len(value) <= (1 if is_record and spot.depth > 1 else 20)
        return item

    sample = value.part if isinstance(value, Lazy) else lambda low, high: value[low:high]
    return _clipped(spot, Many(len(value), make, sample), spot.clip, "item")


def _clipped(spot: Spot, many: Many, clip: int, noun: str) -> Children:
    if not clip or len(many) <= clip + 2:
        return many
    left = units.plural(len(many) - clip, f"more {noun}")
    rest = more(spot.inside().indent, left, many.part(clip, len(many)))
    return [Item(below=many.part(0, clip)), rest]


def _holder(spot: Spot, value: Any, count: Line, below: Callable[[], Children]) -> Item:
    folded = [*spot.label, *count, *[(" ", "")] * bool(count), *inline(value, spot.room)[0]]
    return Item([*spot.label, *count], below, spot.indent, folded, spot.depth < _OPEN_DEPTH, value)


def _reads_better_opened(value: Any) -> bool:
    """Of a value that fits on a line: whether it holds messages or documents."""
    inner = value.values() if isinstance(value, dict) else value
    return any(is_conversation(item) or _is_document(item) for item in inner)


def _text(spot: Spot, text: str, *, bare: bool) -> Item:
    opens = spot.depth <= _DEEPEST and not spot.reading.literal
    if opens and (inner := spot.reading.opened(text)) is not None:
        item = value_item(spot.then(("JSON text ", "faint italic")), inner)
        item.value = text
        return item
    if text in (MISSING, TOO_DEEP) or not text[:100].strip() or not bare:
        line, _ = inline(text, spot.room)
        if cells(line) <= spot.room and not ("\n" in text and text.strip()):
            return spot.leaf(line, text)
    return prose(spot, text, "" if bare else "string")


def _is_document(value: Any) -> bool:
    return type(value) is dict and isinstance(value.get("page_content"), str)


def _document(spot: Spot, document: dict[str, Any]) -> Item:
    about = document.get("metadata")
    about = about if isinstance(about, dict) else {}
    names = (about.get(key) for key in ("title", "source", "url", "file_name", "id"))
    title = [(fit(next((n for n in names if isinstance(n, str)), "document"), 200), "bold")]
    for key in ("page", "score", "relevance_score"):
        if type(number := about.get(key)) in (int, float):
            shown = f"{number:.3g}" if isinstance(number, float) else number
            title.append((f" · {key} {shown}", "muted"))
    others = {key: item for key, item in document.items() if key != "page_content" and item}
    if len(about) == 1 and title[0][0] in about.values():
        del others["metadata"]

    def below() -> Children:
        rest = [
            value_item(spot.inside(key_label(key)), item)
            for key, item in islice(others.items(), 50)
        ]
        for item in rest:
            item.open = False
        return [prose(spot.inside(clip=4), document["page_content"]), *rest]

    folded = [
        *spot.label,
        *title,
        (" " + " ".join(document["page_content"][:200].split()), "muted"),
    ]
    return Item([*spot.label, *title], below, spot.indent, folded, value=document)


def conversation(
    spot: Spot,
    values: list[Any],
    old: tuple[int, int],
    noun: str = "earlier message",
    why: str = "",
) -> Item:
    """Messages, of which the stretch `old` is folded into one line that counts them."""
    start, end = old[0], turn_start(values, old[1])
    inner = spot.inside()

    def below() -> Children:
        if end <= start:
            return _messages(inner, values)
        history = values[start:end]
        said = [(units.plural(len(history), noun) + why, "muted")]
        return [
            Item(below=_messages(inner, values[:start])),
            Item(said, lambda: _messages(inner, history), inner.indent, said, False, history),
            Item(below=lambda: _messages(inner, values[end:])),
        ]

    line = [*spot.label, (units.plural(len(values), "message"), "muted")]
    return Item(line, below, spot.indent, line, spot.depth < _OPEN_DEPTH, values)


def all_but_recent(values: list[Any], recent: int = 3) -> tuple[int, int]:
    old = len(values) - recent
    return 0, old if old > 1 else 0


def _messages(spot: Spot, values: list[Any]) -> Children:
    messages = list(paired(values))

    def sample(low: int, high: int) -> Any:
        results = [call.result for each in messages[low:high] for call in each.calls]
        return [each.value for each in (*messages[low:high], *results) if each]

    return Many(len(messages), lambda index: message_item(spot, messages[index]), sample)


def message_item(spot: Spot, message: Message) -> Item:
    """Its role, unless the spot has a label, and its parts."""
    if not spot.label:
        role = message.role
        name = fit(role, 30) + " " * max(1, _ROLE_CELLS - width(fit(role, 30)))
        roles = role if role in ("user", "assistant", "system", "tool") else "muted"
        spot = replace(spot, label=[(name, roles)], clip=2 if role == "system" else 6)
    lead = cells(spot.label)
    under = replace(spot, indent=min(spot.indent + lead, spot.reading.width // 2), label=())
    first = replace(spot, lead=lead)
    if message.name:
        first = first.then((fit(message.name, 40) + ": ", "muted"))
    if message.failed:
        first = first.then(("✗ ", "error"))
    hidden = () if spot.reading.words else _BOOKKEEPING
    parts: list[tuple[Callable[[Spot, Any], Item], Any]] = [
        *[(_reasoning, text) for text in message.reasoning],
        *[(_part, part) for part in message.parts],
        *[(_call, call) for call in message.calls],
        *[(_extra, pair) for pair in message.extra.items() if pair[0] not in hidden],
    ]
    if not parts:
        return first.leaf([("(empty)", "faint")], message.value)

    def make(index: int) -> Item:
        draw, part = parts[index]
        return draw(under if index else first, part)

    return Item(below=Many(len(parts), make))


def _reasoning(spot: Spot, text: str) -> Item:
    return prose(replace(spot, clip=3).then(("thinking ", "faint")), text, "muted italic")


def _part(spot: Spot, part: Any) -> Item:
    return value_item(spot, part, bare=True)


def _extra(spot: Spot, pair: tuple[str, Any]) -> Item:
    item = value_item(spot.then(*key_label(pair[0])), pair[1])
    item.open = False
    return item


def _call(spot: Spot, call: Call) -> Item:
    name = fit(call.name, 60)
    asked = spot.then(("→ ", "faint"), (name + " ", "error" if call.error else "tool bold"))
    items = [value_item(asked, call.args)]
    under = replace(spot, indent=spot.indent + spot.lead, label=(), lead=0, clip=4)
    if call.error:
        items.append(prose(under.then(("✗ ", "error")), call.error, "error"))
    if call.result:
        items.append(message_item(under.then(("← ", "faint")), call.result))
    return Item(below=items, jump=call.span)
