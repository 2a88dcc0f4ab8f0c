"""The lines that a run's open spans need, kept to write again if the log is emptied or rotated."""

from tracetui.spans.model.shared_values import REFERENCE

_BUDGET = 64 << 20


class OpenLines:
    def __init__(self) -> None:
        self.spans: dict[str, bytes] = {}
        """By id, the start and the updates of each span that has not ended."""
        self._values: dict[bytes, bytes] = {}
        self.value_events = 0
        """How many were written, repeats included."""
        self.room = _BUDGET
        """Bytes of values that may be added before it is time to `prune`."""

    def add_value(self, ref: str, line: bytes) -> None:
        self._values[ref.encode()] = line
        self.room -= len(line)
        self.value_events += 1

    def prune(self) -> None:
        """Drop the values that no open span refers to. Later spans may not refer to them either."""
        kept: dict[bytes, bytes] = {}
        pending = list(self.spans.values())
        while pending:
            for ref in REFERENCE.findall(pending.pop()):
                if ref not in kept and (line := self._values.get(ref)):
                    kept[ref] = line
                    pending.append(line)
        self._values = kept
        self.room = max(_BUDGET, sum(map(len, kept.values())))

    def repeat(self) -> list[bytes]:
        self.value_events += len(self._values)
        return [*self._values.values(), *self.spans.values()]
