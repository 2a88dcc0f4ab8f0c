"""A log as the tools see it: masked, followed from call to call, and not read twice."""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from msgspec.structs import replace

from tracetui.cli.output import text_lines
from tracetui.spans.exporters.masked_span import BulkMask, masked, masked_run, plain_line
from tracetui.spans.exporters.screening import needs_no_mask
from tracetui.spans.log import Log
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.run import Run, Summary

Result = TypeVar("Result")

_FIRST_BATCH = 16
_UNSETTLED = 50
"""A rule may compare a run with those after it, so the results of the newest runs can change."""


class ServedLog(Log):
    """Runs are masked before anything looks at them, so that no query can probe for a secret."""

    def __init__(self, paths: Sequence[str], mask: BulkMask) -> None:
        super().__init__(paths, follow=True)
        self.mask = mask
        self._results: dict[type, tuple[Hashable, dict[Hashable, Any]]] = {}

    @cached_property
    def parts(self) -> list["ServedLog"]:
        """A log for each path."""
        return [ServedLog([path], self.mask) for path in self.paths]

    def refresh(self) -> None:
        """Index what has been added. A file that gives nothing is one of the `remarks`."""
        self.poll()
        self.release_deleted()
        with contextlib.suppress(InputError):
            self.read_all(fork=True)

    def remarks(self) -> str:
        """The lines that a command would print on standard error."""
        return text_lines(f"note: {self.mask(note)}" for note in self.notes()).decode()

    def unmasked(self, trace: str) -> Run:
        """Masking takes longer than most tools' own work. This can tell that none is needed."""
        return super().run(trace)

    def run(self, trace: str) -> Run:
        run = self.unmasked(trace)
        if needs_no_mask(self, trace, self.mask):
            return run
        for span in run.spans:  # one may name a secret that another quotes
            masked(plain_line(span), self.mask)
        return masked_run(run, self.mask)

    def summary(self, trace: str, *, exact: bool = True) -> Summary:
        """For queries, which test no text of it but the thread. To print, take the run's own."""
        summary = super().summary(trace, exact=exact)
        return replace(summary, thread=self.mask(summary.thread)) if summary.thread else summary

    def newest_first(
        self, call: Hashable, function: Callable[[str], Result], traces: list[str]
    ) -> Iterator[Result]:
        """`function` of each trace, in growing batches: a first page should not wait for them all.

        A run's result is kept until the run changes, or the same tool gets another `call`.
        """
        purpose, results = self._results.get(type(call), (None, {}))
        if purpose != (call, self.generation):
            self._results[type(call)] = (call, self.generation), (results := {})
        waiting, size = traces[::-1], _FIRST_BATCH
        while waiting:
            batch, waiting, size = waiting[:size], waiting[size:], 2 * size
            states = self._states(batch)
            stale = [trace for trace in batch if results.get(trace, [None])[0] != states[trace]]
            for trace, result in zip(stale, self.map_traces(function, stale), strict=True):
                results[trace] = states[trace], result
            yield from [results[trace][1] for trace in batch]

    def _states(self, traces: list[str]) -> dict[str, object]:
        """For each run, a value that is equal to an earlier one only if its results are."""
        newest = set(self.traces()[-_UNSETTLED:])
        return {
            trace: object()  # time passes, and its writer may be killed
            if Log.summary(self, trace, exact=False).status == "running"
            else (self.revision(trace), len(self) if trace in newest else None)
            for trace in traces
        }
