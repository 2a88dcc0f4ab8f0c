"""`failed-request`: an HTTP request failed, and raised no error through its step."""

from collections import defaultdict
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found, reason
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    alike: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for span, outermost in context.error_origins.items():
        if span.kind == "request" and outermost is span and not _is_reported(context, span):
            alike[label(span, 80), reason(span)].append(span)
    for (name, why), requests in alike.items():
        times = f" {len(requests):,} times" if requests[1:] else ""
        yield found(requests[0], "note", f"{name} failed{times}: {why}", *requests)


def _is_reported(context: RunContext, request: Span) -> bool:
    """By `retry`, or by `error` as the failure of the run or of its model call."""
    model = context.wrapper(request)
    is_fatal = request.id in context.run.tops or (model is not None and model.status == "error")
    return is_fatal or request in context.client_retries
