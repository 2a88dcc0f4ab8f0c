"""`malformed-reply`: the provider could not parse what its model wrote, and left it out."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.labels import called
from tracetui.spans.findings.bad_reply import bad_reply
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding
from tracetui.spans.genai.replies import is_malformed


def find(context: RunContext) -> Iterator[Finding]:
    for model in context.models_that_finished(is_malformed):
        said = f"{called(model)} wrote what its provider could not parse ({model.finish})"
        advice = "no tool was called, so ask again, or simplify the tool's schema"
        yield explaining(bad_reply(context, model, said, advice, finish=model.finish), model)
