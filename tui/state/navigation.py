"""Going somewhere that may first have to be read, checked or found: a span, a hit, a problem."""

import contextlib
from collections.abc import Iterator

from tracetui.spans.findings import check
from tracetui.tui.state.run_cache import RunCache
from tracetui.tui.state.search import Search, SpanFilter
from tracetui.tui.state.session import Session
from tracetui.tui.state.workers import Gone, Job


def go_to_span(session: Session, trace: str, span_id: str | None) -> None:
    session.take_over()
    listing = session.listing
    if trace != listing.selected:
        if trace not in listing.runs:
            session.say("That run is not in the list; esc in the list clears its filter", "warning")
            return
        listing.select(trace)

    def arrived() -> bool:
        opened = session.opened
        if opened is None or opened.run.trace != trace:
            return listing.selected != trace
        span = opened.run.by_id.get(span_id or "")
        if span is None or not (opened.outline or opened.settled):
            return opened.settled
        if opened.only is not None and span.id not in opened.outline.rows:
            session.span_filter = None
        opened.reveal(span)
        return True

    session.pending_action = arrived


def start_search(session: Session, text: str, *, whole_log: bool) -> None:
    """Raises `InputError` for a mistyped query. An empty one ends the search."""
    from tracetui.spans.search.query import parse

    query = parse(text)
    session.end_search()
    if not text.strip():
        return
    session.take_over()

    def begun() -> bool:
        if not session.log.complete:
            return False
        traces = session.listing.onwards()[: None if whole_log and not session.replaying else 1]
        session.search = Search(session.opener, text, query, traces, session.moment)
        go_to_hit(session, 1)
        return True

    session.pending_action = begun


def go_to_hit(session: Session, step: int) -> None:
    if (search := session.search) is None:
        session.say("Nothing is being searched for; / searches")
        return
    session.take_over()

    def found() -> bool:
        done = search.job.done
        if (hit := search.step(step)) is not None:
            go_to_span(session, *hit)
        return hit is not None or done

    session.pending_action = found


def go_to_problem(session: Session, step: int) -> None:
    """Through the run's findings, the worst first. If it has none, on to a run that has."""
    session.take_over()

    def checked() -> bool:
        opened, review = session.opened, session.review
        if opened is None or review is None:
            return session.listing.selected is None
        ids = list(dict.fromkeys(finding.span for finding in review.findings))
        if not ids:
            _go_to_troubled_run(session, step)
            return True
        last = ids.index(opened.problem) if opened.problem in ids else None
        at = (min(step, 0) if last is None else last + step) % len(ids)
        opened.problem = ids[at]
        go_to_span(session, opened.run.trace, ids[at])
        session.say(f"Problem {at + 1:,} of {len(ids):,} in this run")
        return True

    session.pending_action = checked


def _go_to_troubled_run(session: Session, step: int) -> None:
    troubled: list[str] = []
    others = [] if session.replaying else session.listing.onwards(step)[1:]
    session.errand = job = Job(_look_for_trouble(session.opener, others, troubled))

    def found() -> bool:
        if not job.done:
            return False
        if troubled:
            session.listing.select(troubled[0])
            go_to_problem(session, step)
        else:
            session.say("No problems found", "ok")
        return True

    session.pending_action = found


def _look_for_trouble(opener: RunCache, traces: list[str], troubled: list[str]) -> Iterator[float]:
    for number, trace in enumerate(traces):
        yield number / len(traces)
        with contextlib.suppress(Gone):
            if any(finding.serious for finding in check((yield from opener.for_job(trace)))):
                troubled.append(trace)
                return


def set_filter(session: Session, text: str, *, runs: bool) -> None:
    """Raises `InputError` for a mistyped query. An empty one clears the filter."""
    from tracetui.spans.search.query import parse

    query = parse(text) if (text := text.strip()) else None
    if runs:
        session.listing.filter(text, query)
    else:
        session.span_filter = None if query is None else SpanFilter(text, query)
