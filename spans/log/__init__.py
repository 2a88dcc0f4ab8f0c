"""A log: the runs in some files, folders or a pipe, followed as they grow."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from io import FileIO
from itertools import chain
from typing import Self, TypeVar

from tracetui.spans.log import read_errors
from tracetui.spans.log.index import Index
from tracetui.spans.log.index.otlp_summary import outline
from tracetui.spans.log.index.run_entry import NO_SPAN
from tracetui.spans.log.index.run_order import RunOrder
from tracetui.spans.log.index.shard import BAD_LINES_KEPT
from tracetui.spans.log.parallel import FEWEST_BATCHES, WORTH_FORKING, fork_map
from tracetui.spans.log.parse import read_line
from tracetui.spans.log.read_errors import BadLine, Problem
from tracetui.spans.log.run_reader import RunReader, read_run
from tracetui.spans.log.source import Rewritten
from tracetui.spans.log.sources import Sources
from tracetui.spans.model.errors import InputError, RunGone
from tracetui.spans.model.ids import ids_meant
from tracetui.spans.model.input_preview import what_was_asked
from tracetui.spans.model.run import Run, Summary
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.usage import Cost

Result = TypeVar("Result")
_NO_COST = Cost()


class Log:
    """Nothing is read until `read` or `read_all` is called. Use those from one thread only.

    `run`, `summary` and `revision` may be called from others. They raise `RunGone` for a run that
    has joined another, or whose file was truncated or replaced.
    """

    def __init__(self, paths: Iterable[str | os.PathLike[str]], *, follow: bool = False) -> None:
        """With `follow`, files may be missing or grow, and half a last line waits for its rest."""
        self.paths = list(dict.fromkeys(os.fspath(path) for path in paths))
        self.version = 0
        """Grows whenever anything changes."""
        self.generation = 0
        """Grows when a file was truncated or dropped, and the log is read anew."""
        self.truncations = 0
        """How often that was for a file that lost lines, not for one that was rotated away."""
        self._sources = Sources(self.paths, follow=follow)
        self.index, self._order = Index(self._sources.all), RunOrder()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.index.close()
        for source in self._sources.all:
            source.close()

    def __len__(self) -> int:
        return len(self.traces())

    def __contains__(self, trace: str) -> bool:
        return self._start_of(trace) != NO_SPAN

    def _start_of(self, trace: str) -> int:
        return self.index.shard.entries.head(trace).start

    def read(self, seconds: float, *, keep_deleted: bool = False) -> bool:
        """Look for changes, and index for about `seconds`. Returns whether more is waiting."""
        deadline = time.perf_counter() + seconds
        self.poll()
        if not keep_deleted:
            self.release_deleted()
        while not self.index.complete:
            try:
                self.index.step()
            except Rewritten:
                self._start_over()
            self.version += 1
            if time.perf_counter() > deadline:
                break
        return not self.complete

    def release_deleted(self) -> None:
        """Drop the files that were rotated away and then deleted, to free the disk and memory."""
        if any(source.is_spent for source in self._sources.all):
            self._start_over(was_cut=False)

    def add(self, path: str, file: FileIO | None = None) -> None:
        """Take in `file`, or else the one at `path` now, if any, as one that was rotated away."""
        self._sources.add(path, file)
        self.index.catch_up()

    def read_all(self, *, fork: bool = False) -> None:
        """Index all that there is now. Raises `InputError` if that is no trace, or not there."""
        self.poll_all()
        self.index.finish(fork=fork)
        self.version += 1
        rootless = [trace for trace in self.index.shard.rootless if trace in self]
        for trace in sorted(rootless, key=self._start_of):
            # Only the whole run tells when it started.
            self.index.shard.set_start(trace, self.summary(trace).start)
        for problem in self.problems():
            if problem.fatal or not self.traces():
                raise InputError(problem.text)

    def use(self, index: Index) -> None:
        """From now on, know only what `index` does: a part of the log, picked out by a search."""
        self.index, self._order = index, RunOrder()

    def poll(self) -> None:
        """Find new files and lines, without indexing them."""
        before = [(source.problem, source.missing) for source in self._sources.all]
        try:
            self._sources.poll()
        except Rewritten:
            self._start_over()
        self.index.catch_up()
        if before != [(source.problem, source.missing) for source in self._sources.all]:
            self.version += 1

    def poll_all(self) -> None:
        self.poll()
        for source in self._sources.all:
            while source.unpacking:
                source.poll()
        self.index.catch_up()

    @property
    def complete(self) -> bool:
        """Whether all that is there has been indexed. Until then, summaries are provisional."""
        return self.index.complete and not any(s.unpacking for s in self._sources.all)

    @property
    def progress(self) -> float:
        sources = self._sources.all
        indexed = 1 - self.index.unread_bytes / (sum(source.end for source in sources) or 1)
        return indexed * sum(source.share_unpacked for source in sources) / (len(sources) or 1)

    def traces(self) -> list[str]:
        """The ids of the runs, by start. The same list is returned until the order changes."""
        shard = self.index.shard
        if shard.moved:
            moved, shard.moved = shard.moved, {}
            self._order.move(moved, self._start_of)
        return self._order.traces

    def find(self, choice: str) -> list[str]:
        """The runs that `--run` means: `all`, `last`, or an id as `ids_meant` takes it."""
        if choice == "all":
            return self.traces()
        if choice == "last":
            return self.traces()[-1:]
        found = ids_meant(choice, self.traces())
        if not found:
            raise InputError(f"no run's id ends in {choice!r}; `tracetui runs` lists them")
        if len(found) > 1:
            raise InputError(f"{len(found)} runs' ids end in {choice!r}; give more of it")
        return found

    def revision(self, trace: str) -> int:
        """The run's size in bytes, which grows whenever it gains a line."""
        return self.index.entry(trace).size

    def run(self, trace: str) -> Run:
        """The run as it is now, read anew. Nothing is cached."""
        run = read_run(self.index, trace)
        run.log = self
        return run

    def reader(self, trace: str) -> RunReader:
        """For a run that is large or live."""
        reader = RunReader(self.index, trace)
        reader.run.log = self
        return reader

    def neighbours(self, trace: str, step: int) -> Iterator[Summary]:
        """As `RunLog` says, by the order that `traces` last gave. Any thread may call it."""
        for other in self._order.beyond(trace, self._start_of(trace), step):
            with contextlib.suppress(RunGone):
                yield self.index.entry(other).summary(other)

    def map_runs(self, function: Callable[[Run], Result], traces: list[str]) -> Iterator[Result]:
        """`function` of each run, in order; of a large log on every core, as `fork_map` says."""
        return self.map_traces(lambda trace: function(self.run(trace)), traces)

    def map_traces(self, function: Callable[[str], Result], traces: list[str]) -> Iterator[Result]:
        batches = self.batches(traces)
        if len(batches) < FEWEST_BATCHES:
            return map(function, traces)
        return chain.from_iterable(fork_map(lambda batch: list(map(function, batch)), batches))

    def map_batches(
        self, function: Callable[[list[str]], Result], traces: list[str]
    ) -> Iterator[Result]:
        """As `map_traces`, with a function that takes a batch of runs at a time."""
        batches = self.batches(traces)
        return (map if len(batches) < FEWEST_BATCHES else fork_map)(function, batches)

    def batches(self, traces: list[str], size: int = WORTH_FORKING // 4) -> list[list[str]]:
        """`traces`, cut wherever the lines of their runs have passed `size` bytes."""
        batches: list[list[str]] = []
        filled = 0
        for trace in traces:
            if filled > size or not batches:
                batches.append([])
                filled = 0
            batches[-1].append(trace)
            filled += self.index.shard.entries.head(trace).size
        return batches

    def summary(self, trace: str, *, exact: bool = True) -> Summary:
        """From the index. Where that is not sure, `exact` reads the whole run, which takes time."""
        entry = self.index.entry(trace)
        if exact and not self._is_exact(trace):
            return (outline(self.index, trace) or self.run(trace)).summary
        if entry.asked is None and entry.root_line:
            entry.asked = self._asked(trace, *entry.root_line)
        return entry.summary(trace)

    def price_calls(self) -> None:
        """Have the index price model calls, so that `cost` is quick. Call it before any reading."""
        self.index.shard.prices = True

    def cost(self, trace: str) -> Cost:
        """As `run_cost` gives it. A run with a call to price loads the price list."""
        if self.index.shard.prices:
            return self.summary_and_cost(trace)[1]
        return _run_cost(self.run(trace))

    def summary_and_cost(self, trace: str) -> tuple[Summary, Cost]:
        """After `price_calls`."""
        bill = self.index.entry(trace).bill
        cost = _NO_COST if bill is None else bill.total()
        if cost is not None and self._is_exact(trace):
            return self.summary(trace, exact=False), cost
        run = outline(self.index, trace) or self.run(trace)
        return run.summary, _run_cost(run)

    def _is_exact(self, trace: str) -> bool:
        entry = self.index.entry(trace)
        return entry.is_exact() and (not entry.may_lack_values or self.index.has_all_values(entry))

    def _asked(self, trace: str, low: int, high: int) -> str:
        for record in read_line(self.index.read(low, high)):
            if not record.parent and record.trace in (trace, None):
                return what_was_asked(Values.NONE.decode(record.raw_input))
        self.index.source_at(low).verify()
        return ""

    @property
    def bad_line_count(self) -> int:
        return read_errors.bad_line_count(self.index)

    def bad_lines(self, most: int = BAD_LINES_KEPT) -> list[BadLine]:
        """The first of the lines that were skipped."""
        return read_errors.bad_lines(self.index, most)

    def problems(self) -> list[Problem]:
        """Files that are missing, unreadable, cut short or no trace, and an API's missing pages."""
        return read_errors.file_problems(self.index)

    def gaps(self) -> list[str]:
        """Why runs that belong in the log are not in it. No check of it can then pass."""
        return [problem.text for problem in self.problems() if problem.is_gap]

    def notes(self, most: int = 3) -> list[str]:
        """What was left out, for a user who was given the rest."""
        lines = self.bad_lines(most)
        notes = [f"{line.file}:{line.number}: skipped: {line.reason}" for line in lines]
        if more := self.bad_line_count - len(lines):
            notes.append(f"{more:,} more bad lines were skipped")
        return [problem.text for problem in self.problems()] + notes

    def _start_over(self, *, was_cut: bool = True) -> None:
        self.index.close()
        self.truncations += was_cut
        self._sources.start_over(keep_deleted=was_cut)
        prices = self.index.shard.prices
        self.index, self._order = Index(self._sources.all), RunOrder()
        self.index.shard.prices = prices
        self.generation += 1
        self.version += 1
        self.poll()


def _run_cost(run: Run) -> Cost:
    from tracetui.spans.genai.pricing import run_cost  # slow to import

    return run_cost(run)
