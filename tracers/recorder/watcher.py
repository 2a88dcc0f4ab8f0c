"""The tracer's one thread. It does what cannot wait for a next event, which may never come."""

import atexit
import contextlib
import os
import time
import weakref
from typing import Protocol

from tracetui.tracers.system import at_fork, block_signals, unpatched

_thread = unpatched("_thread")  # a greenlet would block the signals of the program's own thread
_INTERVAL = 1.0
_PATIENCE_AT_EXIT = 2.0


class Watched(Protocol):
    def flush(self, patience: float = 0.0) -> None:
        """Write what is waiting, for as long as some of it goes within `patience` seconds."""


class _Watcher:
    """A bare thread, which `threading` does not list: a program may join all that it lists."""

    def __init__(self) -> None:
        self._stop, self._stopped = _thread.allocate_lock(), _thread.allocate_lock()
        self._stop.acquire()
        self._stopped.acquire()
        self._native_id = 0
        _thread.start_new_thread(self._run, ())

    def _run(self) -> None:
        self._native_id = _thread.get_native_id()
        block_signals()  # they are the program's
        try:
            while not self._stop.acquire(timeout=_INTERVAL):
                _flush(0.0)
        finally:
            self._stopped.release()

    def stop(self) -> None:
        self._stop.release()
        deadline = time.monotonic() + _INTERVAL
        self._stopped.acquire(timeout=_INTERVAL)
        while os.path.exists(f"/proc/self/task/{self._native_id}") and time.monotonic() < deadline:
            os.sched_yield()  # type: ignore[attr-defined, unused-ignore]


def watch(watched: Watched) -> None:
    """Have `watched` flushed once a second for as long as it lives, and at exit."""
    if id(watched) not in _watched:
        _watched[id(watched)] = watched
        _start()


def _flush(patience: float) -> None:
    for ref in reversed(_watched.valuerefs()):  # a stream before the log that it writes to
        if (watched := ref()) is not None:
            with contextlib.suppress(Exception):  # no thread's traceback may reach the program
                watched.flush(patience)


def _start() -> None:
    if _watched and not _running:
        with contextlib.suppress(RuntimeError):  # too many threads, or Python is shutting down
            _running.append(_Watcher())


def _stop() -> None:
    """Python warns of a fork while another thread runs, and the child would inherit its locks."""
    while _running:
        _running.pop().stop()


_watched: weakref.WeakValueDictionary[int, Watched] = weakref.WeakValueDictionary()
_running: list[_Watcher] = []
at_fork(before=_stop, after_in_parent=_start, after_in_child=_watched.clear)
atexit.register(_flush, _PATIENCE_AT_EXIT)
