"""The analysis of whole runs: findings, exact figures, cost and the critical path."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

from msgspec import Struct

from tracetui.spans.analysis.cost import cost_by_span, usage_by_span
from tracetui.spans.analysis.critical_path import critical_path
from tracetui.spans.findings import Finding, check, findings_of
from tracetui.spans.genai.pricing import run_cost
from tracetui.spans.model.errors import RunGone
from tracetui.spans.model.run import Run, Summary
from tracetui.spans.model.usage import Cost, Usage
from tracetui.tui.state.jobs import Job
from tracetui.tui.state.run_cache import RunCache

Checker = Callable[[Run], list[Finding]]
"""Gives the findings of a run, the worst first."""

_CACHED_RUNS = 256


class AnalysisKey(NamedTuple):
    """The state of a run that an analysis is valid for."""

    revision: int
    status: str
    moment: int | None
    """How many events the run's replay has reached."""
    silent: bool
    """Whether it runs but has long written nothing, which no new line would announce."""


class RunAnalysis(Struct, frozen=True):
    key: AnalysisKey
    summary: Summary
    last_event: int
    findings: dict[str, list[Finding]]
    """By span id. The worst span comes first, and its worst finding."""
    cost: Cost
    usages: dict[str, Usage]
    costs: dict[str, Cost]
    critical: frozenset[str]
    """Empty if the run waited for every span, as there is then nothing to point out."""
    is_rerun: bool
    took: float
    made: float

    @property
    def worst(self) -> Finding | None:
        return next((worst for worst, *_ in self.findings.values()), None)


class RunAnalyses:
    """Analyses the runs that are on screen, in a job, and caches the latest few."""

    def __init__(self, cache: RunCache, check: Checker) -> None:
        self._cache, self._check = cache, check
        self._cached: dict[str, RunAnalysis] = {}
        self.job: Job | None = None
        self.version = 0
        self._wanted: dict[str, AnalysisKey] = {}

    def get(self, trace: str, moment: int | None = None) -> RunAnalysis | None:
        """It may lag behind a live run, but never knows more than a replay does at `moment`."""
        analysis = self._cached.get(trace)
        if analysis is None or (made_at := analysis.key.moment) == moment:
            return analysis
        return analysis if made_at is not None and moment is not None and made_at < moment else None

    def want(self, keys: dict[str, AnalysisKey]) -> None:
        """Ask for these, the most urgent first, in place of those asked for before."""
        if self._failed and keys != self._wanted:
            self.job = None
        self._wanted = keys

    @property
    def busy(self) -> bool:
        return not self._failed and any(self._is_stale(*each) for each in self._wanted.items())

    @property
    def _failed(self) -> bool:
        return self.job is not None and self.job.failure is not None

    def work(self) -> None:
        if (self.job is None or self.job.done) and not self._failed and self._next() is not None:
            self.job = Job(self._steps())

    def _is_stale(self, trace: str, key: AnalysisKey) -> bool:
        return (analysis := self._cached.get(trace)) is None or analysis.key != key

    def _next(self) -> tuple[str, AnalysisKey] | None:
        for trace, key in self._wanted.items():
            old = self._cached.get(trace)
            # A run that keeps growing gets a fifth of the time.
            if old is None or (old.key != key and time.perf_counter() > old.made + 4 * old.took):
                return trace, key
        return None

    def _steps(self) -> Iterator[float]:
        while (wanted := self._next()) is not None:
            trace, key = wanted
            began = time.thread_time()
            steps = self._cache.for_job(trace, key.moment)
            try:
                while trace in self._wanted:
                    yield next(steps)
            except StopIteration as read:
                self._store(trace, (yield from analyse(read.value, key, began, self._check)))
            except RunGone:
                self._wanted = {t: e for t, e in self._wanted.items() if t != trace}

    def _store(self, trace: str, analysis: RunAnalysis) -> None:
        """Drops the oldest analyses that are not on screen, to bound the memory."""
        self._cached.pop(trace, None)
        self._cached[trace] = analysis
        spans = sum([each.summary.spans for each in self._cached.values()])
        for old in [old for old in self._cached if old not in self._wanted]:
            if len(self._cached) > _CACHED_RUNS or spans > _CACHED_RUNS * 100:
                spans -= self._cached.pop(old).summary.spans
        self.version += 1


def analyse(
    run: Run, key: AnalysisKey, began: float, check: Checker = check
) -> Generator[float, None, RunAnalysis]:
    """`began` is the thread's CPU time before it read the run."""
    summary, usages = run.summary, usage_by_span(run)
    yield 1.0
    findings: dict[str, list[Finding]] = {}
    for finding in findings_of(run, check):
        findings.setdefault(finding.span, []).append(finding)
    yield 1.0
    critical = frozenset([span.id for span in critical_path(run)])
    took = time.thread_time() - began
    yield 1.0
    cost, costs = run_cost(run), cost_by_span(run)
    if summary.status == "running" and not cost.priced:
        cost = Cost()  # its usage is yet to come
    if len(critical) == len(run.by_id):
        critical = frozenset()
    figures = summary, run.last_event, findings, cost, usages, costs, critical
    return RunAnalysis(key, *figures, run.root.recording is not None, took, time.perf_counter())
