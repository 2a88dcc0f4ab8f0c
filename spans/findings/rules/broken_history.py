"""`broken-history`: a prompt holds a tool call with no result, or a result with no call."""

import re
from collections.abc import Iterable, Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.history import History
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding, found, listed
from tracetui.spans.genai.types import Message, ToolCall
from tracetui.spans.model.span import Span

_HISTORIES_KEPT = 8


def find(context: RunContext) -> Iterator[Finding]:
    histories: list[History] = []
    reported: set[object] = set()
    for model in context.kinds["model"]:
        if not _may_hold_calls(model) or type(prompt := model.input) is not list:
            continue
        history = next((each for each in histories if each.is_continued_by(prompt)), None)
        if history is None:
            histories = [history := History(), *histories[:_HISTORIES_KEPT]]
        orphans = history.read(prompt)
        if (orphans or history.unanswered) and not _may_be_partial(context, model):
            yield from _unanswered(model, history.unanswered.values(), reported)
            yield from _orphaned(model, orphans, reported)


def _may_hold_calls(model: Span) -> bool:
    """It spares a plain prompt its decoding. `"@"` stands for a shared value."""
    text = bytes(model.raw_input)
    return b'"@"' in text or b"tool" in text or b"function" in text


def _may_be_partial(context: RunContext, model: Span) -> bool:
    """OpenAI and Anthropic can keep a history themselves, and refuse one that is really broken."""
    is_stored = model.status == "ok" and (model.response_id or "").startswith(("resp_", "msg_"))
    return is_stored or bool(context.run.root.incomplete)


def _unanswered(model: Span, calls: Iterable[ToolCall], reported: set[object]) -> Iterator[Finding]:
    if new := {key: call.name for call in calls if (key := call.id or call.name) not in reported}:
        reported.update(new)
        message = (
            f"The prompt holds a call of {listed(dict.fromkeys(new.values()))} with no result, "
            "which providers refuse; answer every call, also after an error or a pause."
        )
        yield _finding(model, message, list(new))


def _orphaned(model: Span, results: list[Message], reported: set[object]) -> Iterator[Finding]:
    if new := {
        key: each.name or key for each in results if (key := str(each.call_id)) not in reported
    }:
        reported.update(new)
        message = (
            f"The prompt holds a result of {listed(dict.fromkeys(new.values()))} with no call "
            "before it, which providers refuse; trim a history only where a user's message begins."
        )
        yield _finding(model, message, list(new))


def _finding(model: Span, message: str, ids: list[str]) -> Finding:
    finding = found(model, "warning", message, call_ids=ids)
    was_refused = re.search("(?i)tool|function", model.error or "")
    return explaining(finding, model) if was_refused else finding
