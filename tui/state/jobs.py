"""Background work. A `Job` runs in a thread, and pauses whenever a key is pressed.

What must change the screen's own data is a `work` method instead, which `RefreshLoop` calls for
one `SLICE` at a time.
"""

import threading
import time
from collections.abc import Callable, Iterator

from tracetui.spans.log import Log
from tracetui.spans.model.errors import RunGone

SLICE = 0.004
"""Seconds of work between two chances for a key."""

OnEnd = Callable[["Job"], object]

_KEY_SECONDS = 0.015
_SLOWEST_KEY = 0.1
_quiet_until = 0.0
_key_is_answered = threading.Event()
_key_is_answered.set()


def pause_for_key() -> None:
    """Hold all background work for as long as most keys take, and jobs until `key_answered`."""
    global _quiet_until
    _quiet_until = time.perf_counter() + _KEY_SECONDS
    _key_is_answered.clear()


def key_answered() -> None:
    """Beside a job, drawing a frame takes several times as long, as they share one interpreter."""
    _key_is_answered.set()


def time_to_wait() -> float:
    return max(0.0, _quiet_until - time.perf_counter())


class Job:
    """Runs `steps`, which yields the share done and hands results over by plain assignment.

    `on_end` is called from the job's thread. The program waits at exit unless it is a `daemon`.
    """

    def __init__(
        self, steps: Iterator[float], on_end: OnEnd | None = None, *, daemon: bool = True
    ) -> None:
        self.progress = 0.0
        self.done = False
        self.failure: Exception | None = None
        self._cancelled, self._on_end = False, on_end
        self._began = time.perf_counter()
        self._rested_at = 0.0
        threading.Thread(target=self._run, args=(steps,), name="job", daemon=daemon).start()

    def cancel(self) -> None:
        self._cancelled = True

    @property
    def slow(self) -> bool:
        """Whether it has taken long enough for its progress to be worth showing."""
        return time.perf_counter() > self._began + 0.15

    @property
    def may_repeat(self) -> bool:
        """Whether it may be repeated. Waiting for this limits repeats to a quarter of a core."""
        return self.done and time.perf_counter() >= self._rested_at

    def _run(self, steps: Iterator[float]) -> None:
        try:
            for self.progress in steps:
                if self._cancelled:
                    break
                if not _key_is_answered.wait(_SLOWEST_KEY):
                    key_answered()
                if wait := time_to_wait():
                    time.sleep(wait)
        except RunGone:  # the session is about to start over, or to drop the run
            pass
        except Exception as error:  # shown in the footer: the rest of the explorer still works
            self.failure = None if self._cancelled else error
        self._rested_at = time.perf_counter() + 3 * time.thread_time()
        self.done = True
        if self._on_end is not None:
            self._on_end(self)


def wait_for_index(log: Log) -> Iterator[float]:
    """Waits until the screen's thread has indexed the log."""
    while not log.complete:
        time.sleep(SLICE)
        yield 0.0
