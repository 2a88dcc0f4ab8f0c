"""The page of a span: what it shows of each kind, and in which order."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Raw, to_builtins
from msgspec.structs import replace

from tracetui.spans.analysis.related_spans import asker, earlier_calls, tools_for
from tracetui.spans.display import units
from tracetui.spans.display.text import fit
from tracetui.spans.genai.conversation import (
    Message,
    is_conversation,
    read_message,
    role_of,
    shared_history,
)
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import ABSENT, PAYLOADS
from tracetui.tui.base.styled_line import Line
from tracetui.tui.base.wrapping import flowed
from tracetui.tui.detail.document import Item, Many
from tracetui.tui.detail.render_context import RenderContext
from tracetui.tui.detail.sections.error import failure
from tracetui.tui.detail.sections.json_tree import (
    all_but_recent,
    conversation,
    fields,
    message_item,
    value_item,
)
from tracetui.tui.detail.sections.state_writes import changes
from tracetui.tui.detail.sections.text import Spot, link, prose

if TYPE_CHECKING:
    from tracetui.spans.findings.finding import Finding

INPUT, OUTPUT = 4, 5
"""Their places among a page's parts."""

_LABEL_CELLS = 12
_PAIRED = 20
_ROUTINE = ("project", "git_commit")
_NOTHING = Item()


def span_page(reading: RenderContext, findings: "Sequence[Finding]", facts: Sequence[Line]) -> Item:
    """Each part keeps its place, even when empty, so that folds hold while a span is live."""
    span = reading.span
    middle = {"model": (_prompt, _reply), "node": (_wrote, _read)}.get(span.kind, (_input, _output))
    parts = [_error, _question, *middle, _params, _tools, _about]
    found = Many(len(findings), lambda index: _finding(reading, findings[index]))
    rest = [Item(below=_later(part, reading)) for part in parts]
    return Item(below=[Item(below=found), Item(below=_facts(reading, facts)), *rest])


def raw_page(reading: RenderContext) -> Item:
    """The span as `show --json` prints it, with nothing read into its values."""
    span = reading.span
    raws = {name: getattr(span, f"raw_{name}") for name in PAYLOADS}
    bare = replace(span, **{f"raw_{name}": ABSENT for name in PAYLOADS}, tokens=())
    line = to_builtins(as_line(bare))
    line |= {name: reading.payload(raw) for name, raw in raws.items() if raw}
    return Item(below=fields(Spot(reading, indent=-2), line))


def section(reading: RenderContext, name: str, clip: int = 8, roles: str = "bold") -> Spot:
    cells = _LABEL_CELLS if reading.width >= 60 else len(name) + 1
    return Spot(reading, label=[(name.ljust(cells), roles)], clip=clip)


def _later(
    part: Callable[[RenderContext], Item], reading: RenderContext
) -> Callable[[], list[Item]]:
    return lambda: [part(reading)]


def _finding(reading: RenderContext, finding: "Finding") -> Item:
    from tracetui.tui.detail.sections.findings import finding_item  # the rules are slow to import

    return finding_item(reading, finding)


def _facts(reading: RenderContext, facts: Sequence[Line]) -> list[Item]:
    return [Item(line) for line in flowed(facts, reading.width - 2)]


def _error(reading: RenderContext) -> Item:
    span = reading.span
    if not span.error and not span.traceback:
        return _NOTHING
    name, roles = ("Error", "error bold") if span.error else ("Stack", "bold")
    return failure(section(reading, name, roles=roles), span)


def _question(reading: RenderContext) -> Item:
    span = reading.span
    paused = span.status == "interrupted" or span.raw_interrupt
    if not paused:
        return _NOTHING
    spot = section(reading, "Question", clip=0, roles="interrupted bold")
    if (who := asker(span)) is None:
        return spot.leaf([("none: it paused at a breakpoint, or was drained", "muted")], None)
    items = [value_item(spot, reading.payload(who.raw_interrupt, who), bare=True)]
    if who is not span:
        items.append(link(2, "asked by ", who))
    return Item(below=items)


def _payload(reading: RenderContext, name: str, raw: Raw, clip: int = 8) -> Item:
    if not raw:
        return _NOTHING
    return value_item(section(reading, name, clip), reading.payload(raw), bare=True)


