"""The files of a log that is exported while it is rotated: which to read, and when to let go."""

from tracetui.spans.exporters.position import FileProgress, Position, last_written
from tracetui.spans.log import Log
from tracetui.spans.log.catcher import Catcher
from tracetui.spans.log.source import Source

_LOST = "spans are lost: a file of the log was emptied or deleted before they were sent"
_GONE = "the file that the last export read is gone, with any spans added to it since"


class FollowedFiles:
    """Call `read`, export what the log then holds, and call `advance`; and repeat."""

    def __init__(self, log: Log, saved: Position | None) -> None:
        self.position = saved or Position.first(log.paths)
        self.notes: list[str] = []
        """For the user, about files that went before they had been exported."""
        self.has_lost_lines = False
        self._log = log
        self._is_resuming = True
        self._was_rotated = bool(self.position.rotated_files(log.paths))
        self._listed: tuple[int, int] | None = None
        # As of the last `read`:
        self._written = 0
        self._sizes: dict[int, int] = {}
        self._ends: dict[Source, int] = {}
        for path in self.position.renamed_files(log.paths):
            log.add(path)
        self._catcher = Catcher(lambda: log.index.sources)

    def close(self) -> None:
        self._catcher.close()

    def watch(self) -> None:
        """Take in the log's new files, and note their sizes. Call it often while waiting."""
        log = self._log
        log.poll()
        for path, file in self._catcher.take():
            log.add(path, file)
        if self._listed != self._listing():
            self._listed = self._listing()
            for path in self.position.rotated_files(log.paths):
                log.add(path)
        self.position.measure(log)

    def read(self) -> None:
        """Index all that the files hold."""
        log = self._log
        self._written = last_written(log.paths)
        self.watch()
        while log.read(1.0, keep_deleted=True) or self._listed != self._listing():
            self.watch()
        self._sizes = self.position.measure(log)
        self._ends = {source: source.end for source in log.index.sources}
        self._note_gone(self.position.take_gone(self._sizes))

    def advance(self) -> None:
        self.position.advance(self._sizes, self._written)

    def release_deleted(self) -> bool:
        """Free their disk space, unless one has lines that are unread. Returns whether it did."""
        spent = [source for source in self._log.index.sources if source.is_spent]
        if not spent or any(self._ends.get(source) != source.end for source in spent):
            return False
        self._log.release_deleted()
        return True

    def _listing(self) -> tuple[int, int]:
        """It changes whenever a file comes or goes."""
        return self._log.generation, len(self._log.index.sources)

    def _note_gone(self, gone: list[FileProgress]) -> None:
        if any(file.size > file.exported for file in gone):
            self.has_lost_lines = True
            self.notes.append(_LOST)
        elif self._is_resuming and any(file.is_current for file in gone):
            # A log that rotation overtook had grown. One that was only deleted may not have.
            self.has_lost_lines = self._was_rotated
            self.notes.append(_GONE)
        self._is_resuming = False
