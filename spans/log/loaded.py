"""A log that has been read whole, so that its runs can still be compared once it is closed."""

from collections.abc import Iterator

from tracetui.spans.model.run import Run, Summary


class LoadedLog:
    def __init__(self, runs: list[Run]) -> None:
        """`runs` are by start. It becomes their `log`."""
        self._runs = tuple(runs)
        self._places = {run.trace: place for place, run in enumerate(runs)}
        self._summaries: dict[int, Summary] = {}
        for run in runs:
            run.log = self

    def neighbours(self, trace: str, step: int) -> Iterator[Summary]:
        for place in range(self._places[trace] + step, len(self._runs) if step > 0 else -1, step):
            if place not in self._summaries:
                self._summaries[place] = self._runs[place].summary
            yield self._summaries[place]

    def run(self, trace: str) -> Run:
        return self._runs[self._places[trace]]
