"""The run list: which runs it holds, in what order, and which one is selected."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, get_args

from tracetui.spans.analysis.cost import run_cost
from tracetui.spans.log import Log
from tracetui.spans.model import timestamps
from tracetui.tui.state.workers import Job

if TYPE_CHECKING:
    from tracetui.spans.search.query import Query

Sort = Literal["time", "duration", "tokens", "cost"]
SORTS: tuple[Sort, ...] = get_args(Sort)

_Facts = tuple[int, float, str | None]
"""Of a run that is listed: the revision that they hold for, its sort key, its thread."""


class Listing:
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
        self._upwards: Sequence[str] = ()  # the last line first, as the log has them
        self.newest: str | None = None
        self._place = 0
        self._to_top = False
        self.total = 0
        self._arranged = -1
        self._facts: dict[str, _Facts] = {}
        self._left_out: dict[str, int] = {}
        self._result: tuple[list[str], str | None, dict[str, str]] | None = None

    def __len__(self) -> int:
        return len(self._upwards)

    def __getitem__(self, line: int) -> str:
        return self._upwards[len(self._upwards) - 1 - line]

    @property
    def line(self) -> int:
        """That of the selected run."""
        return max(0, len(self._upwards) - 1 - self._place)

    @property
    def runs(self) -> Sequence[str]:
        """From the last line to the first."""
        return self._upwards

    def onwards(self, step: int = 1) -> list[str]:
        """Every run, from the selected one down the list, or up it, and round."""
        runs, place = list(self._upwards), self._place
        return (
            runs[place:] + runs[:place]
            if step < 0
            else (runs[place + 1 :] + runs[: place + 1])[::-1]
        )

    def select(self, trace: str | None, line: int | None = None) -> None:
        """`line` saves looking for it."""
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

    def filter(self, text: str, query: "Query | None") -> None:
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
        if outdated and (self.job is None or self.job.rested):
            self._arranged = self._log.version
            self.job = Job(self._arrange(traces, self._facts, self._left_out))

    @property
    def stale(self) -> bool:
        """Whether the lines are yet to catch up with the log, the filter or the order."""
        shown = self._result is not None and self._result[0] is self._upwards
        return not self._is_plain and (self._arranged != self._log.version or not shown)

    @property
    def _is_plain(self) -> bool:
        return self.sort == "time" and not self.grouped and self._query is None

    def _show(self, upwards: Sequence[str], newest: str | None, threads: dict[str, str]) -> None:
        if upwards is self._upwards:
            return
        grown = len(upwards) - len(self._upwards)
        self._upwards, self.newest, self.threads = upwards, newest, threads
        place = self._find(self.selected, self._place, self._place + grown)
        if place is None or self._to_top:
            self._to_top = False
            self.select(self[0] if upwards else None)
        else:
            self._place = place
        self.version += 1

    def _find(self, trace: str | None, *likely: int) -> int | None:
        for place in likely:
            if 0 <= place < len(self._upwards) and self._upwards[place] == trace:
                return place
        with contextlib.suppress(ValueError):
            return None if trace is None else self._upwards.index(trace)
        return None

    def _arrange(
        self, traces: Sequence[str], facts: dict[str, _Facts], left_out: dict[str, int]
    ) -> Iterator[float]:
        from tracetui.spans.search import candidates, run_matches, sift

        log, query, sort, first_time = self._log, self._query, self.sort, not (facts or left_out)
        if query is not None and first_time and (sifted := sift(log, query)) is not None:
            revisions = {trace: log.revision(trace) for trace in traces}
            while not sifted.complete:
                sifted.step()
                yield 0.0
            for trace in candidates(log, sifted, list(traces)):
                del revisions[trace]
            left_out |= revisions
        shown_at = time.monotonic()
        for number, trace in enumerate(reversed(traces)):
            with contextlib.suppress(KeyError):  # it has turned out to be part of another run
                revision = log.revision(trace)
                if revision != (facts[trace][0] if trace in facts else left_out.get(trace)):
                    if query is None or run_matches(log, query, trace):
                        facts[trace] = revision, *_key_and_thread(log, trace, sort)
                    else:
                        left_out[trace] = revision
                        facts.pop(trace, None)
            yield number / len(traces)
            if first_time and sort == "time" and time.monotonic() > shown_at + 0.5:
                self._publish(traces, facts)
                shown_at = time.monotonic()
        self._publish(traces, facts)

    def _publish(self, traces: Sequence[str], facts: dict[str, _Facts]) -> None:
        by_time = [trace for trace in traces if trace in facts]
        upwards = sorted(by_time, key=lambda trace: facts[trace][1])
        threads = {t: name for t in by_time if (name := facts[t][2])} if self.grouped else {}
        if threads:
            # A thread stands where its topmost run would, and reads downwards in time.
            top = {threads.get(trace, (trace,)): place for place, trace in enumerate(upwards)}
            upwards = sorted(by_time, key=lambda trace: -top[threads.get(trace, (trace,))])[::-1]
        if facts is self._facts:
            self._result = upwards, by_time[-1] if by_time else None, threads


def _key_and_thread(log: Log, trace: str, sort: Sort) -> tuple[float, str | None]:
    """What is unknown sorts last, but a run that has not ended is among the longest so far."""
    summary = log.summary(trace)
    key: float = summary.start
    if sort == "duration":
        key = -1 if summary.duration is None else summary.duration
        if summary.status == "running":
            key = timestamps.now() - summary.start
    elif sort == "tokens":
        key = summary.usage.total if summary.usage else -1
    elif sort == "cost":
        cost = run_cost(log.run(trace)) if summary.usage else None
        key = cost.dollars if cost and cost.priced else -1
    return key, summary.thread
