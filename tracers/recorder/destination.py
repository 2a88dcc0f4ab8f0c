"""What a file and a pipe have in common, as places to write a log."""

import contextlib
import logging
import math
import weakref
from _thread import RLock  # not gevent's, as the watcher takes it too
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from time import monotonic

from tracetui.tracers.recorder.watcher import watch
from tracetui.tracers.signals import reraise_if_from_signal
from tracetui.tracers.system import at_fork, native, real_path

# Seconds. After a lost write each value is written anew, too dear to try for every event.
_REST = 0.05
_MOST_DEFERRED = 256 << 10


def resolved(path: str) -> str:
    """An absolute path without symbolic links: one name for each log."""
    try:
        return real_path(path)
    except Exception as error:  # `langgraph dev` forbids reading a link
        reraise_if_from_signal(error)
        return path


class Destination(ABC):
    """Call `check`, then `append`, holding `lock`. Neither raises an `OSError` of its own."""

    def __init__(self, path: str) -> None:
        self.path = path
        # Reentrant, as a signal handler or a collected generator can end a span in mid-event.
        self.lock = RLock()
        self.generation = 0
        """Grows whenever lines written earlier may be missing from the log."""
        self.max_size = math.inf
        """Bytes, at which a file is rotated."""
        self.repeated = 0
        """Bytes of this generation that only repeat the starts of open spans."""
        self._fd = -1
        self._close: Callable[[], object] = lambda: None
        self._rest_until = 0.0
        self.warn: Callable[[str], None] = partial(_warn_once, path)
        """Is told why the log is incomplete."""
        self._deferred = b""
        self._room_to_defer = _MOST_DEFERRED
        _all.add(self)

    @abstractmethod
    def check(self, in_passing: bool = False) -> int | None:
        """Get ready to append. Returns the generation, or None if nothing can be written now."""

    @abstractmethod
    def append(self, lines: bytes) -> bool:
        """Write whole lines, so that no other writer splits them. Returns whether it could."""

    @abstractmethod
    def _write_waiting(self, patience: float) -> bool:
        """Returns whether nothing waits any more."""

    def flush(self, patience: float = 0.0) -> None:
        with self.lock:
            if self._write_waiting(patience):
                _behind.discard(self)

    def before_run(self) -> None:  # noqa: B027 (a pipe has nothing to do)
        """Called before a run's first line."""

    def defer(self, line: bytes) -> None:
        """Keep a short line that stands in for a lost event, while there is room for it."""
        self._room_to_defer -= len(line)
        if self._room_to_defer >= 0:
            self._deferred += line
            self._watch()

    def _watch(self) -> None:
        """Something waits to be written, which must not go with the last tracer of this log."""
        _behind.add(self)
        watch(self)

    def _recovered(self) -> None:
        self._deferred, self._room_to_defer = b"", _MOST_DEFERRED

    def _failed(self, error: OSError) -> None:
        reraise_if_from_signal(error)
        self.generation += 1
        self._rest_until = monotonic() + _REST
        self.warn(error.strerror or str(error))

    def _use(self, fd: int) -> None:
        self.close()
        closer = weakref.finalize(self, _close, fd)
        closer.atexit = False  # exit handlers may still run graphs
        self._fd, self._close = fd, closer

    def close(self) -> None:
        """Until the next `check`."""
        self._close()
        self._fd = -1

    def reset_in_child(self) -> None:
        """After a fork: the thread that held the lock is gone, and a daemon may reuse the fd."""
        self.lock = RLock()
        self._deferred = b""
        self.close()


def _warn_once(path: str, reason: str) -> None:
    if path not in _warned_of:  # a server may make a tracer for each request
        _warned_of.add(path)
        message = "tracetui cannot write to %s: %s. The program runs on."
        logging.getLogger("tracetui").warning(message, path, reason)


def _close(fd: int) -> None:
    with contextlib.suppress(OSError):
        native.close(fd)


def _after_fork() -> None:
    for destination in _all:
        destination.reset_in_child()


_warned_of: set[str] = set()
_behind: set[Destination] = set()
_all: weakref.WeakSet[Destination] = weakref.WeakSet()
at_fork(after_in_child=_after_fork)
