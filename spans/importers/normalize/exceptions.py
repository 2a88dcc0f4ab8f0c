"""Other tools' errors. Some are none: LangGraph pauses and hands off by raising."""

import re
from typing import Any

from tracetui.spans.genai.coerce import filled, from_repr, objects, unwrap
from tracetui.spans.importers.normalize.draft import Draft

_TRACEBACK = "Traceback (most recent call last):"
_HANDOFF = re.compile(r"(?:[\w.]*\bParentCommand\b|Command\((?:graph|update|goto)=)")
_PAUSE = re.compile(r"(?:[\w.]*\b(?:Graph|Node)Interrupt\b|[(\[]Interrupt\(value=)")
_QUESTION = re.compile(r"Interrupt\(value=(.{0,20000}?), (?:id|resumable|when)=", re.DOTALL)
_REPR = re.compile(r"([A-Za-z_][\w.]*)\((.*)\)", re.DOTALL)
_FIRST_JS_FRAME = "\n    at "
_JS_MESSAGE_TWICE = re.compile(r"(.*?)\n\n(?P<error>[\w.$]+(?:: \1)?)", re.DOTALL)


def is_failure(error: str) -> bool:
    error = _split_javascript(error)[0]
    return not (_PAUSE.match(error) or _HANDOFF.match(error))


def set_status(draft: Draft) -> None:
    """Give the status that an exception means. One that is no failure moves to `meta`."""
    said, traceback = _split_javascript(draft.error or "", draft.traceback)
    if draft.failed and is_failure(said):
        summary, stack = _split(said)
        draft.status, draft.error, draft.traceback = "error", summary or "Error", traceback or stack
        return
    if is_pause := _PAUSE.match(said):
        draft.status, draft.interrupt = "interrupted", _questions(said)
    draft.error = draft.traceback = None
    draft.meta["exception" if draft.failed or is_pause or traceback else "status_message"] = said
    draft.meta |= filled({"exception.stacktrace": traceback})


def _questions(said: str) -> Any:
    values = [from_repr(each) for each in _QUESTION.findall(said.partition(_TRACEBACK)[0])]
    values = values or [each.get("value") for each in objects(unwrap(said.partition(": ")[2]))]
    return values[0] if len(values) == 1 else values or None


def _split_javascript(said: str, traceback: str | None = None) -> tuple[str, str | None]:
    """LangChain.js writes an error's message, and then its stack, which begins with it again."""
    head, found, _ = said.partition(_FIRST_JS_FRAME)
    if found and (twice := _JS_MESSAGE_TWICE.fullmatch(head)):
        return twice["error"].strip(), traceback or said[twice.start("error") :] + "\n"
    return said, traceback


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
