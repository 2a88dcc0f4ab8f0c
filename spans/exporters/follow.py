"""The spans of a growing log, each given once, when nothing more will be learnt of it."""

from array import array
from collections.abc import Callable, Iterator

from tracetui.spans.log import Log
from tracetui.spans.log.run_reader import RunReader
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_READERS_KEPT = 256


class Follower:
    """`wanted` says whether to give a run, by its id. It is asked again as the run grows."""

    def __init__(self, log: Log, wanted: Callable[[str], bool]) -> None:
        self._log, self._wanted = log, wanted
        self._generation, self._version = log.generation, -1
        self._revisions: dict[str, int] = {}
        self._open: dict[str, RunReader] = {}
        self._waiting: dict[str, int] = {}
        self._given: dict[str, array[int]] = {}  # hashes of ids, as a late span may yet come

    @property
    def waiting(self) -> int:
        """How many spans have been held back because they have not ended."""
        return sum(self._waiting.values())

    def news(self) -> Iterator[tuple[Run, list[Span]]]:
        """Read what the log has gained."""
        log = self._log
        while log.read(1.0):
            pass
        if log.generation != self._generation:
            self._generation, self._revisions, self._open = log.generation, {}, {}
            self._waiting = {}
        grown = []
        if log.version != self._version:
            self._version, known = log.version, self._revisions
            grown = [trace for trace in log.traces() if known.get(trace) != log.revision(trace)]
        # An open run changes without a line, when its writer dies.
        for trace in dict.fromkeys([*self._open, *grown]):
            if trace not in log:  # it has joined the run of its parent
                del self._open[trace]
                continue
            self._revisions[trace] = log.revision(trace)
            if trace in self._open or self._wanted(trace):
                reader = self._open.get(trace) or log.reader(trace)
                version = reader.run.version
                reader.read()
                if reader.run.version != version and (spans := self._ended(trace, reader)):
                    yield reader.run, spans

    def _ended(self, trace: str, reader: RunReader) -> list[Span]:
        run, given = reader.run, self._given.setdefault(trace, array("q"))
        known = set(given)
        new = [span for span in run.spans if hash(span.id) not in known]
        # Only the tracer tells who writes. Without that, a span with no end may get one later.
        is_final = run.writer is not None or run.root.end is not None
        ended = [s for s in new if s.end is not None or (is_final and s.status != "running")]
        given.extend([hash(span.id) for span in ended])
        self._open.pop(trace, None)
        self._waiting.pop(trace, None)
        if len(ended) < len(new):
            self._waiting[trace] = len(new) - len(ended)
            if len(self._open) < _READERS_KEPT:
                self._open[trace] = reader
        return ended
