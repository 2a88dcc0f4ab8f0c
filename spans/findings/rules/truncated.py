"""`truncated`: a reply that was cut at its token limit."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display import units
from tracetui.spans.display.labels import called
from tracetui.spans.findings.finding import Finding, found

_CUT = {"length", "max_tokens", "max_output_tokens", "model_length", "token_limit"}
_CUT |= {"model_context_window_exceeded"}
ON_PURPOSE = 5
"""A limit of this many tokens asks for a label, and expects the cut."""


def find(context: RunContext) -> Iterator[Finding]:
    cut = [span for span in context.kinds["model"] if (span.finish or "").lower() in _CUT]
    wrappers = {context.enclosing(span, "model") for span in cut}
    for span in cut:
        if span in wrappers:
            continue
        params = span.params if isinstance(span.params, dict) else {}
        limit = params.get("max_tokens") or params.get("max_completion_tokens")
        limit = limit if isinstance(limit, int) else None
        tokens = limit or (span.usage and span.usage.output)
        after = f", after {units.plural(tokens, 'token')}" if tokens else ""
        yield found(
            span,
            "truncated",
            "note" if limit and limit <= ON_PURPOSE else "warning",
            f"The reply of {called(span)} was cut at its token limit{after}.",
            finish=span.finish,
        )
