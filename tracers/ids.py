"""Ids that stay unique across runs, processes and forks, and leave `random`'s seed alone."""

import itertools
import os

from tracetui.tracers.system import at_fork


def new_trace_id() -> str:
    return os.urandom(8).hex()


def new_id() -> str:
    """For a span or a shared value: a count from a random start, which is cheaper than a draw."""
    return next(_counter).to_bytes(8).hex()


def _restart() -> None:
    global _counter
    _counter = itertools.count(int.from_bytes(os.urandom(8)) >> 1)


_counter: "itertools.count[int]"
_restart()
at_fork(after_in_child=_restart)
