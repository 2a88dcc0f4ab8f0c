"""`logged-error`: the program logged an exception that no span failed with."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.labels import label
from tracetui.spans.display.text import fit
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.span import Span

_EXCEPTION = re.compile(r"^(?!Traceback \()(?:\w+\.)*(\S.*)", re.M)
"""A line that names an exception, less its module."""
_LAST_FRAME = '\n  File "'


def find(context: RunContext) -> Iterator[Finding]:
    run = context.run
    raised = {_exception(span.error) for span in run.spans if span.error}
    logged: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for span in run.spans:
        for record in span.logs or ():
            if record.traceback and (error := _exception(record.traceback)) not in raised:
                logged[label(span), error].append(span)
    for (name, error), spans in logged.items():
        times = f" {len(spans):,} times" if spans[1:] else ""
        message = f"{name} logged an exception{times}: {fit(error, 200)}"
        yield found(spans[0], "note", message, *dict.fromkeys(spans))


def _exception(text: str) -> str:
    """`ValueError: no`, from an error or from a traceback that ends with it."""
    match = _EXCEPTION.search(text, max(0, text.rfind(_LAST_FRAME)))
    return match[1] if match else text.strip()
