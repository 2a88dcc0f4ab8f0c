"""The items of a traced generator, which become its output."""

from collections import defaultdict
from time import monotonic
from typing import Any

from tracetui.spans.genai.messages import text_of
from tracetui.tracers.recorder.call import Call
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.serialize.introspect import is_a

_KEPT = 10_000
_SIGN_OF_LIFE = 1.0
"""Seconds between empty tokens, without which a long stream would pass for a hang."""


class GeneratorOutput:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._items: defaultdict[OpenSpan, list[Any]] = defaultdict(list)
        self._texts: list[str] = []
        self._cut: list[str] = []
        self._due = 0.0

    def add(self, item: Any) -> None:
        """Note an item as it is now: the consumer may change it."""

        def note(span: OpenSpan) -> None:
            if span.run.options.content:
                self._items[span].append(span.run.plain(item))

        if (now := monotonic()) >= self._due:
            self._due = now + _SIGN_OF_LIFE
            self._call.each(lambda span: span.open_stream().add(""))
        if len(self._texts) == _KEPT:
            self._cut = ["[cut: more items followed]"]
        elif self._call:
            self._call.each(note)
            self._texts.append(_text_in(item))

    def end(self) -> None:
        self._call.end(self._payloads)

    def _payloads(self, span: OpenSpan) -> Fields:
        """The items, or their text in one piece if something to mask lies across them."""
        masker, whole = span.run.options.masker, "".join(self._texts)
        is_split = masker.may_change(whole) and (
            masker.text(whole) != "".join(map(masker.text, self._texts))
        )
        output = {"output": ([whole] if is_split else self._items[span]) + self._cut}
        return output | {"rerun_notes": {"lost": "a generator"}} if span.is_answerable else output


def _text_in(item: Any) -> str:
    if type(item) is bytes:
        return item.decode(errors="replace")
    if is_a(item, "langchain_core.BaseMessageChunk"):
        return text_of(item.content)
    return item if type(item) is str else ""
