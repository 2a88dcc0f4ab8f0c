"""One sitting with a log: the run list, the open run, and the work that keeps both current."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from tracetui.spans.analysis.related_spans import LONG_SILENCE
from tracetui.spans.analysis.replay import Replay
from tracetui.spans.log import Log
from tracetui.spans.log.read_errors import Problem
from tracetui.spans.model import timestamps
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.run import Summary
from tracetui.spans.model.usage import Usage
from tracetui.tui.state.open_run import OpenRun
from tracetui.tui.state.run_analysis import AnalysisKey, RunAnalyses, RunAnalysis
from tracetui.tui.state.run_cache import RunCache
from tracetui.tui.state.run_list import Listing
from tracetui.tui.state.search import Search, SpanFilter
from tracetui.tui.state.workers import SLICE, Job

_NOTICE_SECONDS = 4.0
_LIST_SECONDS = 0.1  # between two updates of the run list, while a large log is being indexed
_LONGEST_FRAME = 0.25  # a replay does not play on while an editor has the terminal


class Session:
    """Call `work` again and again, and after each change; redraw when `stamp` differs."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.following = True
        """Whether the newest run, and the step that runs in it, select themselves."""
        self.helpers = False
        self.replaying = False
        self.span_filter: SpanFilter | None = None
        self.visible = range(0)
        """The lines of the run list that are on screen."""
        self.notice = ("", "")
        self.pending_action: Callable[[], bool] | None = None
        """A step that the user asked for, tried until it says that it is done."""
        self.errand: Job | None = None
        """Work that the wish waits for."""
        self.listing = Listing(log)
        self.problems: list[Problem] = []
        self._listed = -1
        self._running_in_view = self._was_playing = False
        self._notice_until = self._listed_at = self._played_at = 0.0
        self._start_over()

    def _start_over(self) -> None:
        self._generation = self.log.generation
        self.opener = RunCache(self.log)
        self.reviews = RunAnalyses(self.opener)
        self.search: Search | None = None
        self.first_bad_line: int | None = None

    @property
    def opened(self) -> OpenRun | None:
        return self.opener.opened

    @property
    def replay(self) -> Replay | None:
        return self.opener.replay

    @property
    def moment(self) -> int | None:
        return self.opener.moment

    @property
    def review(self) -> RunAnalysis | None:
        return None if self.opened is None else self.reviews.get(self.opened.run.trace, self.moment)

    @property
    def usages(self) -> dict[str, Usage]:
        """Tokens by span, in the open run."""
        if self.opened is not None and self.opened.usages is not None:
            return self.opened.usages
        return review.usages if (review := self.review) else {}

    @property
    def jobs(self) -> dict[str, Job]:
        """Those that are under way or have failed, by what they are doing."""
        jobs = {
            "searching": self.search and self.search.job,
            "filtering": self.span_filter and self.span_filter.job,
            "arranging": self.listing.job,
            "looking": self.errand,
            "loading": self.opener.job,
            "checking": self.reviews.job,
        }
        return {doing: job for doing, job in jobs.items() if job and (job.failure or not job.done)}

    @property
    def stamp(self) -> object:
        """Differs whenever the screen might."""
        opened, replay = self.opened, self.replay
        return (
            (self.listing.version, self.listing.selected, self.reviews.version, self.notice),
            opened and (opened.lines, opened.selected, replay and replay.clock),
            (self._listed, tuple(self.jobs)),
            self.search and (self.search.job.done, self.search.at),
        )

    @property
    def waiting(self) -> bool:
        """Whether something is under way that `work` has to look in on."""
        opened, replay = self.opened, self.replay
        return (
            self.pending_action is not None
            or any(not job.done for job in self.jobs.values())
            or (opened is not None and not opened.settled)
            or (replay is not None and replay.playing)
            or (
                opened is not None and bool(self.span_filter and self.span_filter.is_behind(opened))
            )
            or self.listing.stale
            or self.reviews.busy
        )

    @property
    def moving(self) -> bool:
        """Whether the screen changes by the mere passing of time: durations, and progress."""
        opened = self.opened
        running = opened is not None and bool(opened.outline.running) and not self.replaying
        return running or self._running_in_view or self.waiting

    def say(self, text: str, tone: str = "text") -> None:
        self.notice, self._notice_until = (text, tone), time.monotonic() + _NOTICE_SECONDS

    def take_over(self) -> None:
        """The user has moved, so nothing else may."""
        self.following, self.pending_action, self.notice = False, None, ("", "")
        if self.errand is not None:
            self.errand.cancel()
            self.errand = None

    def summary(self, trace: str) -> tuple[Summary, bool]:
        """The best that is known without reading the run, and whether that is exact."""
        quick = self.log.summary(trace, exact=False)
        if self.replaying and self.opened is not None and trace == self.opened.run.trace:
            root = self.opened.run.root
            return replace(
                quick, status=root.status, end=root.end, usage=self.usages.get(root.id)
            ), True
        review = self.reviews.get(trace)
        if review is not None and review.edition == self._edition(trace, quick):
            return review.summary, True
        return quick, False

    def work(self, seconds: float = SLICE) -> bool:
        """Read on in the log and catch up with it. Returns whether more is waiting."""
        more = False
        try:
            more = self.log.read(2 * seconds)
        except InputError as error:
            self.say(str(error), "error")
        if self._generation != self.log.generation:
            self.close()
            self.listing.among, self.listing.marked = None, []
            self.listing.rearrange()
            self._start_over()
            self.say("The log was truncated or replaced, and is read anew", "warning")
            self._listed_at = 0.0
        if not more or not self.listing or time.monotonic() > self._listed_at + _LIST_SECONDS:
            self._listed_at = time.monotonic()
            self._catch_up()
        return self.settle(seconds) or more

    def settle(self, seconds: float = SLICE) -> bool:
        """Bring the open run in line with what is selected. Returns whether more is waiting."""
        if self.following and not self.replaying and self.listing.selected != self.listing.newest:
            self.listing.select(self.listing.newest)
        more = self._work_on_run(seconds)
        if self.pending_action is not None and (pending_action := self.pending_action)():
            self.pending_action = (
                None if self.pending_action is pending_action else self.pending_action
            )
            more = self._work_on_run(seconds)
        if self.notice[0] and time.monotonic() > self._notice_until:
            self.notice = ("", "")
        self.reviews.work()
        return more

    def ask_for_reviews(self) -> None:
        """Of the open run, and then of the others on screen."""
        if not self.log.complete:
            return
        lines = range(0) if self.replaying else self.visible
        others = [self.listing[line] for line in lines if line < len(self.listing)]
        traces = [self.opened.run.trace, *others] if self.opened else others
        editions = {t: self._edition(t) for t in traces if t in self.log}
        self._running_in_view = not self.replaying and any(
            edition.status == "running" for edition in editions.values()
        )
        self.reviews.want(editions)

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
        self.listing.update()
        if self._listed != self.log.version:
            self._listed, self.problems = self.log.version, self.log.problems()
            if self.first_bad_line is None and self.log.bad_line_count:
                self.first_bad_line = next((bad.number for bad in self.log.bad_lines(1)), None)

    def _edition(self, trace: str, quick: Summary | None = None) -> AnalysisKey:
        status = (quick or self.log.summary(trace, exact=False)).status
        review = self.reviews.get(trace) if status == "running" and not self.replaying else None
        silent = review is not None and timestamps.now() - review.last_event >= LONG_SILENCE
        return AnalysisKey(self.log.revision(trace), status, self.moment, silent)

    def _work_on_run(self, seconds: float) -> bool:
        if self.following and self.opened is not None:
            self.opened.selected = None  # so that a run that is left behind opens on its root
        self.opener.open(self.listing.selected, replaying=self.replaying)
        played, self._played_at = self._played_at, time.monotonic()
        if (opened := self.opened) is None:
            return False
        if (replay := self.replay) is not None:
            playing = replay.playing
            replay.play(min(_LONGEST_FRAME, self._played_at - played) * self._was_playing)
            if playing and replay.finished and self.following:
                self.listing.select_next_chosen()
        self._was_playing = replay is not None and replay.playing
        only = self.span_filter.passed(self.opener, opened) if self.span_filter else None
        opened.show(helpers=self.helpers, only=only)
        more = opened.work(seconds)
        if self.following:
            opened.track()
        return more
