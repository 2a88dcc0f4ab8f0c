"""The body of a model's reply, followed as the program reads it."""

import os
import weakref
from _thread import RLock  # not gevent's, as the watcher takes it too
from collections.abc import Callable
from time import monotonic
from typing import Any

from tracetui.tracers.capture.http import failures
from tracetui.tracers.capture.http.apis.joiner import Joiner
from tracetui.tracers.capture.http.events import EventSplitter
from tracetui.tracers.capture.http.failures import Failure
from tracetui.tracers.capture.http.model_call import ModelCall
from tracetui.tracers.capture.patching import report
from tracetui.tracers.recorder.watcher import watch
from tracetui.tracers.signals import is_from_signal

_INTERVAL = 0.1
_PATIENCE = (
    1.0  # seconds; a finalizer that waited for ever could hold up the watcher that it awaits
)
_NO_MARK = b"\0end"


class ReplyBody:
    """Its chunks are kept as they come and read in batches, which costs the program less.

    `on_end` is called once, with the document and what went wrong. No method raises a fault.
    """

    def __init__(
        self, call: ModelCall, status: int, on_end: Callable[[Any, Failure | None], None]
    ) -> None:
        joiner = call.api.joiner if status < 300 else None
        self._call, self._status = call, status
        self._on_end = [on_end]  # whoever pops it ends the call, on whichever thread
        self._joiner: Joiner | None = joiner() if joiner else None
        self._splitter = EventSplitter(bool(joiner and joiner.IS_JSON_LINES))
        self._end_mark = joiner.END_MARK if joiner else _NO_MARK
        self._chunks: list[bytes] = []
        self._lock = RLock()
        self._is_live = self._is_near_end = False
        self._due = 0.0
        self._disarm: Callable[[], object] = lambda: None

    def follow(self, holder: object) -> None:
        """Record text as it comes, and end the call if the program lets go of `holder`."""
        self._is_live = True
        self._disarm = weakref.finalize(holder, self._dropped, os.getpid()).detach
        watch(self)

    def add(self, chunk: bytes) -> None:
        """Take the next chunk, decompressed."""
        self._chunks.append(chunk)
        # A client may stop reading at the last event, and never close the stream.
        if chunk.find(self._end_mark) >= 0:
            self._is_near_end = True
        if self._is_near_end or monotonic() >= self._due:
            self.flush()

    def flush(self, patience: float = 0.0) -> None:
        try:
            self._read(patience, is_last=False)
            if self._joiner and self._joiner.is_over:
                self.end()
        except Exception as fault:
            self._give_up(fault)

    def end(self, last_chunk: bytes = b"") -> None:
        """It has been read to its end."""
        self._chunks.append(last_chunk)
        self._end(None)

    def close(self) -> None:
        self._end(failures.CLOSED_EARLY)

    def fail(self, error: BaseException) -> None:
        """Reading it has raised."""
        is_close = isinstance(error, GeneratorExit)
        self._end(
            failures.CLOSED_EARLY if is_close else failures.raised(error, "the reply broke off")
        )

    def _give_up(self, fault: Exception) -> None:
        """End the call without its reply, which a fault of ours keeps us from reading."""
        refusal = failures.refusal(self._status) if self._status >= 300 else None
        self._tell(None, failures.raised(fault) if is_from_signal(fault) else refusal)
        report(self._call.api.provider, fault)

    def _dropped(self, process: int) -> None:
        if process == os.getpid():  # after a fork, the call is still the parent's
            self.close()

    def _read(self, patience: float, is_last: bool) -> None:
        if not (self._chunks or is_last) or not self._lock.acquire(timeout=patience):
            return
        try:
            chunks = self._chunks[:]
            del self._chunks[: len(chunks)]  # the program's thread adds more without the lock
            if self._on_end:
                self._join(self._splitter.split(b"".join(chunks), is_last))
        finally:
            self._lock.release()

    def _join(self, events: list[Any]) -> None:
        if not (joiner := self._joiner):
            return
        joiner.add_all(events)
        said = {part: text for part, pieces in joiner.said.items() if (text := "".join(pieces))}
        joiner.said.clear()
        if said and self._is_live:
            self._call.stream(said, is_last=joiner.is_over)
            self._due = monotonic() + _INTERVAL

    def _end(self, interruption: Failure | None) -> None:
        if not self._on_end:
            return
        try:
            self._read(_PATIENCE, is_last=True)
            self._tell(*self._outcome(interruption))
        except Exception as fault:
            self._give_up(fault)

    def _outcome(self, interruption: Failure | None) -> tuple[Any, Failure | None]:
        document, is_whole = self._document()
        if self._status >= 300:
            return document, failures.refusal(self._status, document)
        if type(document) is not dict:
            return None, interruption or failures.UNREADABLE
        if document.get("error"):
            return document, failures.reported(document)
        return document, None if is_whole else interruption or failures.CUT_SHORT

    def _document(self) -> tuple[Any, bool]:
        """What has come, and whether that is the whole reply."""
        joiner = self._joiner
        if not (joiner and self._splitter.is_stream):
            whole = self._splitter.whole()
            if not (joiner and type(whole) is list):
                return whole, True
            joiner.add_all(whole)  # Gemini's stream, unless it was asked for as events
        return joiner.document(), joiner.is_finished or joiner.is_over

    def _tell(self, document: Any, failure: Failure | None) -> None:
        try:
            on_end = self._on_end.pop()
        except IndexError:
            return
        self._joiner = None  # the program may keep the response, and with it this
        self._disarm()  # a signal's exception would be lost in a finalizer
        on_end(document, failure)
