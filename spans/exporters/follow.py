"""The spans of a growing log, each given once, when nothing more will be learnt of it."""

import contextlib
from collections.abc import Callable, Iterator

from tracetui.spans.exporters.checkpoint import Checkpoint, span_key
from tracetui.spans.exporters.followed_files import FollowedFiles
from tracetui.spans.log import Log
from tracetui.spans.log.run_reader import RunReader
from tracetui.spans.model.errors import RunGone
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_READERS_KEPT = 256


class Follower:
    """Call `news`, then `delivered` for the spans that arrived, then `commit`; and repeat.

    `wanted` says whether to give a run, by its id. It is asked again as the run grows.
    """

    def __init__(self, log: Log, wanted: Callable[[str], bool], checkpoint: Checkpoint) -> None:
        self.has_read_all = False
        """False if a file was rewritten under the last `news`."""
        self.files = FollowedFiles(log, checkpoint.position())
        self._log, self._wanted, self._checkpoint = log, wanted, checkpoint
        self._generation, self._version = log.generation, -1
        self._has_released = False
        self._file_runs: set[str] = set()
        self._revisions: dict[str, int] = {}
        self._open: dict[str, RunReader] = {}
        self._waiting: dict[str, int] = {}
        self._undelivered: set[tuple[str, int]] = set()

    @property
    def waiting(self) -> int:
        """How many spans have been held back because they have not ended."""
        return sum(self._waiting.values())

    def news(self) -> Iterator[tuple[Run, list[Span]]]:
        """Read what the log has gained."""
        self.has_read_all = False
        grown = self._read()
        with contextlib.suppress(RunGone):
            # An open run changes without a line, when its writer dies.
            for trace in dict.fromkeys([*self._open, *grown]):
                if self._log.generation != self._generation:
                    return
                yield from self._news_of(trace)
            self.has_read_all = True

    def delivered(self, spans: list[Span]) -> None:
        keys = [(self._run_key(span.trace), span_key(span.id, span.end)) for span in spans]
        self._checkpoint.add(keys)
        self._undelivered.difference_update(keys)

    def commit(self) -> None:
        """Save the position, and let go of the files that rotation has deleted."""
        if not self.has_read_all:
            return
        self.files.advance()
        self._save()
        if self._log.generation == self._generation:
            if self._has_released and not self._undelivered:
                self._checkpoint.keep_only(map(self._run_key, self._log.traces()))
            self._has_released = self.files.release_deleted()

    def _run_key(self, trace: str) -> str:
        """Spans with no ids form a run that is named after their file, which rotation renames."""
        return "" if trace in self._file_runs else trace

    def _save(self) -> None:
        """Once a span has been refused the saved position stays, so that a restart sends it."""
        if not self._undelivered:
            self._checkpoint.save(self.files.position)

    def _read(self) -> list[str]:
        """Returns the runs that have grown."""
        log = self._log
        self.files.read()
        self._file_runs.update(source.file_run for source in log.index.sources)
        self._save()
        if log.generation != self._generation:
            self._generation, self._revisions = log.generation, {}
            self._open, self._waiting = {}, {}
        if log.version == self._version:
            return []
        self._version, known = log.version, self._revisions
        return [trace for trace in log.traces() if known.get(trace) != log.revision(trace)]

    def _news_of(self, trace: str) -> Iterator[tuple[Run, list[Span]]]:
        if trace not in self._log:  # it has joined the run of its parent
            self._set_waiting(trace, None, 0)
            return
        self._revisions[trace] = self._log.revision(trace)
        if trace in self._open or self._wanted(trace):
            reader = self._open.get(trace) or self._log.reader(trace)
            run, version = reader.run, reader.run.version
            reader.read()
            if run.version != version:
                ended = _ended(run)
                self._set_waiting(trace, reader, len(run.spans) - len(ended))
                yield run, self._new(self._run_key(trace), ended)

    def _set_waiting(self, trace: str, reader: RunReader | None, count: int) -> None:
        self._open.pop(trace, None)
        self._waiting.pop(trace, None)
        if count and reader:
            self._waiting[trace] = count
            if len(self._open) < _READERS_KEPT:
                self._open[trace] = reader

    def _new(self, run: str, spans: list[Span]) -> list[Span]:
        delivered, new = self._checkpoint.delivered(run), []
        for span in spans:
            key = span_key(span.id, span.end)
            is_sent = key in delivered or span_key(span.id, None) in delivered
            if not is_sent and (run, key) not in self._undelivered:
                self._undelivered.add((run, key))
                new.append(span)
        return new


def _ended(run: Run) -> list[Span]:
    # Only the tracer tells who writes. Without that, a span with no end may get one later.
    is_final = run.writer is not None or run.root.end is not None
    return [s for s in run.spans if s.end is not None or (is_final and s.status != "running")]
