"""The bottom line: what the explorer is doing, and the keys that matter now."""

import os

from textual import events

from tracetui.spans.display import units
from tracetui.spans.display.text import fit
from tracetui.tui.base.bindings import key_name, shown_keys
from tracetui.tui.base.canvas import Canvas
from tracetui.tui.base.styled_line import Line, Piece, cells, on, spread
from tracetui.tui.state.session import Session

_ALWAYS = 2  # the last keys, for help and for quitting, stay however narrow it gets


class Footer(Canvas):
    DEFAULT_CSS = "Footer { height: 1; split: bottom; }"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._keys: tuple[object, list[tuple[str, str]]] = (None, [])
        self._drawn: list[tuple[int, str]] = []

    def picture(self, width: int, height: int) -> list[Line]:
        status = [(" ", ""), *self._status(width)]
        mode = self.screen.focused, self._session.replaying, self._session.search is None
        if mode != self._keys[0]:
            self._keys = mode, shown_keys(self.screen)
        hints = [
            (key, [(f"  {key_name(key)}", "bold"), (f" {does}", "muted")])
            for key, does in self._keys[1]
        ]
        room = width - 1 - cells(status) - sum([cells(hint) for _, hint in hints])
        while room < 0 and len(hints) > _ALWAYS:
            room += cells(hints.pop(-_ALWAYS - 1)[1])
        keys = [piece for _, hint in hints for piece in hint]
        edge, self._drawn = width - 1 - cells(keys), []
        for key, hint in hints:
            self._drawn.append((edge, key))
            edge += cells(hint)
        return [on("panel", spread(status, [*keys, (" ", "")], width))] * height

    def on_click(self, event: events.Click) -> None:
        if keys := [key for edge, key in self._drawn if edge < event.x]:
            self.app.simulate_key(keys[-1])

    def _status(self, width: int) -> Line:
        session = self._session
        if session.notice[0]:
            return [session.notice]
        parts = [*self._search(), *self._troubles(), *self._work()]
        if not session.search:
            parts[:0] = self._log()[width < 100 :]
        if session.following and not session.replaying:
            parts.append(("following", "accent"))
        return [piece for part in parts for piece in ((" · ", "faint"), part)][1:]

    def _log(self) -> list[Piece]:
        log, listing = self._session.log, self._session.listing
        name = os.path.basename(log.paths[0].rstrip("/")) if log.paths[0] != "-" else "pipe"
        name = fit(name, 24) if len(log.paths) == 1 else units.plural(len(log.paths), "file")
        runs = units.plural(listing.total, "run")
        return [
            (name, ""),
            (runs if len(listing) == listing.total else f"{len(listing):,} of {runs}", "muted"),
        ]

    def _search(self) -> list[Piece]:
        if (search := self._session.search) is None:
            return []
        asked = (f"/{fit(search.text, 24)}", "warning")
        if not search.hits:
            return [asked, ("no match", "error")] if search.job.done else [asked]
        more = "+" if search.cut_short or not search.job.done else ""
        return [asked, (f"hit {(search.at or 0) + 1:,} of {len(search.hits):,}{more}", "")]

    def _troubles(self) -> list[Piece]:
        session = self._session
        folder = os.path.join(os.path.dirname(session.log.paths[0]), "")
        said = [problem.text.replace(folder, "") for problem in session.problems[:1]]
        troubles = [fit(text, 60) for text in said if session.listing]
        if count := session.log.bad_line_count:
            first = session.first_bad_line
            where = f" (line {first:,}{', …' * (count > 1)})" if first else ""
            troubles.append(units.plural(count, "bad line") + where)
        return [(trouble, "warning") for trouble in troubles]

    def _work(self) -> list[Piece]:
        log = self._session.log
        work = [] if log.complete else [(f"indexing {log.progress:.0%}", "muted")]
        for doing, job in self._session.jobs.items():
            if job.failure is not None:
                work.append((f"{doing} failed: {job.failure!r}", "error"))
            elif doing != "checking" and job.slow:
                work.append((f"{doing} {job.progress:.0%}", "muted"))
        return work
