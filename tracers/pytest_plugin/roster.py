"""pytest's side of the folder that `running_test` describes."""

import contextlib
import os
from io import FileIO

import msgspec

from tracetui.tracers.recorder.running_test import RUNS_FILE, TEST_FILE, RunningTest, TestRun

_decode = msgspec.json.Decoder(TestRun).decode


class Roster:
    """Its files stay open, so that a test's mocks of the file system do not reach them."""

    def __init__(self, folder: str) -> None:
        os.makedirs(folder, exist_ok=True)
        self.folder = folder
        self._test = FileIO(os.path.join(folder, TEST_FILE), "w")
        self._runs = FileIO(os.path.join(folder, RUNS_FILE), "a+")
        self._runs.seek(0)
        self._unfinished = b""
        self._found: list[TestRun] = []

    def announce(self, test: RunningTest | None) -> None:
        """It overwrites the line, as some file systems wait for the disk if a file is emptied."""
        self._test.seek(0)
        self._test.write(msgspec.json.encode(test) + b"\n")

    def runs_of(self, test: RunningTest) -> list[TestRun]:
        """So far, in any process. Those of earlier tests are forgotten."""
        *lines, self._unfinished = (self._unfinished + self._runs.readall()).split(b"\n")
        for line in lines:
            with contextlib.suppress(ValueError):  # cut short by a full disk
                self._found.append(_decode(line))
        self._found = [run for run in self._found if run.attempt == test.attempt]
        return self._found

    def close(self) -> None:
        self._test.close()
        self._runs.close()
