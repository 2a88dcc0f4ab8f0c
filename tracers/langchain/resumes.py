"""The answers that a paused task of LangGraph is resumed with, from its private scratchpad."""

import itertools
from collections.abc import Callable
from typing import Any

from tracetui.tracers.langchain import current


def scratchpad() -> Any:
    """That of the running task, if any."""
    config = current.config_variable.get()
    return config.get("configurable", {}).get("__pregel_scratchpad") if config else None


def watch() -> Callable[[], list[Any]] | None:
    """A function that gives the answers taken from now on. None if the task was not resumed."""
    pad = scratchpad()
    if pad is None or not (pad.resume or pad.get_null_resume(False) is not None):
        return None
    before = questions_asked(pad)
    return lambda: pad.resume[before : questions_asked(pad)]


def questions_asked(pad: Any) -> int:
    """How often the task has called `interrupt()`. Only its `repr` tells a counter's value."""
    count = pad.interrupt_counter._counter
    return int(repr(count.__self__).strip("count()")) if count else 0


def rewind(pad: Any, asked: int) -> None:
    """Have `interrupt()` give again the answers after the first `asked`."""
    pad.interrupt_counter._counter = itertools.count(asked).__next__
