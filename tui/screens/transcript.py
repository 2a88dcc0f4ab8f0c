"""The transcript of the selected run, or of its thread."""

from functools import lru_cache
from itertools import chain
from typing import ClassVar

from msgspec.structs import replace
from textual.app import ComposeResult

from tracetui.spans.analysis.related_spans import latest_under
from tracetui.spans.display.text import fit
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.views.transcript.entries import LABEL_CELLS, LOOKS, Entry, indent_of
from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.overlay import Overlay
from tracetui.tui.base.pane import Viewport
from tracetui.tui.base.styled_line import Line, Piece, dotted, fitted
from tracetui.tui.detail.document import Item, LazyItems
from tracetui.tui.detail.document_pane import DocumentPane
from tracetui.tui.detail.render_context import RenderCache, RenderContext
from tracetui.tui.detail.sections.files import diff_items
from tracetui.tui.detail.sections.text import Slot, more, prose
from tracetui.tui.screens.reports.base import Place
from tracetui.tui.state.session import Session
from tracetui.tui.state.transcriber import Transcriber
from tracetui.tui.widgets.footer import KeyBar

_POLL = 0.2
_PLAIN_TEXT = ("user", "assistant", "summary", "pause", "resume", "call")
_PREAMBLE = ("system", "prompt", "earlier")
_SHORT = 300
"""Characters that are not worth folding."""
_WORTH_A_STOP = ("error", "warning", "note", "failure", "pause")


class TranscriptScreen(Overlay[Place | None]):
    BINDINGS: ClassVar[Bindings] = [
        bind("tab", "turn", "Switch between the thread and the run", footer="thread or run"),
        bind("escape,q,c", "dismiss", "Go back to the explorer", footer="back"),
    ]

    def __init__(self, session: Session, run: Run, selected: Span, *, follows: bool) -> None:
        super().__init__()
        self.pane = TranscriptPane(session, run, selected, follows=follows)

    def compose(self) -> ComposeResult:
        yield from (KeyBar(), self.pane)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or self.pane.thread is not None

    def action_turn(self) -> None:
        self.pane.turn()


