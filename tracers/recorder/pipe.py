"""Writing a log to a pipe or a device, whose reader may be slow, late or gone."""

import errno
import fcntl
import os
import select
from collections import deque
from time import monotonic, sleep

from tracetui.tracers.recorder.destination import Destination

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
            while self._queue and self._is_writable(deadline - monotonic()):
                if not self._write_some():
                    if monotonic() >= deadline:
                        return
                    sleep(0.001)
        except OSError as error:
            self._failed(error)
            self._queue, self._queued = deque(), 0
            self.close()

    def _is_writable(self, seconds: float) -> bool:
        if self._fd < 0:
            try:  # not for reading too, or the program's own writes would never see a broken pipe
                self._use(os.open(self.path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY))
            except OSError as error:
                if error.errno == errno.ENXIO:  # no reader yet
                    return False
                raise
        poll = select.poll()
        poll.register(self._fd, select.POLLOUT)
        ready = poll.poll(1000 * max(0.0, seconds))
        if ready and ready[0][1] & select.POLLERR:  # a write would raise SIGPIPE
            raise OSError(errno.EPIPE, "its reader has gone")
        return bool(ready)

    def _write_some(self) -> bool:
        """A pipe takes a large event in pieces. A lock keeps other processes out between them."""
        try:
            fcntl.flock(self._fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            written = os.write(self._fd, self._queue[0])
        except BlockingIOError:
            return False
        self._queued -= written
        self._queue[0] = self._queue[0][written:]
        if not self._queue[0]:
            self._queue.popleft()
            fcntl.flock(self._fd, fcntl.LOCK_UN)
        return True
