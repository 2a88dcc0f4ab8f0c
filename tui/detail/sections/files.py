"""The files that a step wrote, each as a diff against what it was."""

from tracetui.spans.analysis.file_changes import FileChange
from tracetui.spans.display import units
from tracetui.spans.display.text import fit
from tracetui.tui.base.wrapping import wrapped
from tracetui.tui.detail.document import Item, LazyItems
from tracetui.tui.detail.sections.text import Slot

_TONES = {"+": "added", "-": "removed", "@": "faint"}
_LONGEST_LINE = 4_096


def files_item(slot: Slot, changes: list[FileChange]) -> Item:
    line = [*slot.label, (units.plural(len(changes), "file"), "muted")]
    files = [_file(slot.inside(), change) for change in changes]
    return Item(line, files, slot.indent, line)


def _file(slot: Slot, change: FileChange) -> Item:
    line = [(f"{change.verb} ", "muted"), (fit(change.path, 200), "bold")]
    text = change.before if change.after is None else change.after
    return Item(line, lambda: diff_items(slot, change.diff()), slot.indent, line, value=text)


def diff_items(slot: Slot, lines: list[str]) -> LazyItems:
    def make(index: int) -> Item:
        line = [(fit(lines[index], _LONGEST_LINE), _TONES.get(lines[index][:1], "muted"))]
        rows = wrapped(line, slot.room) if slot.context.wrap else [line]
        return Item(below=[Item(row, indent=slot.indent) for row in rows])

    return LazyItems(len(lines), make, lambda low, high: lines[low:high])
