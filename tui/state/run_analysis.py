"""What takes a whole run to know: findings, exact figures, cost and the critical path."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from tracetui.spans.analysis.cost import Cost, cost_by_span, usage_by_span
from tracetui.spans.findings import Finding, Level, check
from tracetui.spans.model.run import Run, Summary
from tracetui.spans.model.usage import Usage
from tracetui.tui.state.run_cache import RunCache
from tracetui.tui.state.workers import Gone, Job

_KEPT = 256


class AnalysisKey(NamedTuple):
    """What a review holds for."""

    revision: int
    status: str
    moment: int | None
    """That of the run's replay."""
    silent: bool
    """Whether it runs but has long written nothing, which no new line would announce."""


class RunAnalysis(Struct, frozen=True):
    edition: AnalysisKey
    summary: Summary
    last_event: int
    findings: list[Finding]
    """The worst first."""
    cost: Cost
    usages: dict[str, Usage]
    costs: dict[str, Cost]
    critical: frozenset[str]
    """Empty if the run waited for every span, as there is then nothing to point out."""
    took: float
    made: float

    @property
    def level(self) -> Level | None:
        return self.findings[0].level if self.findings else None


class RunAnalyses:
    """Reviews the runs that are on screen, in the background, and keeps the latest few."""

    def __init__(self, opener: RunCache) -> None:
        self._opener = opener
        self._kept: dict[str, RunAnalysis] = {}
        self.job: Job | None = None
        self.version = 0
        self._wanted: dict[str, AnalysisKey] = {}

    def get(self, trace: str, moment: int | None = None) -> RunAnalysis | None:
        """It may lag behind a live run, but never knows more than a replay does at `moment`."""
        review = self._kept.get(trace)
        if review is None or (made_at := review.edition.moment) == moment:
            return review
        return review if made_at is not None and moment is not None and made_at < moment else None

    def want(self, editions: dict[str, AnalysisKey]) -> None:
        """Ask for these, the most urgent first, in place of those asked for before."""
        if self._failed and editions != self._wanted:
            self.job = None
        self._wanted = editions

    @property
    def busy(self) -> bool:
        return not self._failed and any(self._is_stale(*each) for each in self._wanted.items())

    @property
    def _failed(self) -> bool:
        return self.job is not None and self.job.failure is not None

    def work(self) -> None:
        if (self.job is None or self.job.done) and not self._failed and self._next() is not None:
            self.job = Job(self._steps())

    def _is_stale(self, trace: str, edition: AnalysisKey) -> bool:
        return (review := self._kept.get(trace)) is None or review.edition != edition

    def _next(self) -> tuple[str, AnalysisKey] | None:
        for trace, edition in self._wanted.items():
            old = self._kept.get(trace)
            # A run that keeps growing gets a fifth of the time.
            if old is None or (
                old.edition != edition and time.monotonic() > old.made + 4 * old.took
            ):
                return trace, edition
        return None

    def _steps(self) -> Iterator[float]:
        while (wanted := self._next()) is not None:
            trace, edition = wanted
            began = time.thread_time()
            steps = self._opener.for_job(trace, edition.moment)
            try:
                while trace in self._wanted:
                    yield next(steps)
            except StopIteration as read:
                yield from self._review(read.value, edition, began)
            except Gone:
                self._wanted = {t: e for t, e in self._wanted.items() if t != trace}

    def _review(self, run: Run, edition: AnalysisKey, began: float) -> Iterator[float]:
        from tracetui.spans.analysis.critical_path import critical_path

        summary, usages = run.summary, usage_by_span(run)
        yield 1.0
        try:
            findings = check(run)
        except Exception as error:  # a fault in one rule must not cost the run its figures
            said = f"The run could not be checked: {error!r}"
            findings = [Finding(run.trace, run.root.id, "unchecked", "warning", said)]
        yield 1.0
        critical = frozenset([span.id for span in critical_path(run)])
        took = time.thread_time() - began
        yield 1.0
        costs = cost_by_span(run)
        cost = sum([costs[top] for top in run.tops if top in costs], Cost())
        if summary.status == "running" and not cost.priced:
            cost = Cost()  # its usage is yet to come
        self._kept.pop(run.trace, None)
        self._kept[run.trace] = RunAnalysis(
            edition,
            summary,
            run.last_event,
            findings,
            cost,
            usages,
            costs,
            critical if len(critical) < len(run.by_id) else frozenset(),
            took,
            time.monotonic(),
        )
        spans = sum([review.summary.spans for review in self._kept.values()])
        for trace in [trace for trace in self._kept if trace not in self._wanted]:
            if len(self._kept) > _KEPT or spans > _KEPT * 100:
                spans -= self._kept.pop(trace).summary.spans
        self.version += 1
