"""A model's streamed text, written in batches and masked across them."""

from time import monotonic

from tracetui.tracers.recorder.run_writer import RunWriter

_INTERVAL = 0.1
_CONTEXT = 200  # characters kept of what was written, since `password: ` makes a secret of the next


class TokenStream:
    __slots__ = ("_due", "_pieces", "_run", "_settled", "_span", "_started", "_text")

    def __init__(self, run: RunWriter, span: str) -> None:
        self._run, self._span = run, span
        self._pieces: list[str] = []
        self._text = ""
        self._settled = 0  # how much of `_text` is in the log
        self._due = 0.0
        self._started = False

    def add(self, token: str) -> None:
        self._pieces.append(token)
        if monotonic() >= self._due and (token or self._due or not self._started):
            self._flush()

    def close(self) -> None:
        options = self._run.options
        if options.content and (text := options.masker.rest(self._take(), self._settled)):
            self._write(text)

    def _take(self) -> str:
        pieces, self._pieces = self._pieces, []
        return self._text + "".join(pieces)

    def _flush(self) -> None:
        run, text = self._run, self._take()
        if not run.options.content:
            if not self._started:
                run.update(self._span, {"first_token": run.now()})
            self._started, self._due = True, monotonic() + _INTERVAL
            return
        masked, end = run.options.masker.settled(text, self._settled)
        dropped = max(0, end - _CONTEXT)
        self._text, self._settled = text[dropped:], end - dropped
        if masked or not self._started:
            self._write(masked)
        if masked or len(text) > _CONTEXT:  # until there is something to read, do not wait
            self._due = monotonic() + _INTERVAL

    def _write(self, text: str) -> None:
        self._started = True
        self._run.token(self._span, text)
