"""`error`: each error once, where it began."""

import re
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.error_origins import trace_errors
from tracetui.spans.display.labels import label
from tracetui.spans.display.text import fit
from tracetui.spans.findings.finding import Finding, Level, found

_HTTP_REFUSAL = re.compile(r"(?:HTTP )?4\d\d")


def find(context: RunContext) -> Iterator[Finding]:
    run = context.run
    retried = {span: chain[-1] for chain in context.attempts for span in chain[:-1]}
    fatal = {span.error for span in run.tops.values() if span.status == "error"}
    for origin, outermost in trace_errors(run):
        above = run.parent(outermost)
        level: Level
        if outermost in retried:
            mended = retried[outermost].status != "error"
            level, outcome = "note" if mended else "warning", ", and was tried again"
        elif above is None or (origin.error in fatal and above.error == origin.error):
            level, outcome = "error", "" if origin.id in run.tops else ", and the run with it"
        else:
            # Other tracers mark every such reply as an error, though programs often expect it.
            expected = not origin.traceback and _HTTP_REFUSAL.fullmatch(origin.error or "")
            level, outcome = "note" if expected else "warning", ", and the run went on"
            if above.status == "error":
                outcome = f", and later so did {label(above)}"
        error = " ".join((origin.error or "")[:1000].split()) or "no message was logged"
        message = f"{label(origin)} failed{outcome}: {fit(error, 200)}"
        yield found(origin, "error", level, message, outermost)
