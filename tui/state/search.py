"""Searches and span filters, which run as jobs on the whole log or on one run."""

from collections.abc import Iterator

from msgspec.structs import replace

from tracetui.spans.search import search_log, search_run
from tracetui.spans.search.query import Query
from tracetui.tui.state.jobs import Job, wait_for_index
from tracetui.tui.state.open_run import OpenRun
from tracetui.tui.state.run_cache import RunCache

MOST_HITS = 100_000
_NOTHING: frozenset[str] = frozenset()


class Search:
    """`hits` grows while `job` runs. With `moment`, only what a replay has reached is searched."""

    def __init__(
        self,
        cache: RunCache,
        text: str,
        query: Query,
        traces: list[str],
        moment: int | None = None,
    ) -> None:
        self.text, self.query = text, query
        self.hits: list[tuple[str, str]] = []
        """A run's id and a span's."""
        self.by_run: dict[str, frozenset[str]] = {}
        self.at: int | None = None
        """The hit that was visited last."""
        self.cut_short = False
        self._scope = cache, traces, moment
        self.job = Job(self._steps(cache, traces, moment))

    def with_every_toggled(self) -> "Search":
        """The same search, for every span that holds the word, or back to its first appearances."""
        self.job.cancel()
        cache, traces, moment = self._scope
        query = replace(self.query, every=not self.query.every)
        return Search(cache, self.text, query, traces, moment)

    def step(self, by: int) -> tuple[str, str] | None:
        """The next hit, or the one before; None if that has not been found, or not yet."""
        done, count = self.job.done, len(self.hits)
        at = min(by, 0) if self.at is None else self.at + by
        if not count or not (done or 0 <= at < count):
            return None
        self.at = at % count
        return self.hits[self.at]

    def _steps(self, cache: RunCache, traces: list[str], moment: int | None) -> Iterator[float]:
        yield from wait_for_index(cache.log)
        # The open run first and by itself: its hits should not wait for a pass over the whole log.
        for trace in traces[:1]:
            run = yield from cache.for_job(trace, moment)
            self._add(trace, [hit.span.id for hit in search_run(run, self.query)])
        rest = search_log(cache.log, self.query, traces[1:]) if len(traces) > 1 else ()
        for share, trace, ids in rest:
            if ids and len(self.hits) >= MOST_HITS:
                self.cut_short = True
                return
            self._add(trace, ids)
            yield share

    def _add(self, trace: str, ids: list[str]) -> None:
        if ids:
            self.by_run[trace] = frozenset(ids)
            self.hits += [(trace, span_id) for span_id in ids]


class SpanFilter:
    """Searches whichever run is open, and again when that has changed."""

    def __init__(self, text: str, query: Query) -> None:
        self.text, self._query = text, query
        self.job: Job | None = None
        self._search: Search | None = None
        self._searched: tuple[OpenRun | None, int] = (None, -1)

    def passed(self, cache: RunCache, opened: OpenRun) -> frozenset[str] | None:
        """The ids of the matching spans; until they are known, those that show now."""
        trace, only, search = opened.run.trace, opened.only, self._search
        if search is not None and self._searched[0] is opened:
            if not search.job.done:
                return only
            only = search.by_run.get(trace, _NOTHING)
            if self._searched[1] == opened.run.version or not search.job.may_repeat:
                return only
        elif search is not None:
            search.job.cancel()
        self._search = Search(cache, self.text, self._query, [trace], cache.moment)
        self._searched, self.job = (opened, opened.run.version), self._search.job
        return only

    def is_behind(self, opened: OpenRun) -> bool:
        return self._searched != (opened, opened.run.version)
