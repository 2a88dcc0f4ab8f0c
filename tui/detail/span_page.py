"""The page of a span: what it shows of each kind, and in which order."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from msgspec import Raw, to_builtins
from msgspec.structs import replace

from tracetui.spans.analysis.file_changes import file_changes
from tracetui.spans.analysis.related_spans import asker, earlier_calls
from tracetui.spans.analysis.tool_calls.match import tool_spans
from tracetui.spans.display import units
from tracetui.spans.display.labels import DROPPED, dropped_input
from tracetui.spans.display.middleware import is_summarizing
from tracetui.spans.display.text import fit
from tracetui.spans.findings import Finding
from tracetui.spans.genai.conversation import is_conversation, shared_history
from tracetui.spans.genai.messages import read_message, role_of
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.genai.types import Message, ToolCall
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import ABSENT, PAYLOADS, Part, Span
from tracetui.tui.base.payload_weight import is_light
from tracetui.tui.base.styled_line import Line, cells
from tracetui.tui.base.wrapping import flowed
from tracetui.tui.detail.document import Item, LazyItems
from tracetui.tui.detail.render_context import RenderContext
from tracetui.tui.detail.sections.error import failure, stack_item
from tracetui.tui.detail.sections.files import files_item
from tracetui.tui.detail.sections.findings import finding_item
from tracetui.tui.detail.sections.json_tree import (
    all_but_recent,
    conversation,
    fields,
    message_item,
    value_item,
)
from tracetui.tui.detail.sections.logs import logs_item
from tracetui.tui.detail.sections.state_writes import changes
from tracetui.tui.detail.sections.text import Slot, link, prose

INPUT, OUTPUT = 4, 5
"""Their indexes among a page's parts."""

_LABEL_CELLS = 12
_PAIRED = 500  # calls of one reply
_ROUTINE = ("project", "git_commit")
_NOTHING = Item()
_STREAMED: dict[Part | None, tuple[str, str]] = {
    "reasoning": ("thinking ", "muted italic"),
    None: ("", ""),
    "arguments": ("→ ", "string"),
}


def span_page(context: RenderContext, findings: Sequence[Finding], facts: Sequence[Line]) -> Item:
    """Each part keeps its place, even when empty, so that folds hold while a span is live."""
    span = context.span
    by_kind = {"model": (_prompt, _reply, _logs), "node": (_wrote, _logs, _read)}
    middle = by_kind.get(span.kind, (_input, _output, _logs))
    parts = [_error, _question, *middle, _params, _tools, _metadata]
    found = LazyItems(len(findings), lambda index: finding_item(context, findings[index]))
    lines = [Item(line) for line in flowed(facts, context.width - 2)]
    return Item(below=[Item(below=found), Item(below=lines), *[_later(p, context) for p in parts]])


def raw_page(context: RenderContext) -> Item:
    """The span as `show --json` prints it, with nothing read into its values."""
    span = context.span
    raws = {name: getattr(span, f"raw_{name}") for name in PAYLOADS}
    bare = replace(span, **{f"raw_{name}": ABSENT for name in PAYLOADS}, tokens=())
    line = to_builtins(as_line(bare))
    line |= {name: context.payload(raw) for name, raw in raws.items() if raw}
    return Item(below=fields(Slot(context, indent=-2), line))


def section(context: RenderContext, name: str, clip: int = 8, roles: str = "bold") -> Slot:
    cells = _LABEL_CELLS if context.width >= 60 else len(name) + 1
    return Slot(context, label=[(name.ljust(cells), roles)], clip=clip)


def _later(part: Callable[[RenderContext], Item], context: RenderContext) -> Item:
    return Item(below=lambda: [part(context)])


def _error(context: RenderContext) -> Item:
    span = context.span
    if not span.error and not span.traceback:
        return stack_item(section(context, "Stack"), span) if span.stack else _NOTHING
    name, roles = ("Error", "error bold") if span.error else ("Stack", "bold")
    return failure(section(context, name, roles=roles), span)


def _question(context: RenderContext) -> Item:
    span = context.span
    if span.status != "interrupted" and not span.raw_interrupt:
        return _NOTHING
    slot = section(context, "Question", clip=0, roles="interrupted bold")
    if (who := asker(span)) is None:
        return slot.leaf([("none: it paused at a breakpoint, or was drained", "muted")], None)
    items = [value_item(slot, context.payload(who.raw_interrupt, who), bare=True)]
    if who is not span:
        items.append(link(2, "asked by ", who))
    return Item(below=items)


def _payload(context: RenderContext, name: str, raw: Raw, clip: int = 8) -> Item:
    if not raw:
        return _NOTHING
    return value_item(section(context, name, clip), context.payload(raw), bare=True)


def _input(context: RenderContext) -> Item:
    span = context.span
    given = _payload(context, "Input", span.raw_input, 8 if span.raw_output or span.tokens else 0)
    if not (dropped := dropped_input(span)):
        return given
    return Item(below=[given, prose(Slot(context, indent=2), f"✗ {DROPPED}: {dropped}", "warning")])


def _output(context: RenderContext) -> Item:
    span = context.span
    if span.tokens and not span.raw_output:
        return _streamed(context, "Output")
    output = _payload(context, "Output", span.raw_output, clip=0)
    node = context.run.parent(span) if span.kind == "tool" else None
    is_alone = node is not None and sum(each.kind == "tool" for each in node.children[:8]) == 1
    return Item(below=[output, _files(context, node)]) if node and is_alone else output


