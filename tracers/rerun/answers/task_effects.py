"""What a call did to its graph's task is done again: its questions, and its writes to the state.

The answers to its questions are part of the match.
"""

import sys
from collections.abc import Callable
from typing import Any

from tracetui.spans.model.span import Span
from tracetui.tracers.langchain import task
from tracetui.tracers.rerun.answers.answer import NoAnswer, Source
from tracetui.tracers.rerun.answers.replies import rebuild_value
from tracetui.tracers.rerun.calls import BARE
from tracetui.tracers.rerun.compare import Comparison, Difference
from tracetui.tracers.serialize.to_json import Serializer
from tracetui.tracers.serialize.type_notes import Lost


def difference(comparison: Comparison) -> Difference | None:
    """Between the answers that the recorded call was resumed with, and those that wait now."""
    span = comparison.call.span
    if span.kind == "model" or not (span.raw_rerun_notes or span.status == "interrupted"):
        return None
    old = (span.rerun_notes or {}).get("resumed", [])
    # One that paused found no further answer, so there must be none now.
    wanted = len(old) + _called_interrupt(span)
    new = Serializer(BARE).payload(_waiting(wanted)) if wanted else []
    return comparison.values(old, new, ("resume",))


def _waiting(most: int) -> list[Any]:
    """The next answers of the running task, which stay there to be taken."""
    pad, answers = task.scratchpad(), []
    if pad is None:
        return []
    asked = task.questions_asked(pad)
    try:
        for _ in range(most):
            answers.append(_interrupt(None))
    except sys.modules["langgraph.errors"].GraphInterrupt:
        pass
    finally:
        task.rewind(pad, asked)
    return answers


def replay(source: Source) -> Callable[[], None] | None:
    """What takes the call's answers, makes its writes, and then pauses if the call did."""
    span, notes = source.span, source.notes
    answered, is_paused = len(notes.get("resumed", ())), _called_interrupt(span)
    if is_paused and (_has_paused_graph(span) or task.scratchpad() is None):
        reason = "paused within a graph of its own, whose state a log does not hold"
        raise NoAnswer(f"{span.kind} {span.name} {reason}. Add --live {span.name}.")
    writes = _writes(source)
    if not (answered or is_paused or writes):
        return None
    types = notes.get("types") if is_paused else None
    question = rebuild_value(source.holes.swap(span.interrupt), types, source)
    options = {"response_schema": notes["schema"]} if "schema" in notes else {}

    def again() -> None:
        for _ in range(answered):
            _interrupt(None)
        if writes:
            task.sender()(writes)
        if is_paused:
            _interrupt(question, **options)

    return again


def _writes(source: Source) -> list[tuple[str, Any]]:
    noted = source.notes.get("wrote", {})
    if "lost" in noted or (noted and task.sender() is None):
        raise Lost(noted.get("lost", "a write to the state of a graph"))
    updates = rebuild_value(noted.get("updates", []), noted.get("types"), source)
    return [write for update in updates for write in update.items()]


def _called_interrupt(span: Span) -> bool:
    """Other frameworks pause with an exception, which is raised again like any other."""
    return span.status == "interrupted" and "classes" not in (span.rerun_notes or {})


def _has_paused_graph(span: Span) -> bool:
    paused = [child for child in span.children if child.status == "interrupted"]
    return any(child.kind == "graph" or _has_paused_graph(child) for child in paused)


def _interrupt(question: Any, **options: Any) -> Any:
    return sys.modules["langgraph.types"].interrupt(question, **options)
