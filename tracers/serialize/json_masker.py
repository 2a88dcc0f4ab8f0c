"""Masks JSON values for `listen`, exports and reports, by the tracer's own walk."""

from typing import Any

from tracetui.tracers.masking import Mask, Masker
from tracetui.tracers.masking.looks import Test
from tracetui.tracers.masking.structure import Suspect
from tracetui.tracers.masking.survey import levels_of, texts_to_mask
from tracetui.tracers.serialize.to_json import Serializer

_MESSAGE_SIZE = 400


class JsonMasker(Serializer):
    """A function from a JSON value to a masked copy.

    `shared` if the same objects will come again and again, as a run's history does. A message is
    then masked once, however many prompts hold it.
    """

    _memory = 16_000_000

    def __init__(self, mask: Mask = True, *, shared: bool = True) -> None:
        super().__init__(Masker(mask))
        self._is_shared = shared
        self._messages: dict[int, tuple[Any, Any]] = {}

    def __call__(self, value: Any) -> Any:
        if not self._masker.enabled:
            return value
        try:
            return self.payload(value)
        except RecursionError:
            return "[nested too deeply to mask]"

    def may_change(self, values: list[Any]) -> bool:
        """False only if a call would leave each of `values` as it is. Far quicker than those."""
        if not self._masker.enabled:
            return False
        try:
            if self.runs_user_code or (texts := texts_to_mask(levels_of(values))) is None:
                return True
        except RecursionError:
            return True
        self._masker.known.refresh()
        if not self._masker.may_change("\n".join(texts)):
            return False
        distinct = [None, *set(texts)]  # a text in front would make it a command line
        return bool(self(distinct) != distinct)

    @property
    def known_secrets(self) -> tuple[str, ...]:
        """What it masks wherever that is quoted. Each value that it is given may add to them."""
        return self._masker.known.refresh()

    @property
    def runs_user_code(self) -> bool:
        """If so, it matters how often, in what order and in which process it is called."""
        return any(map(callable, self._masker.rules))

    def forget(self) -> None:
        super().forget()
        self._messages.clear()

    def _value(self, value: Any, name: str, test: Test | None = None) -> Any:
        """JSON has no cycles, and was within the limits of whoever wrote it."""
        kind = type(value)
        if kind is list or (kind is dict and test):
            return self._container(value, name, test)
        if kind is Suspect:
            return self._suspect(value.value, name, value.test)
        if kind is not dict:
            return super()._value(value, name) if kind is str else value
        is_message = self._is_shared and "role" in value
        return self._message(value, name) if is_message else self._dict(value, name)

    def _list(self, items: list[Any], name: str) -> Any:
        """Most of a history has been masked before, and two calls for each message would show."""
        if not items or id(items[0]) not in self._messages:
            return super()._list(items, name)
        pairs = zip(items, map(self._messages.get, map(id, items)), strict=True)
        return [known[1] if known else self._value(item, name) for item, known in pairs]

    def _message(self, value: dict[str, Any], name: str) -> Any:
        if known := self._messages.get(id(value)):
            return known[1]
        masked = self._dict(value, name)
        self._remember(_MESSAGE_SIZE)
        # The original is kept, so that its id is not given to another.
        self._messages[id(value)] = value, value if masked == value else masked
        return self._messages[id(value)][1]
