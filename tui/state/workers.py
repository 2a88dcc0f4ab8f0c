"""Long work, done in threads that stand back whenever a key is pressed."""

import threading
import time
from collections.abc import Iterator

from tracetui.spans.log import Log

SLICE = 0.004
"""Seconds of work between two chances for a key."""

_KEY_SECONDS = 0.015
_quiet_until = 0.0


def make_way() -> None:
    """Hold all background work for as long as it takes to answer a key."""
    global _quiet_until
    _quiet_until = time.monotonic() + _KEY_SECONDS


def time_to_wait() -> float:
    return max(0.0, _quiet_until - time.monotonic())


class Gone(KeyError):
    """A run was truncated away, or is part of another after all. That ends a job quietly."""


class Job:
    """Runs `steps`, which yields the share done. It hands results over by plain assignment."""

    def __init__(self, steps: Iterator[float]) -> None:
        self.progress = 0.0
        self.done = False
        self.failure: Exception | None = None
        self._cancelled = False
        self._began = time.monotonic()
        self._rested_at = 0.0
        threading.Thread(target=self._run, args=(steps,), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled = True

    @property
    def slow(self) -> bool:
        """Whether it has taken long enough for its progress to be worth showing."""
        return time.monotonic() > self._began + 0.15

    @property
    def rested(self) -> bool:
        """Whether to do it again. Repeating it so, as a log grows, takes a quarter of a core."""
        return self.done and time.monotonic() >= self._rested_at

    def _run(self, steps: Iterator[float]) -> None:
        try:
            for self.progress in steps:
                if self._cancelled:
                    break
                if wait := time_to_wait():
                    time.sleep(wait)
        except Gone:
            pass
        except Exception as error:  # shown in the footer: the rest of the explorer still works
            self.failure = None if self._cancelled else error
        self._rested_at = time.monotonic() + 3 * time.thread_time()
        self.done = True


def indexed(log: Log) -> Iterator[float]:
    """Waits until the screen's thread has indexed the log."""
    while not log.complete:
        time.sleep(SLICE)
        yield 0.0
