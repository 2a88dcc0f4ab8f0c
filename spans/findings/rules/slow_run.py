"""`slow-run`: a run took far longer than the nearby runs of the same name."""

from collections.abc import Iterator
from itertools import chain, islice

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.intervals import covered, own_intervals
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.run import Run

TIMES = 5
LEAST_RUNS = 4
LEAST_DELAY = 1_000_000
"""Microseconds."""
_REACH = 25
"""How many runs to look at on each side."""
_MOST_AS_SLOW = 1


def find(context: RunContext) -> Iterator[Finding]:
    run = context.run
    took = context.duration(run.root)
    others = sorted(_durations_of_its_like(run, took))
    usual = others[len(others) // 2] if len(others) >= LEAST_RUNS else took
    if took < max(TIMES * usual, usual + LEAST_DELAY):
        return
    own_times = {span: covered(own_intervals(run, span)) for span in run.spans}
    slowest = max(own_times, key=own_times.__getitem__)
    message = (
        f"The run took {units.duration(took)}, where {len(others):,} others of {run.root.name} "
        f"took about {units.duration(usual)}; {label(slowest)} itself took "
        f"{units.duration(own_times[slowest])} of that."
    )
    yield found(slowest, "note", message, run.root)


def _durations_of_its_like(run: Run, took: int) -> list[int]:
    """Empty as soon as a few are nearly as slow, which settles the usual run at once."""
    if run.log is None or took < LEAST_DELAY:
        return []
    name, durations, as_slow = run.root.name, [], 0
    sides = [islice(run.log.neighbours(run.trace, step), _REACH) for step in (-1, 1)]
    for other in chain(*sides):
        if other.name == name and other.status == "ok" and other.duration is not None:
            durations.append(other.duration)
            as_slow += TIMES * other.duration > took
            if as_slow > _MOST_AS_SLOW + len(durations) // 5:
                return []
    return durations
