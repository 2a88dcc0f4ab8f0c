"""The tracer's one thread. It does what cannot wait for a next event, which may never come."""

import _thread
import atexit
import os
import signal
import time
import weakref
from typing import Protocol

_INTERVAL = 1.0


class Watched(Protocol):
    def tick(self) -> None:
        """Called once a second, on the watcher's thread."""

    def finish(self) -> None:
        """Called when the process exits."""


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
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # they are the program's
        try:
            while not self._stop.acquire(timeout=_INTERVAL):
                _tick()
        finally:
            self._stopped.release()

    def stop(self) -> None:
        self._stop.release()
        deadline = time.monotonic() + _INTERVAL
        self._stopped.acquire(timeout=_INTERVAL)
        while os.path.exists(f"/proc/self/task/{self._native_id}") and time.monotonic() < deadline:
            os.sched_yield()


def watch(watched: Watched) -> None:
    """Have `watched` ticked for as long as it lives."""
    _watched[id(watched)] = watched
    _start()


def _alive() -> list[Watched]:
    return [each for ref in _watched.valuerefs() if (each := ref()) is not None]


def _tick() -> None:
    for watched in _alive():
        watched.tick()


def _finish() -> None:
    for watched in _alive():
        watched.finish()


def _start() -> None:
    if _watched and not _running:
        try:
            _running.append(_Watcher())
        except RuntimeError:  # no more threads can start, or the interpreter is shutting down
            return


def _stop() -> None:
    """Python warns of a fork while another thread runs, and the child would inherit its locks."""
    while _running:
        _running.pop().stop()


_watched: weakref.WeakValueDictionary[int, Watched] = weakref.WeakValueDictionary()
_running: list[_Watcher] = []
os.register_at_fork(before=_stop, after_in_parent=_start, after_in_child=_running.clear)
atexit.register(_finish)
