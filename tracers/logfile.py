"""Appending to a log that other processes share, and that users delete, empty and rotate."""

import contextlib
import logging
import os
import stat
import threading
import weakref
from collections.abc import Callable

# A descriptor that does not block keeps a full pipe from stalling the program.
_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK


class LogFile:
    """Call `check`, then `append`, holding `lock`. Neither raises `OSError`."""

    def __init__(self, path: str) -> None:
        self.path = path
        # Reentrant, as a signal handler or a collected generator can end a span in mid-event.
        self.lock = threading.RLock()
        self.generation = 0
        """Grows whenever lines written earlier may be missing from the file."""
        self._fd = -1
        self._close: Callable[[], object] = lambda: None
        self._inode = -1
        self._size = 0  # where this process's last write ended
        self._is_regular = False
        self._is_torn = False
        self._warned = False
        _files.add(self)

    def check(self) -> int:
        """Get ready to append, in a new file if need be. Returns the generation."""
        try:
            found = os.stat(self.path)
            if found.st_ino == self._inode and found.st_size >= self._size:
                if found.st_size > self._size:
                    self._size = found.st_size
                    self._is_torn = self._is_mid_line(self._size)
                return self.generation
        except OSError:
            pass
        self.generation += 1
        try:
            self._open()
        except OSError as error:
            self.warn(error.strerror or str(error))
        return self.generation

    def append(self, lines: bytes) -> None:
        """Write whole lines, with one system call so that other writers cannot split them."""
        if self._fd < 0:
            return
        if self._is_torn:
            lines, self._is_torn = b"\n" + lines, False
        try:
            written = os.write(self._fd, lines)
            if written < len(lines):
                self._is_torn = True
                raise OSError(0, "the disk or pipe is full")
            if self._is_regular:
                expected, self._size = self._size, os.lseek(self._fd, 0, os.SEEK_CUR)
                start = self._size - written
                if start != expected and lines[0] != 10 and self._is_mid_line(start):
                    # Another writer was killed in mid-line since `check`, and spoilt our first.
                    self.append(lines[: lines.index(b"\n") + 1])
        except OSError as error:
            self.generation += 1
            self._is_torn = self._is_torn or lines[0] == 10
            self.warn(error.strerror or str(error))

    def warn(self, reason: str) -> None:
        """Tell the user, once, that the log is incomplete."""
        if not self._warned:
            self._warned = True
            logging.getLogger("tracetui").warning(
                "tracetui cannot write to %s: %s. The program runs on.", self.path, reason
            )

    def _open(self) -> None:
        self._close()
        self._fd = self._inode = -1
        try:
            fd = os.open(self.path, _FLAGS, 0o600)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            fd = os.open(self.path, _FLAGS, 0o600)
        closer = weakref.finalize(self, _close, fd)
        closer.atexit = False  # exit handlers may still run graphs
        found = os.fstat(fd)
        self._fd, self._close, self._inode, self._size = fd, closer, found.st_ino, found.st_size
        self._is_regular = stat.S_ISREG(found.st_mode)
        self._is_torn = self._is_mid_line(self._size)

    def _is_mid_line(self, offset: int) -> bool:
        return self._is_regular and offset > 0 and os.pread(self._fd, 1, offset - 1) != b"\n"


def _close(fd: int) -> None:
    with contextlib.suppress(OSError):
        os.close(fd)


def _after_fork() -> None:
    """The child has no thread to release a lock, and must not share its parent's offset."""
    for file in _files:
        file.lock = threading.RLock()
        file._inode = -1


_files: weakref.WeakSet[LogFile] = weakref.WeakSet()
os.register_at_fork(after_in_child=_after_fork)