def _files(context: RenderContext, node: Span) -> Item:
    files = file_changes(context.run, node, context.payload)
    if not files or context.waiting:  # with a state yet to be read, they would be wrong
        return _NOTHING
    return files_item(section(context, "Files"), files)


def _streamed(context: RenderContext, name: str) -> Item:
    """The thinking, the text and the tool arguments so far. Each keeps its place for its folds."""
    span, slot = context.span, section(context, name, clip=0)
    latest = next((token for token in reversed(span.tokens) if token.text), None)
    if latest is None:
        return Item([*slot.label, ("streamed, but its text is not in the log", "faint")])
    items = []
    for part, (prefix, roles) in _STREAMED.items():
        if not (text := span.streamed_part(part)):
            items.append(_NOTHING)
            continue
        caret = "▍" if span.status == "running" and part == latest.part else ""
        item = prose(slot.then((prefix, "faint")), text + caret, roles)
        items.append(replace(item, value=text))
        slot = Slot(context, indent=slot.indent + cells(slot.label))
    return Item(below=items)


def _prompt(context: RenderContext) -> Item:
    span = context.span
    values = context.payload(span.raw_input)
    if not is_conversation(values):
        return _input(context)
    slot = section(context, "Prompt")
    for earlier in islice(earlier_calls(context.run, span), 3):
        before = context.payload(earlier.raw_input, earlier)
        start, end = shared_history(values, before) if type(before) is list else (0, 0)
        if start < end >= len(values) - 50:
            end = min(end, len(values) - 1)  # what it answers stays in view
            return conversation(slot, values, (start, end), "message", " already sent")
    return conversation(slot, values, all_but_recent(values, 12))


def _reply(context: RenderContext) -> Item:
    span = context.span
    slot = section(context, "Summary" if is_summarizing(context.run, span) else "Reply", clip=0)
    if not span.raw_output:
        if span.tokens:
            return _streamed(context, "Reply")
        waiting = span.status == "running"
        return Item([*slot.label, ("waiting for the model…", "faint")]) if waiting else _NOTHING
    value = context.payload(span.raw_output)
    if (message := _reply_in(value, searching=bool(context.words))) is None:
        return value_item(slot, value, bare=True)
    _link_to_spans(context, message.calls[:_PAIRED])
    return message_item(slot, message)


def _link_to_spans(context: RenderContext, calls: list[ToolCall]) -> None:
    span = context.span
    # A heavy reply's arguments may be lazy, and would be too slow to compare.
    is_heavy = not is_light(span.values, span.raw_output, set())
    asked = [replace(call, args=None) for call in calls] if is_heavy else calls
    for call, tool in zip(calls, tool_spans(context.run, span, asked), strict=True):
        call.span = tool.id if tool else None


def _reply_in(output: Any, *, searching: bool) -> Message | None:
    """A provider's whole response reads as its message, unless a hit may be elsewhere in it."""
    if role_of(output):
        return read_message(output)
    message = reply_message(output) if type(output) is dict and not searching else None
    return message if message and (message.parts or message.calls or message.reasoning) else None


def _wrote(context: RenderContext) -> Item:
    span = context.span
    update = context.payload(span.raw_output)
    if not isinstance(update, dict) or not update or span.wrote is span.dropped is None:
        return Item(below=[_files(context, span), _output(context)])
    return Item(below=[_files(context, span), changes(section(context, "Wrote"), update)])


def _read(context: RenderContext) -> Item:
    return _payload(context, "Read", context.span.raw_input)


def _logs(context: RenderContext) -> Item:
    records = context.span.logs
    return logs_item(section(context, "Logs"), records) if records else _NOTHING


def _params(context: RenderContext) -> Item:
    return _closed(_payload(context, "Parameters", context.span.raw_params))


def _tools(context: RenderContext) -> Item:
    item = _closed(_payload(context, "Tools", context.span.raw_tools))
    match item.value:
        case [{"name": str()}, *_] as tools if item.folded is not None:
            names = [tool.get("name") for tool in tools[:50] if isinstance(tool, dict)]
            listed = ", ".join(name[:80] for name in names if isinstance(name, str))
            item.folded = [*section(context, "Tools").label, (listed, "tool")]
    return item


def _metadata(context: RenderContext) -> Item:
    run, span = context.run, context.span
    own = {
        "name": span.name,
        "started": units.clock(span.start, date=True),
        "source": span.source,
        "call_id": span.call_id,
        "span": span.id,
        "run": span.trace,
    }
    meta = run.meta_of(span)
    slot = section(context, "Metadata", clip=0)
    about = {key: value for key, value in own.items() if value}
    plain = [pair for pair in islice(meta.items(), 40) if isinstance(pair[1], str | int | float)]
    plain.sort(key=lambda pair: pair[0] in _ROUTINE)
    summary = [f"{fit(key, 40)}={fit(str(value), 24)}" for key, value in plain[:12]]
    folded = [*slot.label, ("  ".join(summary) or f"span={fit(span.id, 40)}", "muted")]
    below = [Item(below=lambda: fields(slot, meta)), Item(below=lambda: fields(slot, about))]
    return Item(slot.label, below, 0, folded, False, about | meta)


def _closed(item: Item) -> Item:
    return item if item is _NOTHING else replace(item, open=False)
