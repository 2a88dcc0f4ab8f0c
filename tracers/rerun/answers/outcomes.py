"""How a recorded call ended: with a value, an exception, a pause, or not at all."""

from collections.abc import Callable
from typing import Any

from tracetui.tracers.rerun.answers import task_effects
from tracetui.tracers.rerun.answers.answer import Answer, NoAnswer, Source
from tracetui.tracers.rerun.answers.errors import rebuild_error
from tracetui.tracers.rerun.answers.replies import rebuild_value
from tracetui.tracers.serialize.type_notes import Lost

_PATIENCE = 1.0  # seconds


def outcome(source: Source, value_of: Callable[[Source], Any]) -> Answer:
    """`value_of` rebuilds the value of a call that returned."""
    span, notes = source.span, source.notes
    if notes.get("unrun"):
        reason = "was refused for its arguments then, and would run now"
        raise NoAnswer(f"tool {span.name} {reason}. Add --allow {span.name}.")
    if "lost" in notes:
        raise Lost(notes["lost"])
    answer = Answer(before=task_effects.replay(source))
    if "classes" in notes:
        answer.error = rebuild_error(source)
    elif span.status in ("ok", "error") and span.raw_output:
        answer.value = value_of(source)
        return answer
    elif span.status != "interrupted":
        answer.cut_after = patience(source)
    answer.streamed = source.holes.swap(span.streamed)
    return answer


def patience(source: Source) -> float:
    span = source.span
    return 1.5 * (span.duration or 0) / 1e6 + _PATIENCE if span.status == "cancelled" else 0.0


def result_of(source: Source) -> Any:
    """The value that a function returned."""
    return rebuild_value(source.output, source.notes.get("types"), source)
