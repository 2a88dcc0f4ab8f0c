"""`truncated`: a reply that was cut at its token limit."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display import units
from tracetui.spans.display.labels import called
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.genai.replies import is_cut_off
from tracetui.spans.genai.requests import token_limit
from tracetui.spans.model.span import Span

ON_PURPOSE = 5
"""A limit of this many tokens asks for a label, and expects the cut."""


def find(context: RunContext) -> Iterator[Finding]:
    return map(_finding, context.models_that_finished(is_cut_off))


def _finding(model: Span) -> Finding:
    limit = token_limit(model.params)
    tokens = limit or (model.usage and model.usage.output)
    after = f", after {units.plural(tokens, 'token')}" if tokens else ""
    message = f"The reply of {called(model)} was cut at its token limit{after}."
    is_meant = limit is not None and limit <= ON_PURPOSE
    return found(model, "note" if is_meant else "warning", message, finish=model.finish)
