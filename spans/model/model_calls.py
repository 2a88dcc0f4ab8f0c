"""Which model spans are real calls. Wrappers repeat a call and its tokens, up to several deep."""

from collections.abc import Sequence

from msgspec import Struct

from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Usage, total_usage

__all__ = ["Calls", "count_calls", "total_usage"]


class Calls(Struct, frozen=True):
    models: list[Span]
    """One span for each real call: the innermost."""
    billed: list[Span]
    """The spans whose `usage` counts: the innermost that has any, for each call."""
    usage: Usage | None


def count_calls(spans: Sequence[Span]) -> Calls:
    """`spans` are those of a run, parents first."""
    models = [span for span in spans if span.kind == "model"]
    real, billed = [], []
    # For each model span already seen: whether it, or a call that it wraps, settles the tokens.
    settled: dict[str, bool] = {}
    for model in reversed(models):
        inner = [settled[span.id] for span in _wrapped(model)] if model.children else []
        if not inner and not model.cached:
            real.append(model)
        if model.usage and not model.cached and not any(inner):
            billed.append(model)
        settled[model.id] = bool(model.usage or model.cached or any(inner))
    return Calls(real[::-1], billed[::-1], total_usage(span.usage for span in billed))


def _wrapped(model: Span) -> list[Span]:
    """The nearest model spans below `model`. One that a tool called is a call of its own."""
    found, pending = [], list(model.children)
    while pending:
        span = pending.pop()
        if span.kind == "model":
            found.append(span)
        elif span.kind != "tool":
            pending += span.children
    return found
