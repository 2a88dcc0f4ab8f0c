"""The preview of a page while the tree has the focus: a long input is cut to show the output."""

from itertools import islice, takewhile

from tracetui.tui.detail.document import Document, Row
from tracetui.tui.detail.span_page import INPUT, OUTPUT

_GAP = Row((), [("    ", ""), ("⋮", "faint")])


def preview(document: Document, rows: list[Row], *, streaming: bool) -> list[Row]:
    """`rows` fill the pane. Of an output that is `streaming`, the end is shown."""
    height = len(rows)
    before = [row for row in rows if row.path[0] < OUTPUT]
    cache = min(len(before), sum(row.path[0] < INPUT for row in rows) + 2)
    room = max(height - len(before), min(height // 2, height - cache - 1))
    walk = document.rows_before((OUTPUT + 1,)) if streaming else document.rows_from((OUTPUT,))
    output = list(islice(takewhile(lambda row: row.path[0] == OUTPUT, walk), room + 1))
    if not streaming:
        output = output[:room]
    elif len(output) > room > 1:
        output = [_GAP, *output[: room - 1][::-1]]
    else:
        output = output[:room][::-1]
    if len(before) + len(output) > height:
        return [*before[: height - len(output) - 1], _GAP, *output]
    return [*before, *output, *rows[len(before) + len(output) :]]
