"""Runs in order of their start, kept so while runs come and their starts are corrected."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import chain

from tracetui.spans.log.index.run_entry import NO_SPAN


class RunOrder:
    def __init__(self) -> None:
        self._listed: tuple[list[str], array[int]] = [], array("q")
        """The runs and their starts. Replaced, never changed, so that a view may keep them."""

    @property
    def traces(self) -> list[str]:
        return self._listed[0]

    def move(self, moved: dict[str, int], start_of: Callable[[str], int]) -> None:
        """Put runs where they now belong. `moved` has their former starts, or `NO_SPAN`.

        It is then used for the new starts, as a copy would be a tenth of a command's memory.
        """
        traces, starts = self._listed
        times = list(moved.values())
        moved.update(zip(moved, map(start_of, moved), strict=True))
        times = [time for time in chain(times, moved.values()) if time != NO_SPAN]
        if not times:
            return
        # Only the stretch between the earliest and the latest change is sorted again.
        low, high = bisect_left(starts, min(times)), bisect_right(starts, max(times))
        for trace, start in zip(traces[low:high], starts[low:high], strict=True):
            moved.setdefault(trace, start)
        stretch = sorted([trace for trace, start in moved.items() if start != NO_SPAN])
        stretch.sort(key=moved.__getitem__)
        self._listed = (
            traces[:low] + stretch + traces[high:],
            starts[:low] + array("q", map(moved.__getitem__, stretch)) + starts[high:],
        )

    def beyond(self, trace: str, start: int, step: int) -> Iterator[str]:
        """The runs before `trace` (`step` -1) or after it (1), the nearest first."""
        traces, starts = self._listed
        at = bisect_left(traces, trace, bisect_left(starts, start), bisect_right(starts, start))
        if traces[at : at + 1] != [trace]:  # it is new, or has moved since
            return iter(())
        return map(traces.__getitem__, range(at + step, len(traces) if step > 0 else -1, step))
