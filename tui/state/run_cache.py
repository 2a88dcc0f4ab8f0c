"""Loads runs for the screen, for a replay or for a job, and caches the last few."""

import time
from collections.abc import Generator, Iterator

from tracetui.spans.analysis.replay import Replay, run_after
from tracetui.spans.log import Log
from tracetui.spans.model import timestamps
from tracetui.spans.model.run import Run
from tracetui.tui.state.jobs import SLICE, Job, wait_for_index
from tracetui.tui.state.open_run import OpenRun

_CACHED_RUNS, _CACHED_BYTES = 16, 8 << 20
_AT_REST = 60 * 10**6


class RunCache:
    """Keeps the last few runs, so that going back finds them folded as they were left."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.opened: OpenRun | None = None
        """None until a replay has been loaded."""
        self.job: Job | None = None
        self._wanted: tuple[str | None, bool] = (None, False)
        self._cached: dict[str, OpenRun] = {}

    @property
    def replay(self) -> Replay | None:
        source = self.opened and self.opened.source
        return source if isinstance(source, Replay) else None

    @property
    def moment(self) -> int | None:
        """How many of its events a replay has reached."""
        return None if (replay := self.replay) is None else replay.position

    def open(self, trace: str | None, *, replaying: bool) -> None:
        trace = trace if trace is not None and trace in self.log else None
        if self._wanted == (trace, replaying):
            return
        before, self._wanted, self.opened = self.replay, (trace, replaying), None
        if self.job is not None:
            self.job.cancel()
        if trace is not None and replaying:
            self.job = Job(self._load_replay(trace, before))
        elif trace is not None:
            self.opened = self._cached.pop(trace, None) or OpenRun(self.log.reader(trace))
            self._make_room()
            self._cached[trace] = self.opened

    def for_job(self, trace: str, moment: int | None = None) -> Generator[float, None, Run]:
        """A run that a thread may read; with `moment`, as it was after so many events.

        The open run is shared if it is no longer live, which saves reading and holding it twice.
        """
        while (opened := self._lendable(trace)) is not None:
            if opened.settled and opened.source.progress == 1 and self.log.complete:
                return opened.run
            time.sleep(SLICE)
            yield opened.source.progress
        reader = self.log.reader(trace)
        while reader.read(SLICE):
            yield reader.progress
        return reader.run if moment is None else run_after(reader.run, moment)

    def read(self, trace: str) -> Run:
        """A fresh copy of a run. The one that is being replayed is cut at the replay's position."""
        run, replay = self.log.run(trace), self.replay
        return run_after(run, replay.position) if replay and replay.run.trace == trace else run

    def _lendable(self, trace: str) -> OpenRun | None:
        opened = self.opened
        if opened is None or opened.run.trace != trace or isinstance(opened.source, Replay):
            return None
        return opened if opened.run.last_event <= timestamps.now() - _AT_REST else None

    def _make_room(self) -> None:
        size = 0
        for number, trace in enumerate(reversed(list(self._cached))):
            size += self.log.revision(trace) if trace in self.log else _CACHED_BYTES
            if number >= _CACHED_RUNS or size >= _CACHED_BYTES:
                del self._cached[trace]

    def _load_replay(self, trace: str, before: Replay | None) -> Iterator[float]:
        yield from wait_for_index(self.log)
        replay = Replay((yield from self.for_job(trace)))
        if before is not None:
            replay.speed, replay.skips_idle = before.speed, before.skips_idle
        yield 1.0
        if self._wanted == (trace, True):
            self.opened = OpenRun(replay)
