"""The bottom line: what the explorer is doing, and the keys that matter now."""

import os
from collections.abc import Sequence
from itertools import accumulate, chain

from textual import events

from tracetui.spans.display import units
from tracetui.spans.display.text import fit
from tracetui.tui.base.bindings import footer_keys, key_name
from tracetui.tui.base.canvas import Canvas
from tracetui.tui.base.styled_line import Line, Piece, cells, on, spread
from tracetui.tui.state.session import Session

_ALWAYS = 2  # the last keys, for help and for quitting, stay however narrow it gets


class KeyBar(Canvas):
    """The keys of its screen, as many as fit beside `status`. A click presses one."""

    DEFAULT_CSS = "KeyBar { height: 1; split: bottom; }"

    _keys: tuple[object, Sequence[tuple[str, str]]] = (None, ())
    _drawn: Sequence[tuple[int, str]] = ()  # where each key's hint begins

    def status(self, width: int) -> Line:
        return ()

    def mode(self) -> object:
        """Changes whenever other keys apply."""
        return self.screen.focused

    def draw_lines(self, width: int, height: int) -> list[Line]:
        status = [(" ", ""), *self.status(width)]
        if (mode := self.mode()) != self._keys[0]:
            self._keys = mode, footer_keys(self.screen)
        hints = [
            (key, [(f"  {key_name(key)}", "bold"), (f" {label}", "muted")])
            for key, label in self._keys[1]
        ]
        room = width - 1 - cells(status) - sum([cells(hint) for _, hint in hints])
        while room < 0 and len(hints) > _ALWAYS:
            room += cells(hints.pop(-_ALWAYS - 1)[1])
        keys = list(chain.from_iterable(hint for _, hint in hints))
        edges = accumulate([cells(hint) for _, hint in hints], initial=width - 1 - cells(keys))
        self._drawn = [(edge, key) for edge, (key, _) in zip(edges, hints, strict=False)]
        return [on("panel", spread(status, [*keys, (" ", "")], width))] * height

    def on_click(self, event: events.Click) -> None:
        if keys := [key for edge, key in self._drawn if edge < event.x]:
            self.app.simulate_key(keys[-1])


class Footer(KeyBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def mode(self) -> object:
        return self.screen.focused, self._session.replaying, self._session.search is None

    def status(self, width: int) -> Line:
        session = self._session
        if session.notice[0]:
            return [session.notice]
        parts = [*self._search(), *self._problems(), *self._work()]
        if not session.search:
            parts[:0] = self._log()[width < 100 :]
        if session.following and not session.replaying:
            parts.append(("following", "accent"))
        return [piece for part in parts for piece in ((" · ", "faint"), part)][1:]

    def _log(self) -> list[Piece]:
        log, run_list = self._session.log, self._session.run_list
        name = os.path.basename(os.path.normpath(log.paths[0])) if log.paths[0] != "-" else "pipe"
        name = fit(name, 24) if len(log.paths) == 1 else units.plural(len(log.paths), "file")
        runs = units.plural(run_list.total, "run")
        return [
            (name, ""),
            (runs if len(run_list) == run_list.total else f"{len(run_list):,} of {runs}", "muted"),
        ]

    def _search(self) -> list[Piece]:
        if (search := self._session.search) is None:
            return []
        asked = (f"/{fit(search.text, 24)}{' in all spans' * search.query.every}", "warning")
        if not search.hits:
            return [asked, ("no match", "error")] if search.job.done else [asked]
        more = "+" if search.cut_short or not search.job.done else ""
        return [asked, (f"hit {(search.at or 0) + 1:,} of {len(search.hits):,}{more}", "")]

    def _problems(self) -> list[Piece]:
        session = self._session
        folder = os.path.join(os.path.dirname(session.log.paths[0]), "")
        text = [problem.text.replace(folder, "") for problem in session.problems[:1]]
        problems = [fit(text, 60) for text in text if session.run_list]
        if session.truncated_at is not None:
            problems.append(f"log was cut at {units.clock(session.truncated_at)}")
        if count := session.log.bad_line_count:
            first = session.first_bad_line
            where = f" (line {first:,}{', …' * (count > 1)})" if first else ""
            problems.append(units.plural(count, "bad line") + where)
        return [(problem, "warning") for problem in problems]

    def _work(self) -> list[Piece]:
        log = self._session.log
        work = [] if log.complete else [(f"indexing {log.progress:.0%}", "muted")]
        for activity, job in self._session.jobs.items():
            if job.failure is not None:
                work.append((f"{activity} failed: {job.failure!r}", "error"))
            elif activity != "checking" and job.slow:
                work.append((f"{activity} {job.progress:.0%}", "muted"))
        return work
