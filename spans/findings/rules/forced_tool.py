"""`forced-tool`: a model had to call a tool, and did not."""

from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.recoveries import is_blank, is_broken_off
from tracetui.spans.display.labels import called
from tracetui.spans.findings.bad_reply import bad_reply
from tracetui.spans.findings.finding import Finding
from tracetui.spans.genai.requests import forced_tool
from tracetui.spans.genai.types import Message
from tracetui.spans.model.span import Span


def find(context: RunContext) -> Iterator[Finding]:
    choices: dict[bytes, str | None] = {}
    for model, reply in context.replies:
        if (key := bytes(model.raw_params)) not in choices:
            choices[key] = forced_tool(model.params)
        if (tool := choices[key]) is not None and _ignored(context, model, reply, tool):
            instead = f"called {reply.calls[0].name}" if reply.calls else "wrote text"
            said = f"{called(model)} had to call {tool or 'a tool'}, and {instead}"
            advice = "a parser then gives None, so see whether this host supports tool_choice"
            yield bad_reply(context, model, said, advice)


def _ignored(context: RunContext, model: Span, reply: Message, tool: str) -> bool:
    if model.status != "ok" or is_broken_off(model) or is_blank(reply):  # these have their rules
        return False
    if not model.raw_tools or (tool and tool not in context.offered(model)):
        return False
    if reply.calls:
        return bool(tool) and all(call.name != tool for call in reply.calls)
    return all(type(part) is str for part in reply.parts)  # else the provider ran a tool itself
