"""What the span tree shows while it has no rows."""

import os

from tracetui.spans.log import Log
from tracetui.tui.base.styled_line import Line
from tracetui.tui.base.wrapping import wrapped
from tracetui.tui.state.session import Session


def empty_state(session: Session, width: int) -> list[Line]:
    log, opened = session.log, session.opened
    if opened is not None and opened.only is not None and opened.settled:
        return [[("No span matches; esc clears the filter.", "muted")]]
    if session.run_list.selected is not None or not log.complete:
        share = opened.source.progress if opened else log.progress
        return [[(f"Reading… {share:.0%}", "muted")]]
    return [] if len(log) else _no_runs(log, width)


def _no_runs(log: Log, width: int) -> list[Line]:
    sources = log.index.sources
    if not all(source.missing for source in sources) and (problems := log.problems()[:3]):
        return [line for problem in problems for line in wrapped([(problem.text, "error")], width)]
    if any(source.is_pipe for source in sources):
        return [[("No runs have come through the pipe yet.", "muted")]]
    path = log.paths[0]
    waiting = f"{path} does not exist yet." if sources[0].missing else f"No runs in {path} yet."
    if os.path.isdir(path):
        path = os.path.join(path, "run.jsonl")
    return [
        *wrapped([(waiting, "bold")], width),
        (),
        [("Trace a program, from another terminal:", "muted")],
        [(f"  tracetui run -o {path} -- python app.py", "accent")],
        (),
        [("or in its code:", "muted")],
        [("  from tracetui import Tracer", "accent")],
        [(f'  graph.invoke(question, {{"callbacks": [Tracer("{path}")]}})', "accent")],
        (),
        [("To look around first: ", "muted"), ("tracetui demo", "accent")],
    ]
