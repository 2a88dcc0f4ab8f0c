"""One path of a log. A file or pipe becomes JSON lines that can be read at any offset."""

import contextlib
import os
import stat
from array import array
from collections.abc import Iterator
from io import FileIO
from zlib import crc32

from tracetui.spans.log.containers import LONG_LINE, MAX_DOCUMENT, layout_of, unpack
from tracetui.spans.log.parse import PADDING, Pages
from tracetui.spans.model import system
from tracetui.spans.model.errors import InputError, RunGone
from tracetui.spans.model.json_codec import loads

CHUNK = 1 << 17
"""Bytes read at a time. Larger buffers come from the system each time, which is slower."""
_STDIN = "-"
_MARK_BYTES = 4096

Identity = tuple[int, int]
"""A file's device and inode."""


class Rewritten(RunGone):
    """A file was truncated or replaced, so what was read from it no longer holds."""


class Source:
    """JSON lines are read where they lie. All else is unpacked into a temporary file first."""

    def __init__(self, path: str, opened: set[Identity], *, follow: bool, named: bool) -> None:
        """`opened` is shared by a log's sources: one that finds its file there stays empty."""
        self.path = path
        self.named = named
        """Whether the user gave this path, not just its folder."""
        self.end = 0
        """Where the whole lines end."""
        self.size = 0
        self.problem: str | None = None
        """Why it cannot be read, or not to its end."""
        self.missing = False
        self.identity: Identity | None = None
        self.is_rotated = False
        """Whether another file has taken its path. It is still followed, by its descriptor."""
        self.is_spent = False
        """Whether, at the last `poll`, it had been rotated away and deleted."""
        self.files: list[str] = []
        """What is in it, if it is a folder."""
        self.unpacking = False
        """Whether more can be unpacked at once."""
        self.line_numbers: array[int] = array("q")
        """The line of the input that each line came from, if that is not the same."""
        self.pages: Pages = set()
        self.file_run = f"{crc32(os.fsencode(os.path.abspath(path))):08x}"
        """The run of those of its spans that have no trace, parent or id."""
        self._follow, self._opened = follow, opened
        self._origin: FileIO | None = None
        self._lines: FileIO | None = None
        self._feed: Iterator[bytes] | None = None
        self.is_pipe = path == _STDIN
        self._seen: tuple[int, ...] = ()
        self._mark = 0, b""  # the end and the last bytes of what was read, to know the file by
        if self.is_pipe:  # at once, before a caller reopens the keyboard as standard input
            try:
                self._origin = FileIO(os.dup(0))
            except OSError as error:
                raise InputError(f"cannot read standard input: {error.strerror}") from None

    @property
    def name(self) -> str:
        return "standard input" if self.path == _STDIN else self.path

    @property
    def pipe(self) -> int | None:
        """The descriptor to watch, if it is a pipe that may still bring more."""
        origin = self._origin
        return origin.fileno() if origin and self.is_pipe and self._feed else None

    @property
    def share_unpacked(self) -> float:
        """How much of the file has become lines, as far as that can be known."""
        return self._mark[0] / self._seen[2] if self.unpacking and self._seen else 1.0

    def poll(self) -> None:
        """Look for more lines, and move `end` past them. Raises `Rewritten`."""
        try:
            if not self.is_pipe and not self._has_news():
                return
            if self._lines is None:
                self._begin()
            if self._feed is not None:
                self._unpack()
        except Rewritten:
            raise
        except (OSError, InputError) as error:
            self.problem = getattr(error, "strerror", None) or str(error)
            self._feed, self.unpacking = None, False
        if self._lines is not None:
            self._find_end(os.fstat(self._lines.fileno()).st_size)

    def adopt(self, file: FileIO) -> bool:
        """Read a file that was at the path once. If the log has it already, it is closed."""
        found = os.fstat(file.fileno())
        if (identity := (found.st_dev, found.st_ino)) in self._opened:
            file.close()
            return False
        self._origin, self.identity, self.is_rotated = file, identity, True
        self._opened.add(identity)
        return True

    def read(self, low: int, high: int) -> bytes:
        """Call `verify` afterwards: the bytes may be fewer, or another log's."""
        return _pread(self._lines, low, high)

    def verify(self) -> None:
        """Raises `Rewritten` unless all that `read` has given is of the file that was indexed."""
        is_unpacked = self._lines is not self._origin
        if not is_unpacked and not self.is_intact:
            raise self.rewritten()

    @property
    def is_intact(self) -> bool:
        end, mark = self._mark
        size = min(end, _MARK_BYTES)
        return len(mark) == size and _pread(self._origin, end - size, end) == mark

    def stat(self) -> os.stat_result:
        assert self._origin is not None
        return os.fstat(self._origin.fileno())

    def line_start(self, at: int, floor: int = 0) -> int:
        """Where the line that holds offset `at` begins; no lower than `floor`."""
        high, step = at, 4096
        while high > floor:
            if at - high > MAX_DOCUMENT:
                self.verify()
                raise InputError(f"{self.name} has a line of over {MAX_DOCUMENT >> 20} MiB")
            low = max(floor, high - step)
            if (found := self.read(low, high).rfind(b"\n")) >= 0:
                return low + found + 1
            high, step = low, min(4 * step, LONG_LINE)
        return floor

    def close(self) -> None:
        for file in (self._origin, self._lines):
            if file is not None:
                file.close()
        self._origin = self._lines = self._feed = None
        if self.identity is not None:
            self._opened.discard(self.identity)

    def rewritten(self) -> Rewritten:
        return Rewritten(f"{self.name} was truncated or replaced while it was being read")

    def _has_news(self) -> bool:
        if (found := self._look()) is None:
            return False
        self.is_spent = self.is_rotated and not found.st_nlink
        seen = system.file_version(found)
        if seen == self._seen:
            return self.unpacking
        if self._origin is None:
            is_new = self._open(found)  # if it is locked, the next look tries again
            self._seen = seen
            return is_new
        self._seen = seen
        if not self.is_intact or (self.problem and not self.is_rotated):
            raise self.rewritten()
        return True

    def _look(self) -> os.stat_result | None:
        """The state of the open file, or else of that at the path. None if there is no file."""
        if self.is_rotated:
            return self.stat()
        try:
            found = os.stat(self.path)
        except FileNotFoundError:
            self.missing = True
            return self.stat() if self._origin else None
        self.missing = False
        if self.identity not in (None, (found.st_dev, found.st_ino)):
            if not self._follow:
                raise self.rewritten()
            self.is_rotated = True
            return self.stat()
        if not stat.S_ISDIR(found.st_mode):
            return found
        self.files, self.problem = _files_in(self.path), None
        return None

    def _open(self, found: os.stat_result) -> bool:
        if (found.st_dev, found.st_ino) in self._opened:
            return False
        self.is_pipe = not stat.S_ISREG(found.st_mode)
        self._origin = FileIO(system.open_to_read(self.path, wait=not self._follow))
        self.problem = None
        found = self.stat()
        self.identity = found.st_dev, found.st_ino
        self._opened.add(self.identity)
        return True

    def _move_mark(self, end: int) -> None:
        mark = _pread(self._origin, max(0, end - _MARK_BYTES), end)
        if not self.is_intact:
            raise self.rewritten()
        self._mark = end, mark

    def _begin(self) -> None:
        assert self._origin is not None
        if not self.is_pipe:
            head = system.pread(self._origin.fileno(), 1 << 16, 0)
            if not head:
                return
            layout = layout_of(head) or layout_of(system.pread(self._origin.fileno(), LONG_LINE, 0))
            if layout == "lines":
                self._lines = self._origin
                return
        import tempfile

        with tempfile.TemporaryFile() as file:  # it lasts until its last descriptor is closed
            self._lines = FileIO(os.dup(file.fileno()), "r+")
        self._feed = unpack(self._chunks(self._origin.fileno()), self.line_numbers, self.pages)

    def _chunks(self, fd: int) -> Iterator[bytes]:
        while True:
            if self.is_pipe and self._follow and not system.is_readable(fd):
                yield b""
                continue
            chunk = os.read(fd, CHUNK) if self.is_pipe else system.pread(fd, CHUNK, self._mark[0])
            if not self.is_pipe:
                self._move_mark(self._mark[0] + len(chunk))
            if not chunk and (self.is_pipe or not self._follow):
                return
            yield chunk

    def _unpack(self) -> None:
        """Go on for a little while, so that a caller can take turns with the keyboard."""
        assert self._feed is not None and self._lines is not None
        pieces, size = [], 0
        try:
            for piece in self._feed:
                pieces.append(piece)
                size += len(piece)
                if not piece or size >= CHUNK or len(pieces) >= 64:
                    self.unpacking = bool(piece) or not self._follow
                    return
            self._feed, self.unpacking = None, False
        finally:
            with system.file_position, open(self._lines.fileno(), "ab", closefd=False) as out:
                out.writelines(pieces)

    def _find_end(self, size: int) -> None:
        if size <= self.size:
            return
        known, self.size = self.size, size
        last_line = self.line_start(size, known)
        if last_line > known:
            self.end = last_line
        # A last line may lack its newline, or be half written.
        ends_an_object = self.read(max(self.end, size - 8), size).rstrip(PADDING).endswith(b"}")
        if ends_an_object and not self.unpacking:
            with contextlib.suppress(ValueError, RecursionError):
                loads(self.read(self.end, size).strip(PADDING))
                self.end = size
        if not self._follow and not self.unpacking:
            self.end = size
        if self._lines is self._origin:
            self._move_mark(size)


def _files_in(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(entry.path for entry in entries if entry.is_file() and entry.name[0] != ".")


def _pread(file: FileIO | None, low: int, high: int) -> bytes:
    try:
        return system.pread(file.fileno(), high - low, low) if file else b""
    except (ValueError, OSError):
        if file and file.closed:  # by another thread, as the log started over
            return b""
        raise
