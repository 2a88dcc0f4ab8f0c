"""What a page is made from: one span, its decoded payloads, and the reader's settings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Final

from msgspec import Raw, Struct
from msgspec.json import decode

from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import Span
from tracetui.tui.detail.json_scanner import Members
from tracetui.tui.detail.lazy_json import LIGHT, is_light, learn, peek

if TYPE_CHECKING:
    from tracetui.spans.analysis.state_history import Steps

PENDING: Final = object()
"""Stands for what would take too long while a key waits for its answer."""


_Decoded = dict[int, tuple[Raw | str, Any]]  # by identity, with what was decoded kept alive


class RenderCache(Struct):
    """What is worth keeping from one span of a run to the next."""

    refs: set[str] = set()
    """The shared values that have been decoded."""
    heavy: _Decoded = {}
    """The payloads of the last span that had a heavy one. Even freeing them takes a while."""
    unscanned: list[Members] = []
    """Of the lazy values in those, the ones that are still being counted."""
    steps: "tuple[int, Steps | None]" = (0, None)
    """With the version of the run that they are from."""


class RenderContext:
    """Work that is not light is put off, and `waiting` says so, until `patient` is set."""

    def __init__(self, run: Run, span: Span, kept: RenderCache) -> None:
        self.run, self.span, self.kept = run, span, kept
        self.width = 80
        self.wrap = True
        self.literal = False
        """Whether messages, documents and JSON in strings show as the JSON that they are."""
        self.words: Sequence[str] = ()
        self.patient = self.waiting = False
        self._decoded: _Decoded = {}
        self._rested = True  # no heavy payload has been decoded since keys last had their turn

    def payload(self, raw: Raw, of: Span | None = None) -> Any:
        """The value of one of the span's payloads, or of another's; or `PENDING`."""
        values = (of or self.span).values
        if id(raw) not in self._decoded:
            if id(raw) in self.kept.heavy:
                self._decoded[id(raw)] = self.kept.heavy[id(raw)]
            elif is_light(values, raw, self.kept.refs):
                self._decoded[id(raw)] = raw, values.decode(raw)
            elif self.can_wait():
                self._decoded[id(raw)] = raw, peek(values, raw, self.kept.unscanned)
                self.kept.heavy, self._rested = self._decoded, False
                learn(values, raw, self.kept.refs)
            else:
                return PENDING
        return self._decoded[id(raw)][1]

    def opened(self, text: str) -> Any:
        """The object or list that a string spells in JSON, or `PENDING`; None if it does not."""
        if not _looks_like_json(text):
            return None
        if len(text) < LIGHT // 20:
            return self._open(text)
        if id(text) not in self._decoded:
            if len(text) > LIGHT and not (self.can_wait() and self._rested):
                self.waiting = True
                return PENDING
            self._decoded[id(text)] = text, self._open(text)
        return self._decoded[id(text)][1]

    def can_wait(self) -> bool:
        self.waiting = self.waiting or not self.patient
        return self.patient

    def resume(self) -> None:
        """Let the next page do what was put off."""
        self.patient, self.waiting, self._rested = True, False, True

    def scan(self) -> None:
        """Count on a little."""
        unscanned = self.kept.unscanned
        unscanned[-1].scan()
        if unscanned[-1].whole:
            unscanned.pop()

    def _open(self, text: str) -> Any:
        data = text.encode(errors="backslashreplace")
        try:
            value = peek(Values.NONE, decode(data, type=Raw), self.kept.unscanned)
        except (ValueError, RecursionError):  # no JSON, or such as only the lenient codec reads
            try:
                value = Values.NONE.decode(Raw(data))
            except ValueError:
                return None
        if isinstance(value, str):  # JSON text in JSON text
            return self._open(value) if _looks_like_json(value) else None
        return value or None


def _looks_like_json(text: str) -> bool:
    ends = text[:20].lstrip()[:1] + text[-20:].rstrip()[-1:]
    return ends in ("{}", "[]") or (ends == '""' and text[1:2] in ("{", "["))
