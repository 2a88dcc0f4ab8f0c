"""What a page is made from: one span, its decoded payloads, and the reader's settings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Final

from msgspec import Raw, Struct

from tracetui.spans.peek import LIGHT, is_light, learn, peek
from tracetui.spans.run import Run
from tracetui.spans.span import Span
from tracetui.spans.values import Values

if TYPE_CHECKING:
    from tracetui.spans.state import Steps

PENDING: Final = object()
"""Stands for what would take too long while a key waits for its answer."""


_Decoded = dict[int, tuple[Raw | str, Any]]  # by identity, with what was decoded kept alive


class Kept(Struct):
    """What is worth keeping from one span of a run to the next."""

    refs: set[str] = set()
    """The shared values that have been decoded."""
    heavy: _Decoded = {}
    """The payloads of the last span that had a heavy one. Even freeing them takes a while."""
    steps: "tuple[int, Steps | None]" = (0, None)
    """With the version of the run that they are from."""


class Reading:
    """Work that is not light is put off, and `waiting` says so, until `patient` is set."""

    def __init__(self, run: Run, span: Span, kept: Kept) -> None:
        self.run, self.span, self.kept = run, span, kept
        self.width = 80
        self.wrap = True
        self.literal = False
        """Whether messages, documents and JSON in strings show as the JSON that they are."""
        self.words: Sequence[str] = ()
        self.patient = self.waiting = False
        self._decoded: _Decoded = {}

    def payload(self, raw: Raw, of: Span | None = None) -> Any:
        """The value of one of the span's payloads, or of another's; or `PENDING`."""
        values = (of or self.span).values
        if id(raw) not in self._decoded:
            if id(raw) in self.kept.heavy:
                self._decoded[id(raw)] = self.kept.heavy[id(raw)]
            elif is_light(values, raw, self.kept.refs):
                self._decoded[id(raw)] = raw, values.decode(raw)
            elif self.can_wait():
                self._decoded[id(raw)] = raw, peek(values, raw)
                self.kept.heavy = self._decoded
                learn(values, raw, self.kept.refs)
            else:
                return PENDING
        return self._decoded[id(raw)][1]

    def opened(self, text: str) -> Any:
        """The object or list that a string spells in JSON; None if it is no such string."""
        ends = text[:20].lstrip()[:1] + text[-20:].rstrip()[-1:]
        if ends not in ("{}", "[]") and (ends != '""' or text[1] not in "{["):
            return None
        if len(text) < LIGHT // 20:
            return self._open(text)
        if id(text) not in self._decoded:
            if len(text) > LIGHT and not self.can_wait():
                return None
            self._decoded[id(text)] = text, self._open(text)
        return self._decoded[id(text)][1]

    def can_wait(self) -> bool:
        self.waiting = self.waiting or not self.patient
        return self.patient

    def _open(self, text: str) -> Any:
        try:
            value = peek(Values.NONE, Raw(text.encode(errors="backslashreplace")))
        except ValueError:
            return None
        return self.opened(value) if isinstance(value, str) else value or None
