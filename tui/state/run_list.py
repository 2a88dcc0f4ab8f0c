"""The run list: which runs it holds, in what order, and which one is selected."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from tracetui.spans.log import Log
from tracetui.spans.model import timestamps
from tracetui.spans.model.errors import RunGone
from tracetui.spans.search import candidates, run_matches, sift
from tracetui.spans.search.query import Query
from tracetui.tui.state.jobs import Job

Sort = Literal["time", "duration", "tokens", "cost"]
SORTS: tuple[Sort, ...] = get_args(Sort)

_Listed = tuple[int, float, str | None]
"""A listed run's revision, sort key and thread."""


class RunList:
    """The newest run is on top, or the largest. Any order but that by time is made by a job."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.sort: Sort = "time"
        self.grouped = False
        self.filter_text = ""
        self.among: list[str] | None = None
        """The runs that the command line chose, oldest first."""
        self.threads: dict[str, str] = {}
        """When grouped, the thread of each run that has one."""
        self.selected: str | None = None
        self.marked: list[str] = []
        self.job: Job | None = None
        self.version = 0
        self._query: Query | None = None
        self._bottom_up: Sequence[str] = ()  # the last line first, as the log has them
        self.newest: str | None = None
        self._place = 0
        self._to_top = False
        self.total = 0
        self._arranged = -1
        self._facts: dict[str, _Listed] = {}
        self._left_out: dict[str, int] = {}
        self._result: tuple[list[str], str | None, dict[str, str]] | None = None

    def __len__(self) -> int:
        return len(self._bottom_up)

    def __getitem__(self, line: int) -> str:
        return self._bottom_up[len(self._bottom_up) - 1 - line]

    @property
    def line(self) -> int:
        """The selected run's line."""
        return max(0, len(self._bottom_up) - 1 - self._place)

    @property
    def runs(self) -> Sequence[str]:
        """From the last line to the first."""
        return self._bottom_up

    def onwards(self, step: int = 1) -> list[str]:
        """Every run, starting at the selected one and wrapping round. `step` -1 goes upwards."""
        runs, place = list(self._bottom_up), self._place
        if step < 0:
            return runs[place:] + runs[:place]
        return (runs[place + 1 :] + runs[: place + 1])[::-1]

    def select(self, trace: str | None, line: int | None = None) -> None:
        """`line`, if known, saves a search for the run."""
        self.selected = trace
        self._place = self._find(trace, len(self) - 1 - (line or 0)) or 0

    def select_next_chosen(self) -> None:
        """Go on to the next of the runs that the command line chose, if there is one."""
        among = self.among or []
        if self.selected in among[:-1]:
            self.select(among[among.index(self.selected) + 1])

    def mark(self) -> None:
        if self.selected in self.marked:
            self.marked.remove(self.selected)
        elif self.selected is not None:
            self.marked.append(self.selected)

    def filter(self, text: str, query: Query | None) -> None:
        self.filter_text, self._query = text, query
        self.rearrange()

    def rearrange(self, *, to_top: bool = False) -> None:
        """Call after changing `sort` or `grouped`. `to_top` selects the first run of the result."""
        self._to_top = to_top
        if self.job is not None:
            self.job.cancel()
        self.job, self._arranged, self._facts, self._left_out = None, -1, {}, {}
        self._result = None

    def update(self) -> None:
        """Catch up with the log, and with the job."""
        traces = self._log.traces()
        self.total = len(traces)
        traces = traces if self.among is None else self.among
        if self._is_plain:
            self._show(traces, traces[-1] if traces else None, {})
            return
        if self._result is not None:
            self._show(*self._result)
        outdated = self._arranged != self._log.version and self._log.complete
        if outdated and (self.job is None or self.job.may_repeat):
            self._arranged = self._log.version
            self.job = Job(self._arrange(traces, self._facts, self._left_out))

    @property
    def stale(self) -> bool:
        """Whether the lines are yet to catch up with the log, the filter or the order."""
        shown = self._result is not None and self._result[0] is self._bottom_up
        return not self._is_plain and (self._arranged != self._log.version or not shown)

    @property
    def _is_plain(self) -> bool:
        return self.sort == "time" and not self.grouped and self._query is None

    def _show(self, bottom_up: Sequence[str], newest: str | None, threads: dict[str, str]) -> None:
        if bottom_up is self._bottom_up:
            return
        grown = len(bottom_up) - len(self._bottom_up)
        self._bottom_up, self.newest, self.threads = bottom_up, newest, threads
        place = self._find(self.selected, self._place, self._place + grown)
        if place is None or self._to_top:
            self._to_top = False
            self.select(self[0] if bottom_up else None)
        else:
            self._place = place
        self.version += 1

    def _find(self, trace: str | None, *likely: int) -> int | None:
        for place in likely:
            if 0 <= place < len(self._bottom_up) and self._bottom_up[place] == trace:
                return place
        with contextlib.suppress(ValueError):
            return None if trace is None else self._bottom_up.index(trace)
        return None

    def _arrange(
        self, traces: Sequence[str], facts: dict[str, _Listed], left_out: dict[str, int]
    ) -> Iterator[float]:
        first_time = not (facts or left_out)
        if first_time and self._query is not None:
            yield from self._prefilter(self._query, traces, left_out)
        shown_at = time.perf_counter()
        for number, trace in enumerate(reversed(traces)):
            with contextlib.suppress(RunGone):  # it has turned out to be part of another run
                self._examine(trace, facts, left_out)
            yield number / len(traces)
            if first_time and self.sort == "time" and time.perf_counter() > shown_at + 0.5:
                self._publish(traces, facts)
                shown_at = time.perf_counter()
        self._publish(traces, facts)

    def _prefilter(
        self, query: Query, traces: Sequence[str], left_out: dict[str, int]
    ) -> Iterator[float]:
        """Leave out the runs whose bytes cannot hold the query's text."""
        if (sifted := sift(self._log, query)) is not None:
            revisions = {trace: self._log.revision(trace) for trace in traces}
            while not sifted.complete:
                sifted.step()
                yield 0.0
            for trace in candidates(self._log, sifted, list(traces)):
                del revisions[trace]
            left_out |= revisions

    def _examine(self, trace: str, facts: dict[str, _Listed], left_out: dict[str, int]) -> None:
        """Put the run in `facts` or `left_out`, unless it is there and has not changed."""
        log, query, revision = self._log, self._query, self._log.revision(trace)
        if revision == (facts[trace][0] if trace in facts else left_out.get(trace)):
            return
        if query is None or run_matches(log, query, trace):
            facts[trace] = revision, *_key_and_thread(log, trace, self.sort)
        else:
            left_out[trace] = revision
            facts.pop(trace, None)

    def _publish(self, traces: Sequence[str], facts: dict[str, _Listed]) -> None:
        by_time = [trace for trace in traces if trace in facts]
        bottom_up = sorted(by_time, key=lambda trace: facts[trace][1])
        threads = {t: name for t in by_time if (name := facts[t][2])} if self.grouped else {}
        if threads:
            # A thread stands where its topmost run would, and reads downwards in time.
            top = {threads.get(trace, (trace,)): place for place, trace in enumerate(bottom_up)}
            bottom_up = sorted(by_time, key=lambda trace: -top[threads.get(trace, (trace,))])[::-1]
        if facts is self._facts:
            self._result = bottom_up, by_time[-1] if by_time else None, threads


def _key_and_thread(log: Log, trace: str, sort: Sort) -> tuple[float, str | None]:
    """What is unknown sorts last, but a run that has not ended is among the longest so far."""
    summary = log.summary(trace)
    key: float | None = summary.start
    if sort == "duration":
        key = timestamps.now() - summary.start if summary.status == "running" else summary.duration
    elif sort == "tokens":
        key = summary.usage.total if summary.usage else None
    elif sort == "cost":
        has_calls = summary.usage or summary.model_calls
        key = cost.dollars if has_calls and (cost := log.cost(trace)).priced else None
    return -1 if key is None else key, summary.thread
