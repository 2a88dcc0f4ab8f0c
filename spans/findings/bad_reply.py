"""The finding on a reply that is of no use, which is only a note once the model has done better."""

from typing import Any

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.span import Span


def bad_reply(context: RunContext, model: Span, said: str, advice: str, **evidence: Any) -> Finding:
    if later := context.recoveries.asked_again(model):
        return found(model, "note", f"{said}, and answered when asked again.", later, **evidence)
    return found(model, "warning", f"{said}; {advice}.", **evidence)
