"""The tools. Each is the arguments of a call, and a view of the command of the same name.

Their docstrings and descriptions are what the agent reads.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Annotated, Any

from msgspec import Meta, Struct

from tracetui.cli import check, diff, options, runs, search, show, stats
from tracetui.cli.mcp.served_log import ServedLog
from tracetui.cli.output import text_lines
from tracetui.cli.show_transcript import transcript_lines
from tracetui.spans.diff import diff as compare_runs
from tracetui.spans.diff.report import diff_lines
from tracetui.spans.display.labels import ReportLine
from tracetui.spans.display.units import plural
from tracetui.spans.findings import Level
from tracetui.spans.findings.budgets import Budgets
from tracetui.spans.genai.pricing import run_cost
from tracetui.spans.model.errors import InputError
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run
from tracetui.spans.search import runs_that_may_match
from tracetui.spans.stats import Stats as Totals
from tracetui.spans.stats import measure
from tracetui.spans.stats.compare import compare
from tracetui.spans.stats.per_run import Measured, StepKey
from tracetui.spans.stats.report import comparison_lines, stats_lines
from tracetui.spans.views.markdown import run_markdown, span_markdown

_COLUMNS = 200
_ROWS_IN_A_TABLE = 100
_WHERE = (
    "Only the runs that match this query, as `search` takes it. "
    "Such as: status:error, errors>0, test:failed, thread:abc, duration>2s, or a word."
)

Choice = Annotated[str, Meta(description="A run's id or a unique end of it, 'last' or 'all'.")]
Where = Annotated[str, Meta(description=_WHERE)]
Rules = Annotated[str, Meta(description="Names of rules, with commas between them.")]


class Call(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    page: Annotated[int, Meta(ge=1, description="Which page of a long answer.")] = 1

    def texts(self, log: ServedLog) -> Iterable[str]:
        """The whole answer: a list, or an iterator if the first page needs only a part of it."""
        raise NotImplementedError


class Runs(Call, frozen=True):
    """List the runs, newest first: id, start, status, time, spans, tokens, cost and question."""

    where: Where = ""

    def texts(self, log: ServedLog) -> Iterator[str]:
        traces = options.choose_runs(log, "all", self.where or None)
        yield f"{log.remarks()}{plural(len(traces), 'run')}, newest first.\n"
        rows = log.newest_first(Runs(), lambda trace: _row(log.run(trace)), traces)
        while some := list(islice(rows, _ROWS_IN_A_TABLE)):
            yield _text(runs.run_table(some))


class Show(Call, frozen=True):
    """Read a run, by default the last: its findings, then its main spans with their ids and the
    gist of their values. To list the spans that this leaves out, `search` for run:ID. To judge
    what was said, ask for the transcript."""

    run: Annotated[str, Meta(description="A run's id, or a unique end of it.")] = ""
    where: Where = ""
    transcript: Annotated[
        bool,
        Meta(description="The conversation, each message once; with `where`, of all those runs."),
    ] = False
    span: Annotated[
        str,
        Meta(description="A span's id: its input, output and traceback, whole. Give `run` too."),
    ] = ""

    def texts(self, log: ServedLog) -> Iterator[str] | list[str]:
        is_of_many = self.span or (self.transcript and self.where)
        choice = self.run or ("all" if is_of_many else "last")
        traces = options.require_runs(log, choice, self.where or None)
        if self.span:
            return [span_markdown(*show.find_span(log, traces, self.span), _as_it_is)]
        if self.transcript:
            return _apart(log.remarks(), map(_text, transcript_lines(log, traces, _COLUMNS)))
        briefs = (run_markdown(log.run(trace), mask=_as_it_is) for trace in reversed(traces))
        return _apart(log.remarks(), briefs)


class Search(Call, frozen=True):
    """Find spans, in the newest runs first. A line has a run's id, a span's id, and the text that
    matched. One word or "quoted phrase" is found where it first appears in a run, in any case.
    Terms test fields: kind:tool (or model, node, request) status:error name:get_* model:gpt*
    wrote:KEY next:NODE thread:ID run:ID meta.KEY:VALUE duration>2s tokens>1k cost>0.05. All parts
    must match; a leading - negates, and a,b means either."""

    query: Annotated[str, Meta(description='Such as: kind:tool "rate limit"')]
    run: Choice = "all"
    where: Where = ""
    all: Annotated[bool, Meta(description="Every span that holds the word, such as prompts.")] = (
        False
    )

    def texts(self, log: ServedLog) -> Iterator[str]:
        query = search.read_query(self.query, every=self.all)
        traces = options.require_runs(log, self.run, self.where or None)
        describe = partial(search.describe_hits, query, _COLUMNS)

        def hits_in(trace: str) -> bytes:
            if query.tests_text or describe(log.unmasked(trace)):
                return describe(log.run(trace))
            return b""

        likely = runs_that_may_match(log, query, traces)
        hits = filter(None, log.newest_first(Search(self.query, all=self.all), hits_in, likely))
        yield log.remarks()
        yield next(hits, b"No span matches.\n").decode()
        yield from map(bytes.decode, hits)


class Check(Call, frozen=True):
    """Say what went wrong in each run, newest first, even where nothing raised: errors, lost
    arguments, loops, hangs, cut replies and more. Each finding has a span's id. Start here."""

    run: Choice = "all"
    where: Where = ""
    select: Rules = ""
    ignore: Rules = ""

    def texts(self, log: ServedLog) -> Iterator[str]:
        chosen = check.chosen_rules(_rules(self.select), _rules(self.ignore))
        report = partial(check.report_of, check.finder(chosen, Budgets(), None), False)
        traces = options.require_runs(log, self.run, self.where or None)
        gaps = check.gaps_in(log) if "lost-lines" in chosen else []
        yield log.remarks() + _text(check.describe_gaps(list(map(log.mask, gaps))))
        levels: Counter[Level] = Counter({"warning": len(gaps)})
        purpose = Check(select=self.select, ignore=self.ignore)
        reports = log.newest_first(
            purpose, lambda trace: report(log.unmasked(trace)) and report(log.run(trace)), traces
        )
        for data, its_levels in filter(None, reports):
            levels.update(its_levels)
            yield data.decode()
        yield _text([check.tally(levels, len(traces))])


