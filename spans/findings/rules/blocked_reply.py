"""`blocked-reply`: the provider's filter stopped a prompt or its reply."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.labels import called
from tracetui.spans.findings.bad_reply import bad_reply
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding
from tracetui.spans.genai.replies import is_blocked


def find(context: RunContext) -> Iterator[Finding]:
    for model in context.models_that_finished(is_blocked):
        said = f"{called(model)} was stopped by its provider's filter ({model.finish})"
        advice = "test the finish reason before you use the reply, and reword or fall back"
        yield explaining(bad_reply(context, model, said, advice, finish=model.finish), model)
