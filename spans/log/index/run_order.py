"""Runs in order of their start, kept so while runs come and their starts are corrected."""

from bisect import bisect_left
from collections.abc import Iterator


class RunOrder:
    def __init__(self) -> None:
        self.traces: list[str] = []
        """Replaced, never changed, so that a view may keep it."""
        self._entries: list[tuple[int, str]] = []
        self._starts: dict[str, int] = {}

    def move(self, moved: set[str], starts: dict[str, int]) -> None:
        """Take out the runs in `moved`, and put those in `starts` where they now belong."""
        old = [self._starts.pop(trace) for trace in moved if trace in self._starts]
        new = sorted([(start, trace) for trace, start in starts.items()])
        self._starts |= starts
        if times := [*old, *starts.values()]:
            # Only the stretch between the earliest and the latest change is sorted again.
            low = bisect_left(self._entries, (min(times),))
            high = bisect_left(self._entries, (max(times) + 1,))
            stretch = sorted(
                [entry for entry in self._entries[low:high] if entry[1] not in moved] + new
            )
            self._entries[low:high] = stretch
            self.traces = self.traces[:low] + [trace for _, trace in stretch] + self.traces[high:]

    def beyond(self, trace: str, step: int) -> Iterator[str]:
        """The runs before `trace` (`step` -1) or after it (1), the nearest first."""
        traces = self.traces
        at = bisect_left(self._entries, (self._starts.get(trace, 0), trace))
        if traces[at : at + 1] != [trace]:  # it is new, or another thread is moving runs
            return iter(())
        return map(traces.__getitem__, range(at + step, len(traces) if step > 0 else -1, step))