class Diff(Call, frozen=True):
    """Compare two runs step by step, ignoring ids and timestamps, and say where they part ways.
    By default these are the last two runs, or the last of each file if two are served."""

    before: Annotated[str, Meta(description="The old run's id.")] = ""
    after: Annotated[str, Meta(description="The new run's id; by default the last.")] = ""
    where: Where = ""

    def texts(self, log: ServedLog) -> list[str]:
        pair = self._named_runs(log) if self.before or self.after else self._last_runs(log)
        incomplete = [run.trace for run in pair if run.root.incomplete]
        return _report(log, incomplete, diff_lines(compare_runs(*pair), _COLUMNS))

    def _last_runs(self, log: ServedLog) -> tuple[Run, Run]:
        logs = log.parts if len(log.paths) == 2 else [log]
        for each in logs:
            each.refresh()
        return diff.two_runs(logs, [], self.where or None)

    def _named_runs(self, log: ServedLog) -> tuple[Run, Run]:
        if not self.before:
            raise InputError("give `before` too: the run to compare this one with")
        old, new = diff.two_runs([log], [self.before, self.after or "last"], self.where or None)
        if old.trace == new.trace:  # which would pass for proof that an edit changed nothing
            raise InputError(f"both are the same run; is the new one in {', '.join(log.paths)}?")
        return old, new


class Stats(Call, frozen=True):
    """Say where the time, tokens and money went, by step. With `baseline_where`, compare two sets
    of runs, and say which differences exceed the noise."""

    run: Choice = "all"
    where: Where = ""
    baseline_where: Annotated[str, Meta(description="A query for the runs to compare with.")] = ""

    def texts(self, log: ServedLog) -> list[str]:
        traces = options.require_runs(log, self.run, self.where or None)
        if not self.baseline_where:
            totals = _totals(log, traces)
            return _report(log, totals.incomplete, stats_lines(totals, _COLUMNS))
        earlier = options.require_runs(log, "all", self.baseline_where)
        before, after = _totals(log, earlier), _totals(log, stats.others(traces, set(earlier)))
        lines = comparison_lines(compare(before, after))
        return _report(log, before.incomplete + after.incomplete, lines)


TOOLS = {tool.__name__.lower(): tool for tool in (Check, Runs, Show, Search, Diff, Stats)}


def _as_it_is(value: Any) -> Any:
    """The mask for a run that is masked already."""
    return value


def _row(run: Run) -> tuple[str, ...]:
    return runs.row(run.summary, run_cost(run), _COLUMNS // 2)


def _rules(names: str) -> list[str]:
    return check.rules_named([names] if names else [])


def _totals(log: ServedLog, traces: list[str]) -> Totals:
    shown: set[StepKey] = set()

    def measure_masked(trace: str) -> Measured:
        """Its only texts are the names of steps, and a log has few: most runs need no masking."""
        measured = measure(log.unmasked(trace))
        if not shown.issuperset(measured.steps):
            measured = measure(log.run(trace))
            shown.update(measured.steps)
        return measured

    totals = Totals()
    for measured in reversed(list(log.newest_first(Stats(), measure_masked, traces))):
        totals.add(measured)
    return totals


def _report(log: ServedLog, incomplete: list[str], lines: Iterable[ReportLine]) -> list[str]:
    notes = [f"note: {note}" for note in options.lost_lines_notes(incomplete)]
    return [log.remarks(), _text(notes), _text(_with_ids(lines))]


def _with_ids(lines: Iterable[ReportLine]) -> Iterator[str]:
    """Where the explorer would let one jump to a span, an agent needs its id."""
    for line in lines:
        if line.trace and line.span and not line.text.startswith("    "):  # a part of the last
            run = "" if short_id(line.trace) in line.text else f"run {short_id(line.trace)}, "
            yield f"{line.text}  ({run}span {short_id(line.span)})"
        else:
            yield line.text


def _apart(remarks: str, parts: Iterable[str]) -> Iterator[str]:
    for number, part in enumerate(parts):
        yield ("\n" if number else remarks) + part


def _text(lines: Iterable[str]) -> str:
    return text_lines(lines).decode()
