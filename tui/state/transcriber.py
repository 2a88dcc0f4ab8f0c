"""Keeps the transcript of a run, or of its thread, up with the log."""

from collections.abc import Generator, Iterator

from tracetui.spans.findings import findings_of
from tracetui.spans.model.span import Status
from tracetui.spans.views.transcript import Entry, History, transcribe
from tracetui.tui.state.jobs import Job, OnEnd
from tracetui.tui.state.session import Session

_Version = tuple[str, int, Status, bool]
"""A run's id, revision and status, and whether it has fallen silent."""


class Transcriber:
    """Call `work` now and again. A job replaces `entries` whenever one of the runs has changed."""

    def __init__(self, session: Session, trace: str, on_end: OnEnd, *, whole_thread: bool) -> None:
        self._session, self._trace, self._on_end = session, trace, on_end
        self.whole_thread = whole_thread
        self.entries: list[Entry] = []
        self.job: Job | None = None
        self._seen: object = None
        self._threads: dict[str, str | None] = {}
        self._told: list[_Version] = []
        self._before_last: tuple[list[_Version], list[Entry], History] = [], [], History()
        """The thread as far as its last run, which is the one that grows."""

    def work(self) -> None:
        session, job = self._session, self.job
        state = (
            session.log.generation,
            session.log.version,
            session.analyses.version,
            session.moment,
        )
        if state != self._seen and session.log.complete and (job is None or job.may_repeat):
            if session.replaying:
                self._told = []
            self._seen, self.job = state, Job(self._steps(session.moment), self._on_end)

    def close(self) -> None:
        if self.job is not None:
            self.job.cancel()

    def _steps(self, moment: int | None) -> Iterator[float]:
        session = self._session
        traces = (yield from self._thread()) if self.whole_thread else [self._trace]
        versions = list(map(self._version, traces))
        if versions == self._told:
            return
        done, entries, history = self._before_last
        if done != versions[:-1][: len(done)]:
            done, entries, history = [], [], History()
        history, entries = history.copy(), list(entries)
        for number in range(len(done), len(traces)):
            if number == len(traces) - 1:
                self._before_last = versions[:-1], list(entries), history.copy()
            run = yield from session.cache.for_job(traces[number], moment)
            entries += yield from transcribe(run, findings_of(run, session.check), history)
        self.entries, self._told = entries, versions

    def _version(self, trace: str) -> _Version:
        """A writer's death and a long silence change a run, and write no line."""
        log, analysis = self._session.log, self._session.analyses.get(trace)
        is_silent = analysis is not None and analysis.key.silent
        return trace, log.revision(trace), log.summary(trace, exact=False).status, is_silent

    def _thread(self) -> Generator[float, None, list[str]]:
        """The runs of the thread, oldest first."""
        log, threads = self._session.log, self._threads
        traces = list(log.traces())
        for number, trace in enumerate(traces):
            if trace not in threads:
                threads[trace] = log.summary(trace, exact=False).thread
                yield number / len(traces)
        thread = threads.get(self._trace)
        return [trace for trace in traces if threads[trace] == thread] if thread else [self._trace]
