"""Appending to a log that other processes share, and that users delete, empty and rotate.

In its event loop, `langgraph dev` makes `os.getcwd` and `os.mkdir` raise, and `os.write` too on a
descriptor that blocks. Hence `posix` and `O_NONBLOCK`, which also keeps a full pipe from stalling.
"""

import contextlib
import logging
import os
import posix
import stat
import threading
import weakref
from collections.abc import Callable
from pathlib import PurePath
from time import monotonic

_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
# Seconds. After a lost write each value is written anew, too dear to try for every event.
_REST = 0.05


def absolute(path: str | os.PathLike[str]) -> str:
    path = os.path.expanduser(path)
    return os.path.normpath(path if os.path.isabs(path) else os.path.join(posix.getcwd(), path))


class LogFile:
    """Call `check`, then `append`, holding `lock`. Neither raises `OSError`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._name = os.fsencode(path)
        # Reentrant, as a signal handler or a collected generator can end a span in mid-event.
        self.lock = threading.RLock()
        self.generation = 0
        """Grows whenever lines written earlier may be missing from the file."""
        self._fd = -1
        self._close: Callable[[], object] = lambda: None
        self._inode = -1
        self._size = 0  # the least that the file can hold
        self._is_regular = False
        self._is_torn = False
        self._rest_until = self._trusted_until = 0.0
        _files.add(self)

    def check(self, in_passing: bool = False) -> int | None:
        """Get ready to append, in a new file if need be. Returns the generation, if it can.

        A `stat` costs more than the write. So `in_passing`, for a line that is written again should
        the file turn out to be gone, skips it within a millisecond of the last one.
        """
        now = monotonic()
        if now < self._rest_until:
            return None
        if in_passing and now < self._trusted_until:
            return self.generation
        try:
            found = os.stat(self._name)
            if found.st_ino == self._inode and found.st_size >= self._size:
                if found.st_size > self._size:  # another process wrote, and may have been killed
                    self._size = found.st_size
                    self._is_torn = self._is_mid_line()
                self._trusted_until = now + 0.001 if self._is_regular else 0.0
                return self.generation
        except OSError:
            pass
        self.generation += 1
        try:
            self._open()
        except OSError as error:
            self.warn(error.strerror or str(error))
            return None
        return self.generation

    def append(self, lines: bytes) -> None:
        """Write whole lines, with one system call so that other writers cannot split them."""
        if self._is_torn:
            lines = b"\n" + lines
        try:
            written = os.write(self._fd, lines)
            self._is_torn = written < len(lines)
            if self._is_regular:
                self._size += written
            if self._is_torn:
                raise OSError(0, "the disk or pipe is full")
        except OSError as error:
            self.generation += 1
            self._rest_until = monotonic() + _REST
            self.warn(error.strerror or str(error))

    def warn(self, reason: str) -> None:
        """Tell the user, once, that the log is incomplete."""
        if self.path not in _warned_of:  # a server may make a tracer for each request
            _warned_of.add(self.path)
            logging.getLogger("tracetui").warning(
                "tracetui cannot write to %s: %s. The program runs on.", self.path, reason
            )

    def close(self) -> None:
        """Until the next `check`."""
        self._close()
        self._trusted_until = 0.0
        self._fd = self._inode = -1

    def _open(self) -> None:
        self.close()
        try:
            fd = os.open(self.path, _FLAGS, 0o600)
        except FileNotFoundError:
            for folder in reversed(PurePath(self.path).parents):
                with contextlib.suppress(FileExistsError):
                    posix.mkdir(folder)
            fd = os.open(self.path, _FLAGS, 0o600)
        closer = weakref.finalize(self, _close, fd)
        closer.atexit = False  # exit handlers may still run graphs
        found = os.fstat(fd)
        self._fd, self._close, self._inode, self._size = fd, closer, found.st_ino, found.st_size
        self._is_regular = stat.S_ISREG(found.st_mode)
        self._is_torn = self._is_mid_line()

    def _is_mid_line(self) -> bool:
        return self._size > 0 and os.pread(self._fd, 1, self._size - 1) not in (b"\n", b"")


def _close(fd: int) -> None:
    with contextlib.suppress(OSError):
        os.close(fd)


def _after_fork() -> None:
    """The thread that held a lock is gone, and a daemon may close and reuse any descriptor."""
    for file in _files:
        file.lock = threading.RLock()
        file.close()


_warned_of: set[str] = set()
_files: weakref.WeakSet[LogFile] = weakref.WeakSet()
os.register_at_fork(after_in_child=_after_fork)
