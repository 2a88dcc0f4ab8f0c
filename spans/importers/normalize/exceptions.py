"""Other tools' errors. Some are none: LangGraph pauses and hands off by raising."""

import re

from tracetui.spans.genai.coerce import from_repr
from tracetui.spans.model.json_codec import raw
from tracetui.spans.model.span import Record

_TRACEBACK = "Traceback (most recent call last):"
_HANDOFF = re.compile(r"(?:[\w.]*\bParentCommand\b|Command\((?:graph|update|goto)=)")
_PAUSE = re.compile(r"(?:[\w.]*\b(?:Graph|Node)Interrupt\b|[(\[]Interrupt\(value=)")
_QUESTION = re.compile(r"Interrupt\(value=(.{0,20000}?), (?:id|resumable|when)=", re.DOTALL)
_REPR = re.compile(r"([A-Za-z_][\w.]*)\((.*)\)", re.DOTALL)


def is_failure(error: str) -> bool:
    return not (_PAUSE.match(error) or _HANDOFF.match(error))


def settle(record: Record, failed: bool, error: str | None, traceback: str | None) -> None:
    """Give `record` the status that an exception means. Unless `failed`, that is no error."""
    said = error or ""
    meta = record.meta if record.meta is not None else {}
    is_pause = _PAUSE.match(said)
    if failed and is_failure(said):
        summary, stack = _split(said)
        record.status, record.error = "error", summary or "Error"
        record.traceback = traceback or stack
        return
    if is_pause:
        record.status = "interrupted"
        questions = _QUESTION.findall(said.partition(_TRACEBACK)[0])
        if values := [from_repr(question) for question in questions]:
            record.raw_interrupt = raw(values[0] if len(values) == 1 else values)
    meta["exception" if failed or is_pause or traceback else "status_message"] = said
    if traceback:
        meta["exception.stacktrace"] = traceback


def _split(said: str) -> tuple[str, str | None]:
    """LangChain writes an exception's `repr`, and straight after it the traceback."""
    summary, found, frames = said.partition(_TRACEBACK)
    if not found:
        return _summary(said), None
    stack = (found + frames).replace("\n\n\n", "\n").strip() + "\n"
    summary = summary.strip()
    call = _REPR.fullmatch(summary)
    if call and (at := stack.rfind(f"\n{call[1]}: ")) >= 0:
        return stack[at:].partition("\nDuring task with name")[0].strip(), stack
    return _summary(summary) or stack.splitlines()[-1], stack


def _summary(said: str) -> str:
    """`ValueError('boom')` as `ValueError: boom`."""
    if not (call := _REPR.fullmatch(said)):
        return said
    return f"{call[1]}: {from_repr(call[2])}" if call[2] else call[1]
