"""Opens each new file of a log as it appears, since rotation may delete it before the next read."""

import contextlib
import os
import stat
import threading
from collections import deque
from collections.abc import Callable, Iterator
from io import FileIO

from tracetui.spans.log.source import Identity, Source
from tracetui.spans.model.system import open_to_read

_SECONDS_A_PATH = 0.004


class Catcher:
    """It has a thread, so that it also looks while its owner is indexing or sending."""

    def __init__(self, sources: Callable[[], list[Source]]) -> None:
        self._sources = sources
        self._last: dict[str, Identity] = {}
        self._caught: deque[tuple[str, FileIO]] = deque()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def take(self) -> Iterator[tuple[str, FileIO]]:
        """Each file, with the path that it had. The caller closes it."""
        while self._caught:
            yield self._caught.popleft()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        for _, file in self.take():
            file.close()

    def _run(self) -> None:
        paths: set[str] = set()
        while not self._stop.wait(_SECONDS_A_PATH * (len(paths) or 1)):
            paths = {each.path for each in self._sources() if not (each.is_pipe or each.is_rotated)}
            for path in paths:
                with contextlib.suppress(OSError):
                    self._look(path)

    def _look(self, path: str) -> None:
        found = os.stat(path)
        identity = found.st_dev, found.st_ino
        if stat.S_ISREG(found.st_mode) and identity != self._last.get(path):
            self._caught.append((path, FileIO(open_to_read(path, wait=False))))
            self._last[path] = identity
