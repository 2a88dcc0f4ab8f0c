"""`broken-history`: a prompt holds a tool call with no result, or a result with no call."""

import re
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.history import History
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding, found, listed
from tracetui.spans.genai.types import Message, ToolCall
from tracetui.spans.model.span import Span

_MAY_HOLD_CALLS = re.compile(rb'"@"|tool|function')
_HISTORIES_KEPT = 8


def find(context: RunContext) -> Iterator[Finding]:
    histories: list[History] = []
    reported: set[object] = set()
    for model in context.kinds["model"]:
        if not _MAY_HOLD_CALLS.search(model.raw_input) or type(prompt := model.input) is not list:
            continue
        history = next((each for each in histories if each.is_continued_by(prompt)), None)
        if history is None:
            histories = [history := History(), *histories[:_HISTORIES_KEPT]]
        orphans = history.read(prompt)
        if (orphans or history.unanswered) and not _may_be_partial(context, model):
            yield from _findings(model, list(history.unanswered.values()), orphans, reported)


def _may_be_partial(context: RunContext, model: Span) -> bool:
    """OpenAI's Responses API can keep a history itself, and refuses one that is really broken."""
    is_stored = model.status == "ok" and (model.response_id or "").startswith("resp_")
    return is_stored or bool(context.run.root.incomplete)


def _findings(
    model: Span, calls: list[ToolCall], orphans: list[Message], reported: set[object]
) -> Iterator[Finding]:
    calls = [call for call in calls if (call.id or call.name) not in reported]
    orphans = [result for result in orphans if result.call_id not in reported]
    reported.update([call.id or call.name for call in calls], [each.call_id for each in orphans])
    if calls:
        message = (
            f"The prompt holds a call of {listed(dict.fromkeys(call.name for call in calls))} with "
            "no result, which providers refuse; answer every call, also after an error or a pause."
        )
        yield _finding(model, message, [call.id for call in calls])
    if orphans:
        names = dict.fromkeys(result.name or result.call_id or "" for result in orphans)
        message = (
            f"The prompt holds a result of {listed(names)} with no call before it, which providers "
            "refuse; trim a history only where a user's message begins."
        )
        yield _finding(model, message, [result.call_id for result in orphans])


def _finding(model: Span, message: str, ids: list[str | None]) -> Finding:
    finding = found(model, "warning", message, call_ids=ids)
    was_refused = re.search("(?i)tool|function", model.error or "")
    return explaining(finding, model) if was_refused else finding
