"""Where an export stands in the files of a log that is rotated, also while no export runs."""

import contextlib
import os
import re
from collections.abc import Iterator
from zlib import crc32

from msgspec import Struct

from tracetui.spans.log import Log
from tracetui.spans.model.system import open_to_read

_HEAD_BYTES = 4096
_ROTATED_SUFFIX = r"[.-]\d[\d._T-]*(\.gz)?"  # .1, .2.gz, -20270102


class FileProgress(Struct):
    inode: int
    size: int = 0
    exported: int = 0
    is_current: bool = False
    """Whether it had not been rotated yet."""


class Position(Struct):
    since: int
    """Rotated files that were last written before this time, in nanoseconds, are done with."""
    files: dict[int, FileProgress] = {}
    """By a checksum of the first line, which a file keeps when it is renamed, copied or packed."""

    @classmethod
    def first(cls, paths: list[str]) -> "Position":
        """What was rotated away before the first export was not asked for."""
        return cls(max((status.st_mtime_ns + 1 for _, status in _rotated(paths)), default=0))

    def rotated_files(self, paths: list[str]) -> list[str]:
        """The files that rotation has made of `paths`, and that may hold more to export."""
        return [name for name, status in _rotated(paths) if status.st_mtime_ns >= self.since]

    def renamed_files(self, paths: list[str]) -> Iterator[str]:
        """The files that the last export read, whatever they are called now."""
        inodes = {file.inode for file in self.files.values()}
        for folder in {os.path.dirname(path) for path in paths}:
            for name, status in _files_in(folder, ".*"):
                if status.st_ino in inodes and self._knows(name):
                    yield name

    def measure(self, log: Log) -> dict[int, int]:
        """Take note of the log's files. Returns their sizes, under the keys of `files`."""
        sizes = {}
        current = {status.st_ino for _, status in _regular_files(log.paths)}
        for source in log.index.sources:
            head = _head(source.read(0, _HEAD_BYTES))
            if head is not None and source.identity and not source.is_pipe:
                file = self.files.setdefault(head, FileProgress(0))
                file.inode, file.size = source.identity[1], source.end
                file.is_current = file.inode in current
                sizes[head] = source.end
        return sizes

    def take_gone(self, sizes: dict[int, int]) -> list[FileProgress]:
        """Remove the files that `measure` did not find, and return them."""
        return [self.files.pop(head) for head in self.files.keys() - sizes.keys()]

    def advance(self, sizes: dict[int, int], since: int) -> None:
        """Record that the files have been exported up to `sizes`."""
        self.since = max(self.since, since)
        for head, size in sizes.items():
            self.files[head].exported = size

    def _knows(self, name: str) -> bool:
        """An inode alone does not tell: that of a deleted file goes to the next new one."""
        with contextlib.suppress(OSError), open(open_to_read(name), "rb") as file:
            return _head(file.read(_HEAD_BYTES)) in self.files
        return False


def last_written(paths: list[str]) -> int:
    """By the file system's clock, which may not be ours."""
    return max((status.st_mtime_ns for _, status in _regular_files(paths)), default=0)


def _head(data: bytes) -> int | None:
    """None until the first line is whole."""
    line, newline, _ = data.partition(b"\n")
    return crc32(line) if newline or len(line) == _HEAD_BYTES else None


def _rotated(paths: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    for folder, name in map(os.path.split, paths):
        yield from _files_in(folder, re.escape(name) + _ROTATED_SUFFIX)


def _files_in(folder: str, pattern: str) -> Iterator[tuple[str, os.stat_result]]:
    with contextlib.suppress(OSError):
        names = filter(re.compile(pattern).fullmatch, os.listdir(folder or "."))
        yield from _regular_files([os.path.join(folder, name) for name in sorted(names)])


def _regular_files(names: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    for name in filter(os.path.isfile, names):
        with contextlib.suppress(OSError):
            yield name, os.stat(name)
