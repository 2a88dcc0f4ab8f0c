"""A query at work in the background: on the whole log, or on one run."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tracetui.spans.log import Log
from tracetui.tui.state.jobs import Job, indexed, own_copy

if TYPE_CHECKING:
    from tracetui.spans.query import Query

MOST_HITS = 100_000


class Search:
    """`hits` grows while `job` runs. With `moment`, only what a replay has reached is searched."""

    def __init__(
        self, log: Log, text: str, query: "Query", traces: list[str], moment: int | None = None
    ) -> None:
        self.text, self.query = text, query
        self.hits: list[tuple[str, str]] = []
        """A run's id and a span's."""
        self.by_run: dict[str, frozenset[str]] = {}
        self.at: int | None = None
        """The hit that was visited last."""
        self.cut_short = False
        self.job = Job(self._steps(log, traces, moment))

    def step(self, by: int) -> tuple[str, str] | None:
        """The next hit, or the one before; None if that has not been found, or not yet."""
        done, count = self.job.done, len(self.hits)
        at = min(by, 0) if self.at is None else self.at + by
        if not count or not (done or 0 <= at < count):
            return None
        self.at = at % count
        return self.hits[self.at]

    def _steps(self, log: Log, traces: list[str], moment: int | None) -> Iterator[float]:
        from tracetui.spans.search import search_log, search_run

        yield from indexed(log)
        if len(traces) == 1:
            run = yield from own_copy(log, traces[0], moment)
            self._add(run.trace, [hit.span.id for hit in search_run(run, self.query)])
            return
        for share, trace, ids in search_log(log, self.query, traces):
            if ids and len(self.hits) >= MOST_HITS:
                self.cut_short = True
                return
            self._add(trace, ids)
            yield share

    def _add(self, trace: str, ids: list[str]) -> None:
        if ids:
            self.by_run[trace] = frozenset(ids)
            self.hits += [(trace, span_id) for span_id in ids]
