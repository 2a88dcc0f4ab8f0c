"""A model's streamed text, written in batches and masked across them."""

from collections import defaultdict
from time import monotonic

from tracetui.tracers.masking import Masker
from tracetui.tracers.recorder.run_writer import RunWriter
from tracetui.tracers.recorder.watcher import watch

_INTERVAL = 0.1
_SIGN_OF_LIFE = 1.0
"""Seconds between empty tokens, while text arrives that may not be written, or not yet."""
_CONTEXT = 200  # characters kept of what was written, since `password: ` makes a secret of the next


class _Part:
    """The reply, the reasoning or the tool arguments."""

    __slots__ = ("_settled", "_text", "pieces")

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._text = ""
        self._settled = 0  # how much of `_text` is in the log

    def settled(self, masker: Masker) -> str:
        """The new text, masked, but for a tail that could begin a secret."""
        text = self._take()
        masked, end = masker.settled(text, self._settled)
        dropped = max(0, end - _CONTEXT)
        self._text, self._settled = text[dropped:], end - dropped
        return masked

    def rest(self, masker: Masker) -> str:
        return masker.rest(self._take(), self._settled)

    def _take(self) -> str:
        pieces = self.pieces[:]
        del self.pieces[: len(pieces)]  # the model's thread adds more without a lock
        return self._text + "".join(pieces)


class TokenStream:
    __slots__ = (
        "__weakref__",
        "_due",
        "_has_text",
        "_parts",
        "_run",
        "_span",
        "_tries",
        "written_at",
    )

    def __init__(self, run: RunWriter, span: str) -> None:
        self._run, self._span = run, span
        self._parts: dict[str | None, _Part] = defaultdict(_Part)
        self._due = 0.0
        self.written_at: float | None = None
        self._has_text = False
        self._tries = 0
        watch(self)

    def add(self, text: str, part: str | None = None) -> None:
        self._parts[part].pieces.append(text)
        if monotonic() >= self._due:
            self.flush()

    def flush(self, patience: float = 0.0) -> None:
        """Write what has arrived since the last time."""
        run = self._run
        with run.log.lock:
            arrived = [(name, part) for name, part in list(self._parts.items()) if part.pieces]
            for name, part in arrived:
                if not run.options.content:
                    part.pieces.clear()
                elif text := part.settled(run.options.masker):
                    self._write(name, text)
            if arrived:
                self._schedule()

    def close(self) -> None:
        options = self._run.options
        with self._run.log.lock:
            parts, self._parts = self._parts, defaultdict(_Part)
            for name, part in parts.items():
                if options.content and (text := part.rest(options.masker)):
                    self._write(name, text)

    def _schedule(self) -> None:
        now = monotonic()
        if self.written_at is None or now - self.written_at >= _SIGN_OF_LIFE:
            self._write(None, "")
        self._tries += 1
        if self._has_text or self._tries > 20:  # the first words do not wait
            self._due = now + _INTERVAL

    def _write(self, part: str | None, text: str) -> None:
        self.written_at = monotonic()
        self._has_text |= bool(text)
        self._run.token(self._span, part, text)
