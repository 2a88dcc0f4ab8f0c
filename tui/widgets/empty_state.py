"""What stands in place of the span tree when there is none, and why."""

import os
from textwrap import wrap

from tracetui.spans.display.text import printable
from tracetui.tui.base.styled_line import Line
from tracetui.tui.state.session import Session


def welcome(session: Session, width: int) -> list[Line]:
    log, opened = session.log, session.opened
    if opened is not None and opened.only is not None and opened.settled:
        return [[("No span matches; esc clears the filter.", "muted")]]
    if session.listing.selected is not None or not log.complete:
        share = opened.source.progress if opened else log.progress
        return [[(f"Reading… {share:.0%}", "muted")]]
    if len(log):
        return []
    sources = log.index.sources
    lines: list[Line] = []
    for problem in log.problems()[:3]:
        if not all(source.missing for source in sources):
            lines += [[(text, "error")] for text in wrap(printable(problem.text), width)]
    if lines:
        return lines
    if any(source.is_pipe for source in sources):
        return [[("No runs have come through the pipe yet.", "muted")]]
    path = log.paths[0]
    waiting = f"{path} does not exist yet." if sources[0].missing else f"No runs in {path} yet."
    if os.path.isdir(path):
        path = os.path.join(path, "run.jsonl")
    return [
        *([(text, "bold")] for text in wrap(printable(waiting), width)),
        (),
        [("Trace a program, from another terminal:", "muted")],
        [(f"  tracetui run -o {path} -- python app.py", "accent")],
        (),
        [("or in its code:", "muted")],
        [("  from tracetui.tracers import Tracer", "accent")],
        [(f'  graph.invoke(question, {{"callbacks": [Tracer("{path}")]}})', "accent")],
        (),
        [("To look around first: ", "muted"), ("tracetui demo", "accent")],
    ]
