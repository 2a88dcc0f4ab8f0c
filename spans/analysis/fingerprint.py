"""Digests of payloads, to tell equal ones. A history that grows is digested only where new."""

from typing import Any

from tracetui.spans.genai.messages import role_of

_IDS = frozenset({"id", "tool_call_id", "call_id", "tool_use_id", "toolCallId"})
_NO_IDS = frozenset[str]()
_CALLS = ("function", "function_call", "tool_use", "tool_call")
_BLOCKS = (*_CALLS, "tool_result", "reasoning", "text")
_LONG = 16
_HISTORIES_KEPT = 8
_ITEMS_KEPT = 500_000
_DEEPEST = 100


def id_keys(value: dict[str, Any]) -> frozenset[str]:
    """The keys of `value` that a framework fills with ids made up for the occasion."""
    is_call = "args" in value and "name" in value
    has_ids = role_of(value) or is_call or "page_content" in value or value.get("type") in _BLOCKS
    return _IDS if has_ids else _NO_IDS


def extends(longer: list[Any], earlier: list[Any]) -> bool:
    """Whether `longer` begins with `earlier`. Items that a run shares compare by identity."""
    size = len(earlier)
    if not 0 < size <= len(longer) or longer[size - 1] != earlier[-1]:
        return False
    return longer is earlier or (longer if size == len(longer) else longer[:size]) == earlier


def _of_scalar(value: Any) -> int:
    return hash((0, repr(int(value) if type(value) is float and value.is_integer() else value)))


class Fingerprinter:
    """Gives payloads equal digests if they differ only in the ids of messages and calls."""

    def __init__(self, *, exact: bool = False) -> None:
        """`exact` heeds ids too, as a tool's arguments need."""
        self._exact = exact
        # A value is kept with its digest, so that nothing else can come to have its address.
        self._known: dict[int, tuple[Any, int]] = {}
        self._items = 0
        self._histories: list[tuple[list[Any], int]] = []

    def digest(self, value: Any, depth: int = 0) -> int:
        kind = type(value)
        if kind is str:
            return hash(value)
        if kind is not dict and kind is not list:
            return _of_scalar(value)
        if known := self._known.get(id(value)):
            return known[1]
        if depth > _DEEPEST:
            return hash(repr(value))
        digest = (self._of_dict if kind is dict else self._of_list)(value, depth + 1)
        self._items += len(value) + 1
        if self._items > _ITEMS_KEPT:
            self._known, self._items = {}, 0
        self._known[id(value)] = value, digest
        return digest

    def _of_dict(self, value: dict[str, Any], depth: int) -> int:
        ids = _NO_IDS if self._exact or _IDS.isdisjoint(value) else id_keys(value)
        pairs = [
            (key, item) if type(item) is str else (key, self.digest(item, depth), 0)
            for key, item in value.items()
            if key not in ids
        ]
        return hash(frozenset(pairs))

    def _of_list(self, items: list[Any], depth: int) -> int:
        digest, done = 1, 0
        if len(items) >= _LONG:
            for number, (earlier, its_digest) in enumerate(self._histories):
                if extends(items, earlier):
                    digest, done = its_digest, len(earlier)
                    del self._histories[number]
                    break
        for item in items[done:]:
            digest = hash((digest, self.digest(item, depth)))
        if len(items) >= _LONG:
            self._histories = [(items, digest), *self._histories[:_HISTORIES_KEPT]]
        return digest
