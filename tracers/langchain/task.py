"""What a call does to the LangGraph task that it runs in, read from that task's private parts.

It may take the answers that the task was resumed with, and write to the state past its result, as
the file tools of deepagents do.
"""

import itertools
from collections.abc import Callable
from typing import Any

from tracetui.tracers.langchain import current
from tracetui.tracers.recorder import notes
from tracetui.tracers.recorder.options import Fields


def scratchpad() -> Any:
    """That of the running task, if any."""
    return _part("__pregel_scratchpad")


def sender() -> Any:
    """The function that takes the running task's writes, if any."""
    return _part("__pregel_send")


def _part(name: str) -> Any:
    config = current.config_variable.get()
    return config.get("configurable", {}).get(name) if config else None


def watch() -> Callable[[], Fields] | None:
    """A function that gives the notes of what has been done to the task from now on."""
    pad, writes = scratchpad(), getattr(sender(), "__self__", ())
    if pad is None:
        return None
    asked, written = questions_asked(pad), len(writes)

    def effects() -> Fields:
        found: Fields = {}
        if pad.resume and (answers := pad.resume[asked : questions_asked(pad)]):
            found["resumed"] = answers
        if len(writes) > written:
            own = [{key: value} for key, value in list(writes)[written:] if key[:2] != "__"]
            if own:
                noted = notes.of_value(own)
                found["wrote"] = noted if "lost" in noted else noted | {"updates": own}
        return found

    return effects


def questions_asked(pad: Any) -> int:
    """How often the task has called `interrupt()`. Only its `repr` tells a counter's value."""
    count = pad.interrupt_counter._counter
    return int(repr(count.__self__).strip("count()")) if count else 0


def rewind(pad: Any, asked: int) -> None:
    """Have `interrupt()` give again the answers after the first `asked`."""
    pad.interrupt_counter._counter = itertools.count(asked).__next__
