"""Which test is running, and which runs it has made: a folder that pytest shares with its children.

A file names the test, and not a variable, because a server or a pool outlives the test that started
it.
"""

import os
from functools import lru_cache
from hashlib import sha256

import msgspec

from tracetui.tracers.recorder.destination import Destination, resolved
from tracetui.tracers.recorder.logfile import LogFile
from tracetui.tracers.recorder.options import Fields, Options
from tracetui.tracers.signals import reraise_if_from_signal
from tracetui.tracers.system import read_file

VARIABLE = "TRACETUI_TESTS"
PHASE = "test_phase"
TEST_FILE, RUNS_FILE = "test", "runs"

folder = os.environ.get(VARIABLE)
"""None outside a traced pytest session."""


class RunningTest(msgspec.Struct, frozen=True):
    """The first line of `TEST_FILE`, which is `null` between tests."""

    attempt: str
    """New each time that a test begins, as a flaky one is run again."""
    id: str
    phase: str
    log: str
    """The session's. A log of the test's own is left as it would be without the session."""

    def labels(self, options: Options) -> Fields:
        """What a run's metadata says of it."""
        labels = {"test": self.id if options.content else _without_parameters(self.id)}
        return labels if self.phase == "call" else labels | {PHASE: self.phase}

    def add_run(self, trace: str, root: str) -> None:
        line = msgspec.json.encode(TestRun(self.attempt, trace, root)) + b"\n"
        append(_runs_file(folder), line)


class TestRun(msgspec.Struct, frozen=True):
    """A line of `RUNS_FILE`."""

    attempt: str
    trace: str
    root: str


_decode = msgspec.json.Decoder(RunningTest | None).decode


def traced_to(log: Destination) -> RunningTest | None:
    """The running test, if `log` is its session's."""
    test = read(folder) if folder else None
    is_same = test and (test.log == log.path or resolved(test.log) == resolved(log.path))
    return test if is_same else None


def read(folder: str) -> RunningTest | None:
    try:
        line = read_file(f"{folder}/{TEST_FILE}").partition(b"\n")[0]
        test: RunningTest | None = _decode(line)
    except (OSError, ValueError) as error:  # the session is over, or has not begun
        reraise_if_from_signal(error)
        return None
    return test


def append(log: Destination, lines: bytes) -> None:
    with log.lock:
        if log.check() is not None:
            log.append(lines)


@lru_cache(maxsize=1)
def _runs_file(folder: str) -> LogFile:
    return LogFile(f"{folder}/{RUNS_FILE}")


def _without_parameters(test: str) -> str:
    """They are inputs, so a digest takes their place."""
    file, separator, name = test.partition("::")
    function, _, parameters = name.partition("[")
    digest = f"[{sha256(parameters.encode()).hexdigest()[:8]}]" if parameters else ""
    return file + separator + function + digest