def _input(reading: RenderContext) -> Item:
    span = reading.span
    return _payload(reading, "Input", span.raw_input, 8 if span.raw_output or span.tokens else 0)


def _output(reading: RenderContext) -> Item:
    span = reading.span
    if span.tokens and not span.raw_output:
        return _streamed(reading, "Output")
    return _payload(reading, "Output", span.raw_output, clip=0)


def _streamed(reading: RenderContext, name: str) -> Item:
    caret = "▍" if reading.span.status == "running" else ""
    item = prose(section(reading, name, clip=0), reading.span.streamed + caret)
    item.value = item.value.removesuffix(caret)
    return item


def _prompt(reading: RenderContext) -> Item:
    span = reading.span
    values = reading.payload(span.raw_input)
    if not is_conversation(values):
        return _input(reading)
    spot = section(reading, "Prompt")
    for earlier in islice(earlier_calls(reading.run, span), 3):
        before = reading.payload(earlier.raw_input, earlier)
        start, end = shared_history(values, before) if type(before) is list else (0, 0)
        if start < end >= len(values) - 50:
            end = min(end, len(values) - 1)  # what it answers stays in view
            return conversation(spot, values, (start, end), "message", " already sent")
    return conversation(spot, values, all_but_recent(values, 12))


def _reply(reading: RenderContext) -> Item:
    span = reading.span
    spot = section(reading, "Reply", clip=0)
    if not span.raw_output:
        if span.tokens:
            return _streamed(reading, "Reply")
        waiting = span.status == "running"
        return Item([*spot.label, ("waiting for the model…", "faint")]) if waiting else _NOTHING
    value = reading.payload(span.raw_output)
    if not role_of(value):
        return value_item(spot, value, bare=True)
    message = read_message(value)
    calls = message.calls[:_PAIRED]
    for call, tool in zip(calls, tools_for(reading.run, span, calls), strict=True):
        call.span = tool.id if tool else None
        if tool and (tool.error or tool.raw_output):
            result = tool.error or reading.payload(tool.raw_output, tool)
            call.result = Message("tool", result, parts=[result], failed=bool(tool.error))
    return message_item(spot, message)


def _wrote(reading: RenderContext) -> Item:
    span = reading.span
    update = reading.payload(span.raw_output)
    if not isinstance(update, dict) or not update or span.wrote is span.dropped is None:
        return _output(reading)
    return changes(section(reading, "Wrote"), update)


def _read(reading: RenderContext) -> Item:
    return _payload(reading, "Read", reading.span.raw_input)


def _params(reading: RenderContext) -> Item:
    return _closed(_payload(reading, "Parameters", reading.span.raw_params))


def _tools(reading: RenderContext) -> Item:
    item = _closed(_payload(reading, "Tools", reading.span.raw_tools))
    match item.value:
        case [{"name": str()}, *_] as tools if item.folded is not None:
            names = [tool.get("name") for tool in tools[:50] if isinstance(tool, dict)]
            listed = ", ".join(name[:80] for name in names if isinstance(name, str))
            item.folded = [*section(reading, "Tools").label, (listed, "tool")]
    return item


def _about(reading: RenderContext) -> Item:
    run, span = reading.run, reading.span
    own = {
        "name": span.name,
        "started": units.clock(span.start, date=True),
        "source": span.source,
        "call_id": span.call_id,
        "span": span.id,
        "run": span.trace,
    }
    meta = run.meta_of(span)
    spot = section(reading, "Metadata", clip=0)
    about = {key: value for key, value in own.items() if value}
    plain = [pair for pair in islice(meta.items(), 40) if isinstance(pair[1], str | int | float)]
    plain.sort(key=lambda pair: pair[0] in _ROUTINE)
    summary = [f"{fit(key, 40)}={fit(str(value), 24)}" for key, value in plain[:12]]
    folded = [*spot.label, ("  ".join(summary) or f"span={fit(span.id, 40)}", "muted")]
    below = [Item(below=lambda: fields(spot, meta)), Item(below=lambda: fields(spot, about))]
    return Item(spot.label, below, 0, folded, False, about | meta)


def _closed(item: Item) -> Item:
    return item if item is _NOTHING else replace(item, open=False)
