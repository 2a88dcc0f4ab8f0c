"""Any value as items: JSON that folds, with messages, documents and binary data read as such."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from tracetui.spans.display import units
from tracetui.spans.display.middleware import is_summary
from tracetui.spans.display.text import fit, width
from tracetui.spans.genai.conversation import is_conversation, paired, turn_start
from tracetui.spans.genai.media import binary_in
from tracetui.spans.genai.messages import read_message, role_of
from tracetui.spans.genai.types import Message, ToolCall
from tracetui.spans.model.shared_values import MISSING, TOO_DEEP
from tracetui.tui.base.styled_line import Line, cells
from tracetui.tui.detail.document import Children, Item, LazyItems
from tracetui.tui.detail.lazy_json import Lazy, LazyObject, as_text
from tracetui.tui.detail.render_context import PENDING, RenderContext
from tracetui.tui.detail.sections.json_inline import binary_line, inline
from tracetui.tui.detail.sections.text import Slot, more, prose

_DEEPEST = 40
_OPEN_DEPTH = 6
_ROLE_CELLS = 10
_CLIPS = {"system": 2, "summary": 0}
_BOOKKEEPING = ("response_metadata", "usage_metadata")  # the raw view and a search show them


def value_item(slot: Slot, value: Any, *, bare: bool = False) -> Item:
    """`bare` text reads as prose; other text, as a JSON string."""
    if value is PENDING:
        return Item([*slot.label, ("reading…", "faint")], indent=slot.indent)
    if binary := binary_in(value):
        return slot.leaf(binary_line(binary), binary)
    if isinstance(value, str):
        return _text(slot, value, bare=bare)
    if slot.depth > _DEEPEST:
        return prose(slot, as_text(value))
    if slot.context.raw_json:
        return _json(slot, value)
    if is_conversation(value):
        return conversation(slot, value, all_but_recent(value))
    if isinstance(value, dict) and role_of(value):
        return _container(
            slot, value, (), lambda: [message_item(slot.inside(), read_message(value))]
        )
    if _is_document(value):
        return _document(slot, value)
    return _json(slot, value)


def _json(slot: Slot, value: Any) -> Item:
    line, whole = inline(value, slot.room)
    if not isinstance(value, dict | list | Lazy) or not value:
        return slot.leaf(inline(value, 4096)[0], value)
    fits = whole and cells(line) <= slot.room
    if fits and not isinstance(value, Lazy) and not _reads_better_opened(value):
        return slot.leaf(line, value)
    if isinstance(value, dict):
        return _container(slot, value, (), lambda: fields(slot, value))
    if isinstance(value, LazyObject):
        return _container(slot, value, _count(value, "key"), lambda: _lazy_fields(slot, value))
    noun = "document" if _is_document(value[0]) else "item"
    return _container(slot, value, _count(value, noun), lambda: _elements(slot, value))


def _count(value: list[Any] | Lazy, noun: str) -> Line:
    counting = isinstance(value, Lazy) and not value.counted
    return [(f"counting {noun}s…" if counting else units.plural(len(value), noun), "muted")]


def key_label(key: str) -> Line:
    return [(fit(key, 200) or '""', "key"), (": ", "muted")]


def folded_field(slot: Slot, key: str, value: Any) -> Item:
    return replace(value_item(slot.then(*key_label(key)), value), open=False)


def fields(slot: Slot, value: Mapping[str, Any]) -> Children:
    """An object's members, under `slot`."""
    keys = list(value)

    def make(index: int) -> Item:
        return value_item(slot.inside(key_label(str(keys[index]))), value[keys[index]])

    def sample(low: int, high: int) -> Any:
        return {key: value[key] for key in keys[low:high]}

    return _clipped(slot, LazyItems(len(keys), make, sample), 3 * slot.clip, "key")


def _lazy_fields(slot: Slot, value: LazyObject) -> Children:
    def make(index: int) -> Item:
        ((key, item),) = value[index].items()
        return value_item(slot.inside(key_label(key)), item)

    return _clipped(slot, LazyItems(len(value), make, value.part), 3 * slot.clip, "key")


