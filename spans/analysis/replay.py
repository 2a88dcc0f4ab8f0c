"""A saved run as it happened: at any moment, a run that holds only what was known by then."""

import math
import time
from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter
from typing import Literal, cast

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import FIELDS, LogRecord, Span, Token, Trait

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0)
LONGEST_WAIT = 1.0
"""Seconds between two events, when idle time is skipped."""

_KNOWN_AT_START = [field.attribute for field in FIELDS if Trait.AT_START in field.traits]
_KNOWN_AT_END = [field.attribute for field in FIELDS if Trait.AT_START not in field.traits]
_KNOWN_AT_END.remove("logs")  # each record has a moment of its own
_JUST_STARTED = Span(status="running")

Moment = tuple[int, Literal["start", "token", "log", "end"], Span]


def events_of(run: Run) -> list[Moment]:
    """In order of time. Whatever the clocks say, no span starts before its parent."""
    events: list[Moment] = []
    pending = [(span, span.start, False) for span in reversed(run.roots)]
    while pending:
        span, start, leaving = pending.pop()
        if not leaving:
            events.append((start, "start", span))
            pending.append((span, start, True))
            pending += [(child, max(start, child.start), False) for child in span.children[::-1]]
            continue
        end = max(start, run.last_event if span.end is None else span.end)
        events += [(min(max(start, token.time), end), "token", span) for token in span.tokens]
        events += [(min(max(start, log.time), end), "log", span) for log in span.logs or ()]
        if span.status != "running":
            events.append((end, "end", span))
    return sorted(events, key=itemgetter(0))  # stable, so that ties stay nested


class Replay:
    """Moving the clock only sets `goal`; `read` then brings `run` there, forwards or back."""

    def __init__(self, whole: Run) -> None:
        self.events = events_of(whole)
        self.start, self.end = self.events[0][0], self.events[-1][0]
        self.run = Run(whole.trace)
        self.run.asked, self.run.writer = whole.asked, whole.writer
        self.clock = self.start
        self.position = 0
        """How many events `run` holds."""
        self.goal = 1
        self.playing = True
        self.speed = 1.0
        self.skips_idle = False
        self.read()

    @property
    def latest(self) -> Moment:
        return self.events[self.position - 1]

    @property
    def finished(self) -> bool:
        return self.goal == len(self.events)

    @property
    def progress(self) -> float:
        return min(self.position, self.goal) / max(self.position, self.goal)

    def play(self, seconds: float) -> None:
        """Let `seconds` of the viewer's time pass."""
        if self.playing:
            clock = self.clock + round(seconds * self.speed * 1e6)
            if self.skips_idle and not self.finished:
                clock = max(clock, self.events[self.goal][0] - int(LONGEST_WAIT * self.speed * 1e6))
            self.seek(clock)
            self.playing = not self.finished

    def toggle(self) -> None:
        """Pause or go on; at the end, start again."""
        if self.finished:
            self.step(-len(self.events))
        self.playing = not self.playing

    def seek(self, clock: int) -> None:
        self.clock = min(max(clock, self.start), self.end)
        self.goal = bisect_right(self.events, self.clock, key=itemgetter(0))

    def step(self, events: int) -> None:
        """Pause, so many events later or earlier."""
        self.playing = False
        self.goal = min(max(1, self.goal + events), len(self.events))
        self.clock = self.events[self.goal - 1][0]

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(0, SPEEDS.index(self.speed) + notches), len(SPEEDS) - 1)]

    def read(self, seconds: float = math.inf) -> bool:
        """Work for about `seconds`. Returns whether `run` is still short of the goal."""
        deadline, before = time.perf_counter() + seconds, self.position
        while self.position != self.goal:
            if self.position < self.goal:
                self._do(self.events[self.position])
                self.position += 1
            else:
                self.position -= 1
                self._undo(self.events[self.position])
            if not self.position % 256 and time.perf_counter() > deadline:
                break
        self.run.frozen_at, self.run.last_event = self.clock, self.latest[0]
        if self.position != before:
            self.run.touch(reshaped=True)
        return self.position != self.goal

    def _do(self, event: Moment) -> None:
        _, what, whole = event
        run = self.run
        if what == "start":
            span = Span(status="running", values=whole.values, children=[], tokens=[])
            _copy(_KNOWN_AT_START, whole, span)
            if (parent := run.parent(span)) is None:
                run.tops[span.id] = span
            else:
                cast(list[Span], parent.children).append(span)
            run.by_id[span.id] = span
        elif what == "token":
            span = run.by_id[whole.id]
            cast(list[Token], span.tokens).append(whole.tokens[len(span.tokens)])
            span.first_token = whole.first_token
        elif what == "log":
            span = run.by_id[whole.id]
            logs = span.logs = span.logs or []
            logs.append(cast(list[LogRecord], whole.logs)[len(logs)])
        else:
            _copy(_KNOWN_AT_END, whole, run.by_id[whole.id])

    def _undo(self, event: Moment) -> None:
        _, what, whole = event
        span = self.run.by_id[whole.id]
        if what == "start":
            del self.run.by_id[span.id]
            if self.run.tops.pop(span.id, None) is None:
                cast(list[Span], self.run.by_id[span.parent or ""].children).pop()
        elif what == "token":
            cast(list[Token], span.tokens).pop()
        elif what == "log":
            cast(list[LogRecord], span.logs).pop()
            span.logs = span.logs or None
        else:
            _copy(_KNOWN_AT_END, _JUST_STARTED, span)
        span.first_token = whole.first_token if span.tokens else None


def _copy(names: Iterable[str], source: Span, target: Span) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


def run_after(whole: Run, events: int) -> Run:
    """What was known of a run after so many of its events."""
    replay = Replay(whole)
    replay.step(events - 1)
    replay.read()
    return replay.run
