"""The items of a `@traced` generator, which become its output."""

from typing import Any

from langchain_core.messages import BaseMessageChunk

from tracetui.tracers.recorder.run_writer import RunWriter
from tracetui.tracers.serialize.messages import text_of

_KEPT = 10_000


class Yields:
    def __init__(self, run: RunWriter) -> None:
        self._run = run
        self._items: list[Any] = []
        self._texts: list[str] = []
        self._cut: list[str] = []

    def add(self, item: Any) -> None:
        """Note an item as it is now: the consumer may change it."""
        if len(self._items) == _KEPT:
            self._cut = ["[cut: more items followed]"]
        elif self._run.options.content:
            self._items.append(self._run.plain(item))
            self._texts.append(_text_in(item))

    def output(self) -> list[Any]:
        """The items, or their text in one piece if something to mask lies across them."""
        masker, whole = self._run.options.masker, "".join(self._texts)
        is_split = masker.may_change(whole) and (
            masker.text(whole) != "".join(map(masker.text, self._texts))
        )
        return ([whole] if is_split else self._items) + self._cut


def _text_in(item: Any) -> str:
    if type(item) is bytes:
        return item.decode(errors="replace")
    if issubclass(type(item), BaseMessageChunk):
        return text_of(item.content)
    return item if type(item) is str else ""
