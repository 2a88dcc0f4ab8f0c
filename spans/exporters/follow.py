"""The spans of a growing log, each given once, when nothing more will be learnt of it."""

import contextlib
from collections.abc import Callable, Iterator

from tracetui.spans.exporters.checkpoint import Checkpoint, span_key
from tracetui.spans.exporters.position import FileProgress, Position, last_written
from tracetui.spans.log import Log
from tracetui.spans.log.run_reader import RunReader
from tracetui.spans.log.source import Source
from tracetui.spans.model.errors import RunGone
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_READERS_KEPT = 256
_LOST = "spans are lost: a file of the log was emptied or deleted before they were sent"
_GONE = "the file that the last export read is gone, with any spans added to it since"


class Follower:
    """Call `news`, then `delivered` for the spans that arrived, then `commit`; and repeat.

    `wanted` says whether to give a run, by its id. It is asked again as the run grows.
    """

    def __init__(self, log: Log, wanted: Callable[[str], bool], checkpoint: Checkpoint) -> None:
        self.has_read_all = False
        """False if a file was rewritten under the last `news`."""
        self.notes: list[str] = []
        """For the user, about files that went before they had been exported."""
        self.has_lost_lines = False
        self._log, self._wanted, self._checkpoint = log, wanted, checkpoint
        self._paths = list(log.paths)
        self._position = checkpoint.position() or Position.first(self._paths)
        self._is_resuming = True
        self._was_rotated = bool(self._position.rotated_files(self._paths))
        self._generation, self._version = log.generation, -1
        self._files: tuple[int, int] | None = None
        self._sizes: dict[int, int] = {}
        self._ends: dict[Source, int] = {}
        self._written = 0
        self._has_released = False
        self._revisions: dict[str, int] = {}
        self._open: dict[str, RunReader] = {}
        self._waiting: dict[str, int] = {}
        self._undelivered: set[tuple[str, int]] = set()
        for path in self._position.renamed_files(self._paths):
            log.add(path)

    @property
    def waiting(self) -> int:
        """How many spans have been held back because they have not ended."""
        return sum(self._waiting.values())

    def watch(self) -> None:
        """Open any new file of the log, before rotation deletes it. Call it often while waiting."""
        log = self._log
        log.poll()
        if self._files != _files_of(log):
            self._files = _files_of(log)
            for path in self._position.rotated_files(self._paths):
                log.add(path)
        self._position.measure(log)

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
        keys = [(span.trace, span_key(span.id, span.end)) for span in spans]
        self._checkpoint.add(keys)
        self._undelivered.difference_update(keys)

    def commit(self) -> None:
        """Save the position, and let go of the files that rotation has deleted."""
        if self.has_read_all:
            self._position.advance(self._sizes, self._written)
            self._save()
            if self._log.generation == self._generation:
                self._release()

    def _release(self) -> None:
        log = self._log
        if self._has_released and not self._undelivered:
            self._checkpoint.keep_only(log.traces())
        # One that came and went in an outage has not been read yet.
        if all(self._ends.get(each) == each.end for each in log.index.sources if each.is_spent):
            log.release_deleted()
        self._has_released = log.generation != self._generation

    def _note_gone(self, gone: list[FileProgress]) -> None:
        if any(file.size > file.exported for file in gone):
            self.has_lost_lines = True
            self.notes.append(_LOST)
        elif self._is_resuming and any(file.is_current for file in gone):
            # A log that rotation overtook had grown. One that was only deleted may not have.
            self.has_lost_lines = self._was_rotated
            self.notes.append(_GONE)
        self._is_resuming = False

    def _save(self) -> None:
        """Once a span has been refused the saved position stays, so that a restart sends it."""
        if not self._undelivered:
            self._checkpoint.save(self._position)

    def _read(self) -> list[str]:
        """Returns the runs that have grown."""
        log = self._log
        self._written = last_written(self._paths)
        while log.read(1.0, keep_deleted=True) or self._files != _files_of(log):
            self.watch()
        self._sizes = self._position.measure(log)
        self._note_gone(self._position.take_gone(self._sizes))
        self._ends = {source: source.end for source in log.index.sources}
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
                yield run, self._new(trace, ended)

    def _set_waiting(self, trace: str, reader: RunReader | None, count: int) -> None:
        self._open.pop(trace, None)
        self._waiting.pop(trace, None)
        if count and reader:
            self._waiting[trace] = count
            if len(self._open) < _READERS_KEPT:
                self._open[trace] = reader

    def _new(self, trace: str, spans: list[Span]) -> list[Span]:
        delivered, new = self._checkpoint.delivered(trace), []
        for span in spans:
            key = span_key(span.id, span.end)
            is_sent = key in delivered or span_key(span.id, None) in delivered
            if not is_sent and (trace, key) not in self._undelivered:
                self._undelivered.add((trace, key))
                new.append(span)
        return new


def _files_of(log: Log) -> tuple[int, int]:
    """It changes whenever a file comes or goes."""
    return log.generation, len(log.index.sources)


def _ended(run: Run) -> list[Span]:
    # Only the tracer tells who writes. Without that, a span with no end may get one later.
    is_final = run.writer is not None or run.root.end is not None
    return [s for s in run.spans if s.end is not None or (is_final and s.status != "running")]
