"""Writing a log to a pipe or a device, whose reader may be slow, late or gone."""

import errno
from collections import deque
from time import monotonic, sleep

from tracetui.tracers.recorder.destination import Destination
from tracetui.tracers.system import open_pipe, write_to_pipe

_WAIT = 0.5
"""Seconds that an event waits for a reader that has kept up so far. The rest of it is queued."""
_MOST_QUEUED = 128 << 20


class LogPipe(Destination):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._queue: deque[memoryview] = deque()
        self._queued = 0

    def check(self, in_passing: bool = False) -> int | None:
        return None if monotonic() < self._rest_until else self.generation

    def append(self, lines: bytes) -> bool:
        is_behind, generation = bool(self._queue), self.generation
        if self._queued > _MOST_QUEUED:
            self._send(0.0)
            self._failed(OSError(errno.EAGAIN, "its reader does not keep up"))
            return False
        self._enqueue(lines)
        self._send(0.0 if is_behind else _WAIT)
        if self._queue:
            self._watch()
        return generation == self.generation

    def _write_waiting(self, patience: float) -> bool:
        if self._deferred and self._queued <= _MOST_QUEUED:
            self._enqueue(b"")
        before = None
        while self._queue and self._queued != before:
            before = self._queued
            self._send(patience)
        if self._queue and patience:
            self.warn("nothing reads it")
        return not (self._queue or self._deferred)

    def reset_in_child(self) -> None:
        super().reset_in_child()
        self._queue, self._queued = deque(), 0

    def _enqueue(self, lines: bytes) -> None:
        lines = self._deferred + lines
        self._recovered()
        self._queue.append(memoryview(lines))
        self._queued += len(lines)

    def _send(self, seconds: float) -> None:
        deadline = monotonic() + seconds
        try:
            while self._queue and self._is_open():
                if not self._write_some(deadline - monotonic()):
                    if monotonic() >= deadline:
                        return
                    sleep(0.001)
        except OSError as error:
            self._failed(error)
            self._queue, self._queued = deque(), 0
            self.close()

    def _is_open(self) -> bool:
        if self._fd < 0 and (fd := open_pipe(self.path)) is not None:
            self._use(fd)
        return self._fd >= 0

    def _write_some(self, seconds: float) -> bool:
        """A pipe takes a large event in pieces."""
        written = write_to_pipe(self._fd, self._queue[0], seconds)
        self._queued -= written
        self._queue[0] = self._queue[0][written:]
        if not self._queue[0]:
            self._queue.popleft()
            return True
        return written > 0
