"""Going to a span, a hit or a problem.

Each may have to wait for a run to be read, checked or searched, so each is a generator that yields
while it waits. `Session.perform` runs one.
"""

import contextlib
from collections.abc import Iterator

from tracetui.spans.model.errors import RunGone
from tracetui.spans.search.query import Query
from tracetui.tui.state.jobs import Job
from tracetui.tui.state.search import Search
from tracetui.tui.state.session import Session


def to_span(session: Session, trace: str, span_id: str) -> Iterator[None]:
    run_list = session.run_list
    if trace != run_list.selected:
        if trace not in run_list.runs:
            session.notify("That run is not in the list; esc there clears its filter", "warning")
            return
        run_list.select(trace)
    while run_list.selected == trace:
        opened = session.opened
        if opened is not None and opened.run.trace == trace and opened.can_reveal(span_id):
            if not opened.reveal(span_id):
                session.span_filter = None
            return
        yield


def to_first_hit(session: Session, text: str, query: Query, *, whole_log: bool) -> Iterator[None]:
    while not session.log.complete:
        yield
    traces = session.run_list.onwards()[: None if whole_log and not session.replaying else 1]
    session.search = Search(session.cache, text, query, traces, session.moment)
    yield from to_hit(session, 1)


def to_hit(session: Session, step: int) -> Iterator[None]:
    while (search := session.search) is not None:
        done = search.job.done
        if (hit := search.step(step)) is not None:
            yield from to_span(session, *hit)
        if hit is not None or done:
            return
        yield


def to_problem(session: Session, step: int) -> Iterator[None]:
    """Through the run's findings, the worst first. If it has none, on to a run that has."""
    opened, analysis = session.opened, session.analysis
    while opened is None or analysis is None or opened.run.trace != session.run_list.selected:
        if session.run_list.selected is None:
            return
        yield
        opened, analysis = session.opened, session.analysis
    if not (ids := list(analysis.findings)):
        yield from _to_run_with_problem(session, step)
        return
    at = (ids.index(opened.problem) + step if opened.problem in ids else min(step, 0)) % len(ids)
    opened.problem = ids[at]
    session.notify(f"Problem {at + 1:,} of {len(ids):,} in this run")
    yield from to_span(session, opened.run.trace, ids[at])


def _to_run_with_problem(session: Session, step: int) -> Iterator[None]:
    found: list[str] = []
    others = [] if session.replaying else session.run_list.onwards(step)[1:]
    session.pending_job = job = Job(_check_runs(session, others, found))
    while not job.done:
        yield
    if found:
        session.run_list.select(found[0])
        yield from to_problem(session, step)
    else:
        session.notify("No problems found", "ok")


def _check_runs(session: Session, traces: list[str], found: list[str]) -> Iterator[float]:
    """Adds to `found` the first run that has an error or a warning."""
    for number, trace in enumerate(traces):
        yield number / len(traces)
        with contextlib.suppress(RunGone):
            run = yield from session.cache.for_job(trace)
            if any(finding.serious for finding in session.check(run)):
                found.append(trace)
                return
