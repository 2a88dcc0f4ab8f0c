"""Where a request differs from a recorded one, apart from ids, times and masks."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from tracetui.tracers.masking import Masker
from tracetui.tracers.rerun.clock import Present
from tracetui.tracers.rerun.holes import HOLE, ID_KEYS, Holes
from tracetui.tracers.rerun.recording import Recorded, Recording
from tracetui.tracers.rerun.request import Request
from tracetui.tracers.serialize import volatile

Path = tuple[str | int, ...]
ABSENT: Any = type("Absent", (), {"__repr__": lambda _: "(absent)"})()

_BLOCKS_OF_A_REPLY = ("text", "reasoning", "thinking", "tool_result")
_LABEL = re.compile(volatile.LABEL)
_FILLERS = {"label": r"([^\n]+?)", "uuid": f"({volatile.UUID})", "time": f"({volatile.TIME})"}
_MOST_LABELS = 6  # on one line; with more, a text that differs could take ages to refuse
_SECRETS = Masker()


class Difference(NamedTuple):
    path: Path
    recorded: Any
    now: Any


class Comparison:
    """Of one recorded call. `holes` gains what it pairs."""

    def __init__(
        self, call: Recorded, recording: Recording, holes: Holes, ignored: list[re.Pattern[str]]
    ) -> None:
        self.call, self.holes = call, Holes(holes)
        self._recording, self._ignored = recording, ignored
        self.is_exact = True

    def request(self, now: Request) -> Difference | None:
        old, new = self.call.request.body, now.body
        if self.call.request.key == now.key:
            for before, after in zip(old.get("messages", ()), new.get("messages", ()), strict=True):
                if type(before) is dict and before.get("id") != after.get("id"):
                    self._pair_ids(before.get("id"), after.get("id"))
            return self._cut(old.get("input"))
        if self._ignored:
            old, new = map(self._without_ignored_parameters, (old, new))
        return self.values(old, new, ()) or self._cut(old.get("input"))

    def values(self, old: Any, new: Any, path: Path) -> Difference | None:
        if type(old) is dict and type(new) is dict:
            return self._objects(old, new, path)
        if type(old) is list and type(new) is list:
            return self._lists(old, new, path)
        if type(old) is type(new) and old == new:
            return None
        self.is_exact = False
        return None if self._scalars_match(old, new) else Difference(path, old, new)

    def _cut(self, arguments: Any) -> Difference | None:
        """Two values that were too large to record look the same."""
        for name, value in arguments.items() if type(arguments) is dict else ():
            if type(value) is str and value.startswith("[cut: "):
                return Difference(("input", name), value, "(too large to compare)")
        return None

    def _without_ignored_parameters(self, body: dict[str, Any]) -> dict[str, Any]:
        unlisted = body["unlisted"].items()
        kept = {k: v for k, v in unlisted if not any(p.fullmatch(k) for p in self._ignored)}
        return body | {"unlisted": kept}

    def _objects(self, old: dict[str, Any], new: dict[str, Any], path: Path) -> Difference | None:
        ids = ID_KEYS if _has_ids(old, path) else ()
        renamed = self._renamed(old, new) if old.keys() != new.keys() else {}
        for key in old | {key: None for key in new if key not in renamed.values()}:
            before, after = old.get(key, ABSENT), new.get(renamed.get(key, key), ABSENT)
            if key in ids:
                self._pair_ids(before, after)
            elif difference := self.values(before, after, (*path, key)):
                return difference
        return None

    def _renamed(self, old: dict[str, Any], new: dict[str, Any]) -> dict[str, str]:
        """The keys that are themselves ids, times or masked."""
        gone, come = ([key for key in a if key not in b] for a, b in ((old, new), (new, old)))
        return {a: b for a, b in zip(gone, come, strict=False) if self._texts_match(a, b)}

    def _lists(self, old: list[Any], new: list[Any], path: Path) -> Difference | None:
        for at in range(max(len(old), len(new))):
            before, after = (items[at] if at < len(items) else ABSENT for items in (old, new))
            if difference := self.values(before, after, (*path, at)):
                return difference
        return None

    def _pair_ids(self, old: Any, new: Any) -> None:
        if old and new and type(old) is type(new) is str and old != new:
            self.holes.rename(old, new)

    def _scalars_match(self, old: Any, new: Any) -> bool:
        if type(old) not in (str, int, float) or type(new) not in (str, int, float):
            return False
        if type(old) is str and _LABEL.fullmatch(old):
            return self._fills("label", old, str(new))
        return type(old) is type(new) and self._texts_match(str(old), str(new))

    def _texts_match(self, old: str, new: str) -> bool:
        for pattern in self._ignored:
            old, new = pattern.sub("", old), pattern.sub("", new)
        if old == new:
            return True
        if old.count("\n") != new.count("\n"):  # a secret may have several lines
            masked = _SECRETS.text(new)
            return "[secret:" in old and masked != new and self._lines_match(old, masked)
        return self._lines_match(old, new)

    def _lines_match(self, old: str, new: str) -> bool:
        olds, news = old.split("\n"), new.split("\n")
        pairs = zip(olds, news, strict=False)
        return len(olds) == len(news) and all(a == b or self._line_matches(a, b) for a, b in pairs)

    def _line_matches(self, old: str, new: str) -> bool:
        holes = list(HOLE.finditer(old))
        if not holes or not new.startswith(old[: holes[0].start()]):
            return False
        is_crowded = sum(hole.lastgroup == "label" for hole in holes) > _MOST_LABELS
        pattern, at = "", 0
        for hole in holes:
            filler = _FILLERS[str(hole.lastgroup)]
            pattern += re.escape(old[at : hole.start()]) + filler
            at = hole.end()
        pattern += re.escape(old[at:])
        found = re.fullmatch(_committed(pattern) if is_crowded else pattern, new)
        return found is not None and all(
            self._fills(str(hole.lastgroup), hole[0], text)
            for hole, text in zip(holes, found.groups(), strict=True)
        )

    def _fills(self, kind: str, old: str, new: str) -> bool:
        """Whether `new` may stand where the hole `old` was."""
        if old == new:
            return True
        if kind == "label":
            if new in self._recording.returned:  # another of the secrets that the log gave
                return False
            self.holes.fill(old, new)
            return True
        if self.holes.new.get(old) == new:
            return True
        if self._was_returned(old) or self._was_returned(new):
            return False
        if kind == "uuid":
            return self.holes.pair(old, new)
        is_clock = self._then.holds(old) and Present.now().holds(new)
        if is_clock:
            self.holes.fill(old, new)
        return is_clock

    def _was_returned(self, text: str) -> bool:
        """What a tool has returned is data, and not made up by the program."""
        start = self.call.span.start
        return text not in self.holes.new and self._recording.returned.get(text, start) < start

    @cached_property
    def _then(self) -> Present:
        return Present.of(self.call.span, self.call.run)


def _committed(pattern: str) -> str:
    """`pattern`, with each label but the last ending where the text after it first fits."""
    first, *middle, last = pattern.split(_FILLERS["label"])
    atomic = "".join(f"(?>{_FILLERS['label']}{after})" for after in middle)
    return first + atomic + _FILLERS["label"] + last


def _has_ids(value: dict[str, Any], path: Path) -> bool:
    """Whether it is a message, a tool call, or a block with an id that a provider made up."""
    match path:
        case ("messages", _) | ("messages", _, "tool_calls" | "invalid_tool_calls", _):
            return True
        case ("messages", _, "content", _):
            kind = str(value.get("type"))
            return kind in _BLOCKS_OF_A_REPLY or kind.endswith(("_call", "tool_use"))
    return False
