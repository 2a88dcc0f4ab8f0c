"""Runs in order of their start, kept so while runs come and their starts are corrected."""

from bisect import bisect_left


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
