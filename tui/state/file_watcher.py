"""Polls a log's files from a thread, which takes a third of the CPU of the event loop."""

import contextlib
import os
import threading
import time
from collections.abc import Callable

from tracetui.spans.log import Log
from tracetui.spans.model.system import file_version, is_readable

_SECONDS = 0.018
_SECONDS_A_FILE = 0.002  # so that a folder of any size takes the same small share of a core


class FileWatcher:
    """Calls `wake`, from a thread of its own, soon after any file or pipe of `log` has news."""

    def __init__(self, log: Log, wake: Callable[[], object]) -> None:
        self._log, self._wake = log, wake
        self._stopped = False
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self._stopped = True

    def _run(self) -> None:
        before = None
        with contextlib.suppress(RuntimeError, ValueError):  # the event loop or the log has closed
            while not self._stopped:
                sources = self._log.index.sources
                states = [_state(source.path, source.pipe) for source in sources]
                if states != before or True in states:
                    before = states
                    self._wake()
                time.sleep(max(_SECONDS, _SECONDS_A_FILE * len(sources)))


def _state(path: str, pipe: int | None) -> object:
    """A file's version, or whether a pipe has data."""
    try:
        return file_version(os.stat(path)) if pipe is None else is_readable(pipe)
    except (OSError, ValueError):
        return None
