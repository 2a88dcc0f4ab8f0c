"""The files behind a log's paths, as folders fill and files are rotated."""

import contextlib
import os
from io import FileIO

from tracetui.spans.log.source import Identity, Source
from tracetui.spans.model.system import allow_many_files

_MANY_FILES = 32


class Sources:
    """Each file is read once, whatever its names. One that was rotated away stays in the log."""

    def __init__(self, paths: list[str], *, follow: bool) -> None:
        self.all: list[Source] = []
        """It only grows, until `start_over` replaces it."""
        self._paths, self._follow = paths, follow
        self._watched: set[str] = set()
        self._opened: set[Identity] = set()
        self.start_over(keep_deleted=False)

    def poll(self) -> None:
        """Raises `Rewritten`."""
        for source in self.all:  # which grows meanwhile
            was_rotated = source.is_rotated
            source.poll()
            for file in source.files:
                self._watch(file, named=False)
            if source.is_rotated and not was_rotated:
                self._watch_successor(source)

    def add(self, path: str, file: FileIO | None = None) -> None:
        """Read `file`, or else the one that is at `path` now, whatever becomes of the name."""
        source = Source(path, self._opened, follow=self._follow, named=False)
        if file is not None and not source.adopt(file):
            return
        source.poll()
        if source.identity is not None:
            source.is_rotated = True
            self.all.append(source)

    def start_over(self, *, keep_deleted: bool) -> None:
        """Open the paths anew. Pipes stay, as they cannot be read twice, and rotated files.

        If the aim is only to drop deleted files, all others stay: they may have been rotated since.
        """
        before, self.all = self.all, []
        for source in before:
            is_wanted = source.is_rotated if keep_deleted else not source.is_spent
            if source.is_pipe or (is_wanted and source.is_intact):
                self.all.append(source)
            else:
                source.close()
        self._watched = {source.path for source in self.all if not source.is_rotated}
        for path in self._paths:
            self._watch(path, named=True)

    def _watch(self, path: str, *, named: bool) -> None:
        if path not in self._watched:
            self._watched.add(path)
            if len(self._watched) == _MANY_FILES:
                allow_many_files()  # each stays open, so that it can be read once it is deleted
            self.all.append(Source(path, self._opened, follow=self._follow, named=named))

    def _watch_successor(self, old: Source) -> None:
        # After two rotations between looks, the file in the middle is at NAME.1.
        with contextlib.suppress(OSError):
            if os.stat(f"{old.path}.1").st_mtime_ns >= old.stat().st_mtime_ns:
                self.add(f"{old.path}.1")
        self._watched.discard(old.path)
        self._watch(old.path, named=old.named)
