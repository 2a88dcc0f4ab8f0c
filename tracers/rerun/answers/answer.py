"""An answer, and the recorded call that one is made of."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from msgspec import Struct

from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.rerun.holes import Holes
from tracetui.tracers.rerun.recording import Recorded, Recording


class NoAnswer(Exception):
    """The call matches, and the log cannot answer it all the same. The argument says why."""


class Answer(Struct):
    """What a call is to do in place of running."""

    value: Any = None
    error: BaseException | None = None
    streamed: str = ""
    """What came before an error, or before the call was cut short."""
    cut_after: float | None = None
    """Seconds, if the call did not finish: how long to wait for the program to cancel it again."""
    before: Callable[[], None] | None = None
    """Repeats what the call did to its graph's task, which may pause it."""
    recorded: Recorded | None = None


class Source:
    """A recorded call, with the ids, times and secrets of now in place of the old ones."""

    def __init__(
        self,
        call: Recorded,
        recording: Recording,
        holes: Holes,
        is_given: Callable[[Recorded], bool],
    ) -> None:
        self.call, self.span, self.recording, self.holes = call, call.span, recording, holes
        self.is_given = is_given
        """Whether a recorded call has had its answer in this rerun."""

    @cached_property
    def output(self) -> Any:
        return self.holes.swap(self.span.output)

    @cached_property
    def notes(self) -> Fields:
        notes: Fields = self.holes.swap(self.span.rerun_notes) or {}
        return notes

    def of(self, call: Recorded) -> "Source":
        return Source(call, self.recording, self.holes, self.is_given)
