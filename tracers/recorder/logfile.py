"""Appending to a file that other processes share, and that users delete, empty and rotate."""

import errno
import math
import os
from time import monotonic

from tracetui.spans.model.system import pread
from tracetui.tracers import system
from tracetui.tracers.recorder.destination import Destination, resolved
from tracetui.tracers.signals import reraise_if_from_signal
from tracetui.tracers.system import native

_FLOOR = 256 << 20
"""Bytes of the disk that are left to the program, or a twentieth of a smaller disk."""
_BETWEEN_LOOKS = 256 << 10
"""Bytes written between two looks at the free space."""


class LogFile(Destination):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._name = os.fsencode(path)
        self._inode = -1
        self._size = 0  # the least that the file can hold
        self._allowance = 0
        self._is_torn = False
        self._trusted_until = 0.0

    def check(self, in_passing: bool = False) -> int | None:
        """A `stat` costs more than the write.

        So `in_passing`, for a line that is written again should the file turn out to be gone, skips
        it within a millisecond of the last one.
        """
        now = monotonic()
        if in_passing and now < self._trusted_until:
            return self.generation
        if now < self._rest_until:
            return None
        try:
            if not self._is_at_path():
                self._open()
            if self._size >= self.max_size and self._rotate():
                self._open()
            if self._allowance <= 0:
                self._claim_space(0)
        except OSError as error:
            self._failed(error)
            return None
        self._trusted_until = now + 0.001
        return self.generation

    def append(self, lines: bytes) -> bool:
        try:
            if self._fd < 0:  # a finalizer has written an event since `check`
                self._open()
            self._allowance -= len(lines)
            if self._allowance < 0:
                self._claim_space(len(lines))
            self._write(lines)
        except OSError as error:
            self._failed(error)
            return False
        if not system.KEEPS_FILES_OPEN:
            self.close()
        return True

    def _write_waiting(self, patience: float) -> bool:
        """Deferred lines may go below the floor: they are few, and they show what was lost."""
        if not self._deferred:
            return True
        try:
            if not self._is_at_path():
                self._open()
            if len(self._deferred) < self._free_and_floor()[0] / 8:
                self._write(self._deferred)
                self._deferred = b""
        except OSError as error:
            self._failed(error)
        if not system.KEEPS_FILES_OPEN:
            self.close()
        return not self._deferred

    def before_run(self) -> None:
        """Rotate a file that is nearly full now, so as not to cut the run in two."""
        nearly = 0.9 * self.max_size
        # Another process may have rotated it since the last look.
        if self._size >= nearly and self.check() is not None and self._size >= nearly:
            try:
                self._rotate()
            except OSError as error:
                self._failed(error)

    def close(self) -> None:
        super().close()
        self._trusted_until = 0.0

    def _failed(self, error: OSError) -> None:
        self._trusted_until, self._allowance = 0.0, 0
        if not system.KEEPS_FILES_OPEN:
            self.close()
        super()._failed(error)

    def _is_at_path(self) -> bool:
        """Whether the path still leads to the open file, with all that was written to it."""
        if self._fd < 0:
            return False
        try:
            found = native.stat(self._name)
        except OSError as error:
            reraise_if_from_signal(error)
            return False
        if found.st_ino != self._inode or found.st_size < self._size:
            return False
        if found.st_size > self._size:  # another process wrote, and may have been killed
            self._size = found.st_size
            self._is_torn = self._is_mid_line()
        return True

    def _open(self) -> None:
        try:
            fd = system.open_to_append(self.path)
        except FileNotFoundError:
            system.make_folder_for(self.path)
            fd = system.open_to_append(self.path)
        self._use(fd)
        found = native.fstat(fd)
        if found.st_ino != self._inode or found.st_size < self._size:
            self.generation += 1
            self.repeated = 0
        self._inode, self._size = found.st_ino, found.st_size
        self._is_torn = self._is_mid_line()

    def _is_mid_line(self) -> bool:
        return self._size > 0 and pread(self._fd, 1, self._size - 1) not in (b"\n", b"")

    def _write(self, lines: bytes) -> None:
        if self._is_torn:
            lines = b"\n" + lines
        written = system.append(self._fd, lines)
        self._size += written
        self._is_torn = written < len(lines)
        if self._is_torn:
            raise OSError(errno.ENOSPC, "the disk is full")

    def _claim_space(self, size: int) -> None:
        free, floor = self._free_and_floor()
        if free - size < floor:
            raise OSError(errno.ENOSPC, f"it leaves the disk's last {floor >> 20} MiB free")
        self._allowance = int(min(free - size - floor, _BETWEEN_LOOKS))
        if self._deferred:
            self._write(self._deferred)
        self._recovered()

    def _free_and_floor(self) -> tuple[float, int]:
        free, total = system.disk_space(self._fd, self.path)
        if not total:  # some network file systems do not say
            return math.inf, 0
        return free, min(_FLOOR, total // 20)

    def _rotate(self) -> bool:
        """Rename the file to `NAME.1`, unless another process is doing so or has done."""
        # A file that holds little but the starts of open spans would be renamed at each event.
        if self._size < 2 * self.repeated or not system.try_lock(self._fd):
            return False
        try:
            if self._is_at_path():
                system.replace(real := resolved(self.path), f"{real}.1")
        except OSError as error:
            if system.is_in_use(error):  # the log grows on, until that program lets go
                return False
            raise
        finally:
            system.unlock(self._fd)
        return True
