"""An error, with a traceback in which the user's own frames stand out."""

import re
from bisect import bisect_left
from functools import partial
from itertools import accumulate, groupby, pairwise

from msgspec.structs import replace

from tracetui.spans.analysis.error_origins import error_origin
from tracetui.spans.analysis.stack_frames import FRAME, library_of
from tracetui.spans.display import units
from tracetui.spans.display.labels import stop_line
from tracetui.spans.display.text import fit, width
from tracetui.spans.model.span import Span
from tracetui.tui.base.styled_line import Line
from tracetui.tui.base.wrapping import wrapped
from tracetui.tui.detail.document import Item, LazyItems
from tracetui.tui.detail.sections.text import Slot, link, prose

_HEADER = re.compile(r"\A(?:Traceback|Stack) \(most recent call last\):\n")
_LONGEST = 100_000


def failure(slot: Slot, span: Span) -> Item:
    """The error and its traceback. A span stopped by Ctrl-C has only the traceback."""
    items = [prose(slot, span.error or "where it was stopped", "error" if span.error else "muted")]
    inner = slot.inside(clip=0)
    if span.traceback:
        below = [traceback_item(inner, span.traceback, span.error or "")]
        if items[0].folded is None:
            return replace(items[0], below=below, folded=items[0].line, value=span.traceback)
        items += below
    elif (origin := error_origin(slot.context.run, span)) is not span:
        items.append(link(inner.indent, "began in ", origin))
    return Item(below=items)


def stack_item(slot: Slot, span: Span) -> Item:
    """Where a step fell silent, or polled. It is folded once the step has gone on."""
    where = stop_line(span)
    caption = (
        (where, "warning bold") if where else ("where it was silent or polled for a while", "muted")
    )
    line, below = [*slot.label, caption], [traceback_item(slot.inside(clip=0), span.stack or "")]
    is_stuck = span.status not in ("ok", "interrupted")
    return Item(line, below, slot.indent, line, is_stuck, span.stack)


def traceback_item(slot: Slot, text: str, error: str = "") -> Item:
    """`error` is left off its end, for a caller that shows it already."""
    return Item(below=lambda: _traceback(slot, _HEADER.sub("", text), error), value=text)


def _traceback(slot: Slot, text: str, error: str) -> list[Item]:
    if len(text) > _LONGEST:
        return [prose(slot, text, "muted")]
    text = text.rstrip("\n").removesuffix(error)
    parts: list[str | re.Match[str]] = []
    at = 0
    for match in FRAME.finditer(text):
        parts += [text[at : match.start()], match]
        at = match.end()
    parts = [part for part in (*parts, text[at:]) if not isinstance(part, str) or part.strip()]
    items = []
    for foreign, group in groupby(parts, lambda part: bool(_library(part))):
        stretch = list(group)
        if foreign:
            names = ", ".join(dict.fromkeys(map(_library, stretch)))
            caption = [(f"{units.plural(len(stretch), 'frame')} in {names}", "faint")]
            frames = partial(_frames, slot.inside(), stretch)
            items.append(Item(caption, frames, slot.indent, caption, open=False))
        else:
            items.append(Item(below=_frames(slot, stretch)))
    return items


def _frames(slot: Slot, parts: list[str | re.Match[str]]) -> LazyItems:
    return LazyItems(len(parts), lambda index: _frame(slot, parts[index]))


def _library(part: str | re.Match[str]) -> str:
    return "" if isinstance(part, str) else library_of(part[1])


def _frame(slot: Slot, part: str | re.Match[str]) -> Item:
    if isinstance(part, str):
        return prose(slot, part.strip("\n"), "muted")
    name = fit(part[3] or "", 60)
    where = f"{part[1]}:{part[2]}"
    room = max(20, slot.room - len(name) - 1)
    line = [
        (name + " ", "bold"),
        (where if len(where) <= room else "…" + where[1 - room :], "muted"),
    ]
    inner = slot.inside(clip=0)
    code = [row[4:] for row in part[4].split("\n")[1:]]
    below = [
        Item(each, indent=inner.indent)
        for row, under in pairwise([*code, ""])
        if not _is_carets(row)
        for each in wrapped(_mark_error(row, under), inner.room)
    ]
    return Item(line, below, slot.indent, source=where)


def _is_carets(row: str) -> bool:
    return not row.strip(" ~^")


def _mark_error(row: str, under: str) -> Line:
    """Style the code that Python's carets point at: carets would not line up once it wraps."""
    start, end = (len(under) - len(under.lstrip()), len(under)) if _is_carets(under) else (0, 0)
    if not row.isascii():  # carets count cells
        reach = list(accumulate(map(width, row), initial=0))
        start, end = bisect_left(reach, start), bisect_left(reach, end)
    return [(row[:start], ""), (row[start:end], "error bold"), (row[end:], "")]
