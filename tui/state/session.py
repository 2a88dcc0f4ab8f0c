"""The explorer's state: the run list, the open run, and the jobs that keep them current."""

import contextlib
import time
from collections.abc import Iterator

from msgspec.structs import replace

from tracetui.spans.analysis.related_spans import LONG_SILENCE
from tracetui.spans.analysis.replay import Replay
from tracetui.spans.findings import check
from tracetui.spans.log import Log
from tracetui.spans.log.read_errors import Problem
from tracetui.spans.model import timestamps
from tracetui.spans.model.errors import InputError, RunGone
from tracetui.spans.model.run import Summary
from tracetui.spans.model.usage import Usage
from tracetui.tui.state.jobs import SLICE, Job
from tracetui.tui.state.open_run import OpenRun
from tracetui.tui.state.run_analysis import AnalysisKey, Checker, RunAnalyses, RunAnalysis
from tracetui.tui.state.run_cache import RunCache
from tracetui.tui.state.run_list import RunList
from tracetui.tui.state.search import Search, SpanFilter

LOST_LINES = "lost lines"

_NOTICE_SECONDS = 4.0
_LIST_SECONDS = 0.1  # between two updates of the run list, while a large log is being indexed
_LONGEST_FRAME = 0.25  # a replay does not play on while an editor has the terminal