class TranscriptPane(DocumentPane):
    """It opens at the selected span. With the cursor on its last line, it follows what comes."""

    BINDINGS: ClassVar[Bindings] = [
        bind("enter", "enter", "Go to the span", footer="go to span"),
        bind("e", "problem(1)", "Go to the next finding, failure or pause", footer="problem"),
        bind("E", "problem(-1)", "Go to the one before"),
        bind("y", "copy", "Copy the message", footer="copy"),
    ]

    def __init__(self, session: Session, run: Run, selected: Span, *, follows: bool) -> None:
        super().__init__()
        self._session, self._trace = session, run.trace
        self._page = RenderContext(run, selected, RenderCache())
        summary = session.summary(run.trace)
        self.thread = summary[0].thread if summary and not session.replaying else None
        self._follows = follows and run.status == "running"
        self._entries: list[Entry] = []
        self._wanted: list[str] | None = _near(run, selected)
        self.transcriber = self._transcriber(whole_thread=self.thread is not None)

    def _transcriber(self, *, whole_thread: bool) -> Transcriber:
        def on_end(_: object) -> None:
            self.call_later(self.catch_up)

        return Transcriber(self._session, self._trace, on_end, whole_thread=whole_thread)

    def on_mount(self) -> None:
        self.set_interval(_POLL, self.catch_up)
        self.catch_up()

    def on_unmount(self) -> None:
        self.transcriber.close()

    def turn(self) -> None:
        if entry := self._entry():
            self._trace, self._wanted = entry.trace, [entry.span]
        self.transcriber.close()
        self.transcriber = self._transcriber(whole_thread=not self.transcriber.whole_thread)
        self.start_over()
        self.catch_up()

    def catch_up(self) -> None:
        self.transcriber.work()
        if self.transcriber.entries is not self._entries:
            self._entries = self.transcriber.entries
            self.rebuild()
        elif not self._entries:
            self.redraw()  # for the progress

    def build(self, width: int) -> Item:
        self._page.width, entries = width, self._entries

        @lru_cache(maxsize=512)
        def make(index: int) -> Item:
            ends_run = index + 1 < len(entries) and entries[index + 1].kind == "run"
            return Item(below=[_item(self._page, entries[index]), *[Item(())] * ends_run])

        return Item(below=LazyItems(len(entries), make))

    def body(self, width: int, height: int) -> Viewport:
        if not self._entries:
            return Viewport([self._waiting()])
        if self._follows:
            self.go_to((len(self._entries),), margin=0)
        elif self._wanted is not None:
            self.go_to((self._place_of(self._wanted),), margin=height // 2)
        self._wanted = None
        return super().body(width, height)

    def _waiting(self) -> Line:
        job = self.transcriber.job
        if job is None or not job.done or self.transcriber.entries:
            return [(f"Reading… {job.progress:.0%}" if job and job.slow else "Reading…", "muted")]
        if job.failure is None:
            return [("The run is no longer in the log.", "warning")]
        return [(f"The transcript failed: {job.failure!r}", "error")]

    def _place_of(self, ids: list[str]) -> int:
        """The entry that leads to the first of these spans that has one."""
        ranks = {span: rank for rank, span in enumerate(ids)}
        found = [
            (ranks[entry.span], entry.kind in _PREAMBLE, place)
            for place, entry in enumerate(self._entries)
            if entry.span in ranks and entry.trace == self._trace
        ]
        return min(found)[-1] if found else 0

    def heading(self) -> Line:
        is_thread = self.transcriber.whole_thread
        scope = f"thread {fit(self.thread or '', 40)}" if is_thread else "this run"
        return [("Transcript", ""), (f"   {scope}", "text")]

    def status_text(self) -> Line:
        return dotted("following" if self._follows else "")

    def moved(self) -> None:
        last = next(self.document.rows_before(), None)
        self._follows = last is not None and last.path == self.cursor

    def scroll_by(self, lines: int) -> None:
        super().scroll_by(lines)
        self._follows = self._follows and lines > 0

    def action_enter(self) -> None:
        _, item = self.document.trail(self.cursor)[0]
        if item.line is None and item.folded is not None:  # a line that stands for more
            self.action_fold()
        elif entry := self._entry():
            self.screen.dismiss((entry.trace, entry.span))

    def action_problem(self, step: int) -> None:
        count, at = len(self._entries), self.cursor[0] if self.cursor else 0
        places = ((at + step * away) % count for away in range(1, count + 1))
        stops = (place for place in places if self._entries[place].kind in _WORTH_A_STOP)
        if (place := next(stops, None)) is None:
            self.notify("No problems found.")
        else:
            self._follows = False
            self.go_to((place,), margin=self.page // 2)

    def action_copy(self) -> None:
        if entry := self._entry():
            self.app.copy_to_clipboard(entry.text.encode(errors="replace").decode())
            self.notify("Copied the message.")

    def _entry(self) -> Entry | None:
        return self._entries[self.cursor[0]] if self._entries and self.cursor else None


def _near(run: Run, span: Span) -> list[str]:
    """A span that said nothing itself is found by one under it, or else by an ancestor."""
    below = [] if span.id in run.tops else list(latest_under(span))[::-1]
    return [each.id for each in chain([span], below, run.ancestors(span))]


def _item(page: RenderContext, entry: Entry) -> Item:
    look = LOOKS[entry.kind]
    if entry.kind == "run":
        return Item(fitted([(f"── {entry.text} ", look.tone)], page.width - 2, ("─", "rule")))
    label: list[Piece] = [
        (entry.label.ljust(LABEL_CELLS), "assistant" if entry.is_reply else look.tone),
        (look.mark, look.tone),
        (fit(entry.lead.rstrip("\n"), 80), "faint" if look.label and entry.text else look.tone),
    ]
    slot = Slot(page, min(indent_of(entry), page.width // 3), label, clip=look.lines)
    if entry.kind != "file" or not entry.text:
        tone = "" if entry.kind in _PLAIN_TEXT else look.tone
        item = prose(slot, entry.text.strip("\n"), tone)
        return replace(item, folded=None) if len(entry.text) < _SHORT else item
    inner = Slot(page, slot.indent + LABEL_CELLS + len(look.mark))
    lines = diff_items(inner, entry.text.split("\n"))
    shown = min(len(lines), look.lines)
    rest = [more(inner.indent, f"{len(lines) - shown:,} more lines", lines.part(shown, len(lines)))]
    below = [Item(below=lines.part(0, shown)), *(rest if shown < len(lines) else [])]
    return Item(label, below, slot.indent, None if len(entry.text) < _SHORT else label)