def _elements(slot: Slot, value: list[Any] | Lazy) -> Children:
    def make(index: int) -> Item:
        item = value_item(slot.inside([(f"{index} ", "faint")], clip=4), value[index])
        is_record = isinstance(value[index], dict | list) and not _is_document(value[index])
        item.open = item.open and len(value) <= (1 if is_record and slot.depth > 1 else 20)
        return item

    sample = value.part if isinstance(value, Lazy) else lambda low, high: value[low:high]
    return _clipped(slot, LazyItems(len(value), make, sample), slot.clip, "item")


def _clipped(slot: Slot, many: LazyItems, clip: int, noun: str) -> Children:
    if not clip or len(many) <= clip + 2:
        return many
    left = units.plural(len(many) - clip, f"more {noun}")
    rest = more(slot.inside().indent, left, many.part(clip, len(many)))
    return [Item(below=many.part(0, clip)), rest]


def _container(slot: Slot, value: Any, count: Line, below: Callable[[], Children]) -> Item:
    folded = [*slot.label, *count, *[(" ", "")] * bool(count), *inline(value, slot.room)[0]]
    return Item([*slot.label, *count], below, slot.indent, folded, slot.depth < _OPEN_DEPTH, value)


def _reads_better_opened(value: Any) -> bool:
    """Whether a value holds messages or documents, and so should unfold even if it fits a line."""
    inner = value.values() if isinstance(value, dict) else value
    return any(is_conversation(item) or _is_document(item) for item in inner)


def _text(slot: Slot, text: str, *, bare: bool) -> Item:
    opens = slot.depth <= _DEEPEST and not slot.context.raw_json
    if opens and (inner := slot.context.parsed_json(text)) is not None:
        item = value_item(slot.then(("JSON text ", "faint italic")), inner)
        item.value = text
        return item
    if text in (MISSING, TOO_DEEP) or not text[:100].strip() or not bare:
        line, _ = inline(text, slot.room)
        if cells(line) <= slot.room and not ("\n" in text and text.strip()):
            return slot.leaf(line, text)
    return prose(slot, text, "" if bare else "string")


def _is_document(value: Any) -> bool:
    return type(value) is dict and isinstance(value.get("page_content"), str)


def _document_title(about: dict[str, Any]) -> Line:
    names = (about.get(key) for key in ("title", "source", "url", "file_name", "id"))
    title = [(fit(next((n for n in names if isinstance(n, str)), "document"), 200), "bold")]
    for key in ("page", "score", "relevance_score"):
        if type(number := about.get(key)) in (int, float):
            shown = f"{number:.3g}" if isinstance(number, float) else number
            title.append((f" · {key} {shown}", "muted"))
    return title


def _document(slot: Slot, document: dict[str, Any]) -> Item:
    about = document["metadata"] if isinstance(document.get("metadata"), dict) else {}
    title, text = _document_title(about), document["page_content"]
    others = {key: item for key, item in document.items() if key != "page_content" and item}
    if len(about) == 1 and title[0][0] in about.values():
        del others["metadata"]

    def below() -> Children:
        rest = [folded_field(slot.inside(), *pair) for pair in islice(others.items(), 50)]
        return [prose(slot.inside(clip=4), text), *rest]

    folded = [*slot.label, *title, (" " + " ".join(text[:200].split()), "muted")]
    return Item([*slot.label, *title], below, slot.indent, folded, value=document)


