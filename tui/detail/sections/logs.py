"""The records that the program logged while a span ran."""

from collections.abc import Sequence

from msgspec import to_builtins

from tracetui.spans.display import units
from tracetui.spans.display.text import fit
from tracetui.spans.model.span import LogRecord
from tracetui.tui.detail.document import Item, LazyItems
from tracetui.tui.detail.sections.error import traceback_item
from tracetui.tui.detail.sections.text import Slot, prose


def logs_item(slot: Slot, records: Sequence[LogRecord]) -> Item:
    line = [*slot.label, (units.plural(len(records), "record"), "muted")]
    items = LazyItems(
        len(records),
        lambda index: _record(slot.inside(clip=4), records[index]),
        lambda low, high: to_builtins(records[low:high]),
    )
    return Item(line, items, slot.indent, line)


def _record(slot: Slot, record: LogRecord) -> Item:
    tone = "muted"
    if record.is_warning:
        tone = "warning" if record.level == "warning" else "error"
    labelled = slot.then(
        (f"{units.clock(record.time)} ", "faint"),
        (f"{fit(record.level, 12)} ", tone),
        (f"{fit(record.logger, 40)}: " if record.logger else "", "muted"),
    )
    items = [prose(labelled, record.text or "(no text in the log)", "" if record.text else "faint")]
    if record.traceback:
        items.append(traceback_item(slot.inside(clip=0), record.traceback))
    return Item(below=items)
