"""What a page is made from: one span, its decoded payloads, and the reader's settings."""

import time
from collections.abc import Sequence
from typing import Any, Final

from msgspec import Raw, Struct
from msgspec.json import decode

from tracetui.spans.analysis.state_history import Steps
from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import Span
from tracetui.tui.base.payload_weight import LIGHT, is_light, remember_refs
from tracetui.tui.detail.json_scanner import JsonScanner
from tracetui.tui.detail.lazy_json import peek

PENDING: Final = object()
"""In place of a value that is too slow to decode during a key press."""


_Decoded = dict[int, tuple[Raw | str, Any]]  # by identity, with what was decoded kept alive


class RenderCache(Struct):
    """What is worth keeping from one span of a run to the next."""

    refs: set[str] = set()
    """The shared values that have been decoded."""
    heavy: _Decoded = {}
    """The payloads of the last span that had a heavy one. Even freeing them takes a while."""
    unscanned: list[JsonScanner] = []
    """The scanners of their lazy values that have not reached the end."""
    steps: tuple[int, Steps | None] = (0, None)
    """The state view's steps, with the version of the run that they were found in."""


class RenderContext:
    """Slow work is put off, which sets `waiting`, until `catch_up` allows it."""

    def __init__(self, run: Run, span: Span, cache: RenderCache) -> None:
        self.run, self.span, self.cache = run, span, cache
        self.width = 80
        self.wrap = True
        self.raw_json = False
        """Whether messages, documents and JSON in strings show as the JSON that they are."""
        self.words: Sequence[str] = ()
        self.may_block = self.waiting = False
        self._decoded: _Decoded = {}
        self._rested = True  # no heavy payload has been decoded since keys last had their turn

    def payload(self, raw: Raw, of: Span | None = None) -> Any:
        """The value of one of the span's payloads, or of another's; or `PENDING`."""
        values = (of or self.span).values
        if id(raw) not in self._decoded:
            if id(raw) in self.cache.heavy:
                self._decoded[id(raw)] = self.cache.heavy[id(raw)]
            elif is_light(values, raw, self.cache.refs):
                self._decoded[id(raw)] = raw, values.decode(raw)
            elif self.may_do_slow_work():
                self._decoded[id(raw)] = raw, peek(values, raw, self.cache.unscanned)
                self.cache.heavy, self._rested = self._decoded, False
                remember_refs(values, raw, self.cache.refs)
            else:
                return PENDING
        return self._decoded[id(raw)][1]

    def parsed_json(self, text: str) -> Any:
        """The object or list that a string spells in JSON, or `PENDING`; None if it does not."""
        if not _looks_like_json(text):
            return None
        if len(text) < LIGHT // 20:
            return self._parse_json(text)
        if id(text) not in self._decoded:
            if len(text) > LIGHT and not (self.may_do_slow_work() and self._rested):
                self.waiting = True
                return PENDING
            self._decoded[id(text)] = text, self._parse_json(text)
        return self._decoded[id(text)][1]

    def may_do_slow_work(self) -> bool:
        """If the answer is no, `waiting` is set."""
        self.waiting = self.waiting or not self.may_block
        return self.may_block

    def catch_up(self, deadline: float) -> bool:
        """Allow what was put off, or count lazy values' members. Returns whether to draw anew."""
        if self.waiting:
            self.may_block, self.waiting, self._rested = True, False, True
            return True
        unscanned = self.cache.unscanned
        while unscanned and time.perf_counter() < deadline:
            unscanned[-1].scan()
            if unscanned[-1].whole:
                unscanned.pop()
        return not unscanned

    def _parse_json(self, text: str) -> Any:
        data = text.encode(errors="backslashreplace")
        try:
            value = peek(Values.NONE, decode(data, type=Raw), self.cache.unscanned)
        except (ValueError, RecursionError):  # no JSON, or such as only the lenient codec reads
            try:
                value = Values.NONE.decode(Raw(data))
            except ValueError:
                return None
        if isinstance(value, str):  # JSON text in JSON text
            return self._parse_json(value) if _looks_like_json(value) else None
        return value or None


def _looks_like_json(text: str) -> bool:
    ends = text[:20].lstrip()[:1] + text[-20:].rstrip()[-1:]
    return ends in ("{}", "[]") or (ends == '""' and text[1:2] in ("{", "["))