def conversation(
    slot: Slot,
    values: list[Any],
    old: tuple[int, int],
    noun: str = "earlier message",
    why: str = "",
) -> Item:
    """Messages, of which the stretch `old` is folded into one line that counts them."""
    start, end = _past_summary(values, old[0]), turn_start(values, old[1])
    inner = slot.inside()

    def below() -> Children:
        if end <= start:
            return _messages(inner, values)
        history = values[start:end]
        caption = [(units.plural(len(history), noun) + why, "muted")]
        return [
            Item(below=_messages(inner, values[:start])),
            Item(caption, lambda: _messages(inner, history), inner.indent, caption, False, history),
            Item(below=lambda: _messages(inner, values[end:])),
        ]

    line = [*slot.label, (units.plural(len(values), "message"), "muted")]
    return Item(line, below, slot.indent, line, slot.depth < _OPEN_DEPTH, values)


def _past_summary(values: list[Any], start: int) -> int:
    """A summary stays in view, with a system prompt or the removal of the history before it."""
    opening = enumerate(map(read_message, values[start : start + 3]), start + 1)
    return next((after for after, message in opening if is_summary(message)), start)


def all_but_recent(values: list[Any], recent: int = 3) -> tuple[int, int]:
    old = len(values) - recent
    return 0, old if old > 1 else 0


def _messages(slot: Slot, values: list[Any]) -> Children:
    messages = list(paired(values))

    def sample(low: int, high: int) -> Any:
        results = [call.result for each in messages[low:high] for call in each.calls]
        return [each.value for each in (*messages[low:high], *results) if each]

    return LazyItems(len(messages), lambda index: message_item(slot, messages[index]), sample)


def message_item(slot: Slot, message: Message) -> Item:
    """A message's parts, labelled with its role unless the slot has a label."""
    if not slot.label:
        role = "summary" if is_summary(message) else message.role
        slot = replace(slot, label=_role(role), clip=_CLIPS.get(role, 6))
    lead = cells(slot.label)
    under = replace(slot, indent=min(slot.indent + lead, slot.context.width // 2), label=())
    first = replace(slot, lead=lead)
    if message.name:
        first = first.then((fit(message.name, 40) + ": ", "muted"))
    if message.failed:
        first = first.then(("✗ ", "error"))
    if not (parts := _parts(message, hidden=() if slot.context.words else _BOOKKEEPING)):
        return first.leaf([("(empty)", "faint")], message.value)
    return Item(below=LazyItems(len(parts), lambda index: parts[index](under if index else first)))


def _role(role: str) -> Line:
    name = fit(role, 30)
    roles = role if role in ("user", "assistant", "system", "tool") else "muted"
    return [(name + " " * max(1, _ROLE_CELLS - width(name)), roles)]


def _parts(message: Message, hidden: tuple[str, ...]) -> list[Callable[[Slot], Item]]:
    extra = [key for key in message.extra if key not in hidden]
    return [
        *[partial(_reasoning, text=text) for text in message.reasoning],
        *[partial(value_item, value=part, bare=True) for part in message.parts],
        *[partial(_call, call=call) for call in message.calls],
        *[partial(folded_field, key=key, value=message.extra[key]) for key in extra],
    ]


def _reasoning(slot: Slot, text: str) -> Item:
    return prose(replace(slot, clip=3).then(("thinking ", "faint")), text, "muted italic")


def _call(slot: Slot, call: ToolCall) -> Item:
    name = fit(call.name, 60) or "(no name)"
    asked = slot.then(("→ ", "faint"), (name + " ", "error" if call.error else "tool bold"))
    items = [value_item(asked, call.args)]
    under = replace(slot, indent=slot.indent + slot.lead, label=(), lead=0, clip=4)
    if call.error:
        items.append(prose(under.then(("✗ ", "error")), call.error, "error"))
    if result := call.result or _result_of(slot.context, call.span):
        items.append(message_item(under.then(("← ", "faint")), result))
    return Item(below=items, jump=call.span)


def _result_of(context: RenderContext, span_id: str | None) -> Message | None:
    """What the tool span returned or raised, if it has."""
    tool = context.run.by_id.get(span_id or "")
    if tool is None or not (tool.error or tool.raw_output):
        return None
    result = tool.error or context.payload(tool.raw_output, tool)
    return Message("tool", result, parts=[result], failed=bool(tool.error))