class Session:
    """Call `work` again and again, and after each change; redraw when `view_key` differs.

    A file can be truncated at any moment, so any read of it may raise `RunGone`. Widgets read only
    through `summary` and `settle`, which give nothing then, until `work` starts over.
    """

    def __init__(self, log: Log, check: Checker = check) -> None:
        self.log = log
        self.check = check
        self.following = True
        """Whether the newest run, and the step that runs in it, select themselves."""
        self.helpers = False
        self.replaying = False
        self.span_filter: SpanFilter | None = None
        self.visible = range(0)
        """The lines of the run list that are on screen."""
        self.notice = ("", "")
        self.pending_job: Job | None = None
        """The job that `pending_action` waits for."""
        self.run_list = RunList(log)
        self.problems: list[Problem] = []
        self.truncated_at: int | None = None
        """When a file of the log was last truncated or overwritten."""
        self._listed, self._truncations = -1, log.truncations
        self._running_in_view = self._was_playing = False
        self._notice_until = self._listed_at = self._played_at = 0.0
        self._start_over()

    def _start_over(self) -> None:
        self._generation = self.log.generation
        self.cache = RunCache(self.log)
        self.analyses = RunAnalyses(self.cache, self.check)
        self.search: Search | None = None
        self.pending_action: Iterator[None] | None = None
        """What the user asked for that has to wait for data."""
        self.first_bad_line: int | None = None

    @property
    def opened(self) -> OpenRun | None:
        return self.cache.opened

    @property
    def replay(self) -> Replay | None:
        return self.cache.replay

    @property
    def moment(self) -> int | None:
        return self.cache.moment

    @property
    def analysis(self) -> RunAnalysis | None:
        opened = self.opened
        return None if opened is None else self.analyses.get(opened.run.trace, self.moment)

    @property
    def open_gap(self) -> str:
        """The `gap` of the open run."""
        return self.gap(analysis.summary) if (analysis := self.analysis) else ""

    @property
    def usages(self) -> dict[str, Usage]:
        """Tokens by span, in the open run."""
        if self.opened is not None and self.opened.usages is not None:
            return self.opened.usages
        return analysis.usages if (analysis := self.analysis) else {}

    @property
    def jobs(self) -> dict[str, Job]:
        """The jobs that are running or have failed, by their label in the footer."""
        jobs = {
            "searching": self.search and self.search.job,
            "filtering": self.span_filter and self.span_filter.job,
            "arranging": self.run_list.job,
            "looking": self.pending_job,
            "loading": self.cache.job,
            "checking": self.analyses.job,
        }
        return {label: job for label, job in jobs.items() if job and (job.failure or not job.done)}

    @property
    def view_key(self) -> object:
        """Changes whenever the screen needs a redraw."""
        opened, replay = self.opened, self.replay
        return (
            (self.run_list.version, self.run_list.selected, self.analyses.version, self.notice),
            opened and (opened.lines, opened.selected, replay and replay.clock),
            (self._listed, tuple(self.jobs)),
            self.search and (self.search.job.done, self.search.at),
        )

    @property
    def waiting(self) -> bool:
        """Whether something is under way that `work` has to poll."""
        if self.pending_action is not None or self.run_list.stale or self.analyses.busy:
            return True
        return not all(job.done for job in self.jobs.values()) or self._run_is_changing

    @property
    def _run_is_changing(self) -> bool:
        if (opened := self.opened) is None:
            return False
        filtering = self.span_filter is not None and self.span_filter.is_behind(opened)
        return not opened.settled or filtering or bool(self.replay and self.replay.playing)

    @property
    def moving(self) -> bool:
        """Whether the screen changes by the mere passing of time: durations, and progress."""
        opened = self.opened
        running = opened is not None and bool(opened.outline.running) and not self.replaying
        return running or self._running_in_view or self.waiting

    def notify(self, text: str, tone: str = "text") -> None:
        self.notice, self._notice_until = (text, tone), time.perf_counter() + _NOTICE_SECONDS

    def user_moved(self) -> None:
        """Stop following, and drop the pending action: either would move the selection."""
        self.following, self.pending_action, self.notice = False, None, ("", "")
        if self.pending_job is not None:
            self.pending_job.cancel()
            self.pending_job = None

    def perform(self, action: Iterator[None]) -> None:
        """Start one of `navigation`'s generators. `settle` resumes it until it ends."""
        self.user_moved()
        self.pending_action = action
        self._resume()

    def _resume(self) -> bool:
        """Returns whether the pending action has ended."""
        if self.pending_action is None or next(self.pending_action, True) is None:
            return False
        self.pending_action = None
        return True

    def gap(self, summary: Summary | None = None) -> str:
        """Why spans may be missing from the log, or from that run of it. Empty if none are."""
        if summary is not None and summary.incomplete:
            return LOST_LINES
        if any(problem.is_gap for problem in self.problems):
            return "partial log"
        if self.truncated_at and (summary is None or summary.start < self.truncated_at):
            return "log was cut"
        return ""

    def summary(self, trace: str) -> tuple[Summary, bool] | None:
        """The best summary that is known without reading the run, and whether it is exact."""
        if (quick := self._quick_summary(trace)) is None:
            return None
        if self.replaying and self.opened is not None and trace == self.opened.run.trace:
            run = self.opened.run
            usage = self.usages.get(run.root.id)
            return replace(quick, status=run.status, end=run.end, usage=usage), True
        analysis = self.analyses.get(trace)
        if analysis is not None and analysis.key == self._analysis_key(quick):
            return analysis.summary, True
        return quick, False

    def work(self, seconds: float = SLICE) -> bool:
        """Read on in the log and catch up with it. Returns whether more is waiting."""
        more = False
        try:
            more = self.log.read(2 * seconds)
        except InputError as error:
            self.notify(str(error), "error")
        if self._generation != self.log.generation:
            self.close()
            self.run_list.among, self.run_list.marked = None, []
            self.run_list.rearrange()
            self._start_over()
            self._listed_at = 0.0
        if self._truncations != self.log.truncations:
            self._truncations, self.truncated_at = self.log.truncations, timestamps.now()
        if not more or not self.run_list or time.perf_counter() > self._listed_at + _LIST_SECONDS:
            self._listed_at = time.perf_counter()
            self._catch_up()
        return self.settle(seconds) or more

    def settle(self, seconds: float = SLICE) -> bool:
        """Bring the open run in line with what is selected. Returns whether more is waiting."""
        if self.following and not self.replaying and self.run_list.selected != self.run_list.newest:
            self.run_list.select(self.run_list.newest)
        more = False
        with contextlib.suppress(RunGone):
            more = self._work_on_run(seconds)
            if self._resume():
                more = self._work_on_run(seconds)
        if self.notice[0] and time.perf_counter() > self._notice_until:
            self.notice = ("", "")
        self.analyses.work()
        return more

    def request_analyses(self) -> None:
        """Ask for the analysis of the open run, and then of the others on screen."""
        if not self.log.complete:
            return
        lines = range(0) if self.replaying else self.visible
        others = [self.run_list[line] for line in lines if line < len(self.run_list)]
        traces = [self.opened.run.trace, *others] if self.opened else others
        keys = {s.trace: self._analysis_key(s) for s in map(self._quick_summary, traces) if s}
        self._running_in_view = not self.replaying and any(
            key.status == "running" for key in keys.values()
        )
        self.analyses.want(keys)

    def set_replaying(self, replaying: bool) -> None:
        self.replaying = self.following = replaying
        self.end_search()

    def end_search(self) -> None:
        if self.search is not None:
            self.search.job.cancel()
            self.search = None

    def close(self) -> None:
        for job in self.jobs.values():
            job.cancel()

    def _catch_up(self) -> None:
        self.run_list.update()
        if self._listed != self.log.version:
            self._listed, self.problems = self.log.version, self.log.problems()
            if self.first_bad_line is None and self.log.bad_line_count:
                self.first_bad_line = next((bad.number for bad in self.log.bad_lines(1)), None)

    def _quick_summary(self, trace: str) -> Summary | None:
        with contextlib.suppress(RunGone):
            return self.log.summary(trace, exact=False) if trace in self.log else None
        return None

    def _analysis_key(self, quick: Summary) -> AnalysisKey:
        trace, status = quick.trace, quick.status
        analysis = self.analyses.get(trace) if status == "running" and not self.replaying else None
        silent = analysis is not None and timestamps.now() - analysis.last_event >= LONG_SILENCE
        return AnalysisKey(self.log.revision(trace), status, self.moment, silent)

    def _work_on_run(self, seconds: float) -> bool:
        if self.following and self.opened is not None:
            self.opened.selected = None  # so that a run that is left behind opens on its root
        self.cache.open(self.run_list.selected, replaying=self.replaying)
        self._play()
        if (opened := self.opened) is None:
            return False
        only = self.span_filter.passed(self.cache, opened) if self.span_filter else None
        opened.show(helpers=self.helpers, only=only)
        more = opened.work(seconds)
        if self.following:
            opened.track()
        return more

    def _play(self) -> None:
        """Advance the replay by the time since the last call."""
        played, self._played_at = self._played_at, time.perf_counter()
        if (replay := self.replay) is not None:
            playing = replay.playing
            replay.play(min(_LONGEST_FRAME, self._played_at - played) * self._was_playing)
            if playing and replay.finished and self.following:
                self.run_list.select_next_chosen()
        self._was_playing = replay is not None and replay.playing
