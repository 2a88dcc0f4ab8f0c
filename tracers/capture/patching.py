"""Wrapping a library's function. If its insides have changed, spans go missing with one warning."""

import functools
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tracetui.tracers.signals import reraise_if_from_signal

_warned_of: set[str] = set()


def patch(owner: Any, name: str, wrap: Callable[[Any], Any]) -> None:
    """Replace a function or method of `owner` with `wrap(original)`, unless that has been done.

    A class is met again if its package has an alias, or is imported anew.
    """
    original = getattr(owner, name)
    wrapper = wrap(original)
    applied = getattr(original, "__dict__", {}).get("_tracetui_wrappers", ())
    if wrapper.__code__ not in applied:
        functools.update_wrapper(wrapper, original)
        wrapper._tracetui_wrappers = (*applied, wrapper.__code__)
        setattr(owner, name, wrapper)


def report(library: str, fault: Exception) -> None:
    """Take a fault of a hook, which must not reach the program."""
    reraise_if_from_signal(fault)
    library = library.partition(".")[0]
    if library not in _warned_of:
        _warned_of.add(library)
        message = "tracetui cannot capture all that %s does (%s). The program runs on."
        logging.getLogger("tracetui").warning(message, library, type(fault).__name__)


@contextmanager
def guard(library: str) -> Iterator[None]:
    """A block of a hook's own work, whose faults do not reach the program."""
    try:
        yield
    except Exception as fault:
        report(library, fault)


def hide_frame(error: BaseException) -> None:
    """Take the calling wrapper out of the traceback. Follow it with a bare `raise`."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
