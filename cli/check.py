"""`tracetui check`: the findings of each run, and a gate for CI."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from tracetui.cli import options
from tracetui.cli.baseline import BASELINE_RULES, baseline_options, read_baseline, require_a_pair
from tracetui.cli.output import ReaderLeft, json_lines, print_lines, text_lines, write
from tracetui.spans.display import units
from tracetui.spans.display.labels import title
from tracetui.spans.display.text import fit
from tracetui.spans.findings import LEVEL_GLYPHS, LEVELS, RULES, Finding, Level, check
from tracetui.spans.findings.budgets import Budgets, over_budget
from tracetui.spans.findings.finding import suggestion
from tracetui.spans.findings.report import finding_lines
from tracetui.spans.log import Log
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run

if TYPE_CHECKING:
    from tracetui.spans.baseline import Baseline

_RULES = (*RULES, *BASELINE_RULES)
_PART_OF_A_RECORD = re.compile(r'"(?:trace|start|resourceSpans)\w*" ?:')


def rules_named(given: Sequence[str]) -> list[str]:
    names = [name.strip() for each in given for name in each.split(",")]
    for name in names:
        if name not in _RULES:
            hint = suggestion(name, _RULES) or f"; there are {', '.join(_RULES)}"
            raise click.BadParameter(f"no rule {name!r}{hint}")
    return names


def chosen_rules(select: list[str], ignore: list[str]) -> set[str]:
    return {*(select or _RULES), "lost-lines"}.difference(ignore)


def _complete_rules(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    before, comma, last = typed.rpartition(",")
    return [before + comma + rule for rule in _RULES if rule.startswith(last)]


_rules_option = partial(
    click.option,
    metavar="RULES",
    multiple=True,
    callback=lambda _, __, given: rules_named(given),
    shell_complete=_complete_rules,
)


def _amount(_: click.Context, option: click.Parameter, given: str | None) -> float | None:
    if given is None:
        return None
    from tracetui.spans.search.query import parse_amount  # slow to import, and seldom needed

    return parse_amount(str(option.name), given)


@click.command(epilog=f"The rules are {', '.join(_RULES)}.")
@options.files_argument
@options.run_option("all")
@options.where_option
@baseline_options
@_rules_option("--select", help="Only these rules.")
@_rules_option("--ignore", help="Not these rules.")
@click.option(
    "--fail-on",
    type=click.Choice(LEVELS),
    default="warning",
    show_default=True,
    help="The mildest level that makes the exit status 1.",
)
@click.option("--max-duration", "duration", metavar="TIME", callback=_amount, help="Such as 2s.")
@click.option("--max-tokens", "tokens", metavar="N", callback=_amount, help="Such as 20k.")
@click.option("--max-cost", "cost", metavar="USD", callback=_amount, help="Such as 0.05.")
@click.option("--max-model-calls", "calls", metavar="N", type=click.IntRange(0), help="Such as 6.")
@options.json_option
def command(
    files: Sequence[str],
    choice: str,
    where: str | None,
    good: Sequence[str],
    pair_by: str | None,
    select: list[str],
    ignore: list[str],
    fail_on: Level,
    duration: float | None,
    tokens: float | None,
    cost: float | None,
    calls: int | None,
    as_json: bool,
) -> int:
    """Say what went wrong in each run. Exits with 1 on an error or a warning.

    The --max options are budgets for each run, and a run past one is an error.

    \b
    Examples:
      tracetui check run.jsonl
      tracetui check run.jsonl --run last --ignore retry,gap
      tracetui check logs/ --select loop,repeated-call --fail-on note
      tracetui check new.jsonl --baseline good.jsonl
      tracetui check run.jsonl --max-duration 5s --max-tokens 20k --max-model-calls 6
    """
    chosen = chosen_rules(select, ignore)
    baseline = read_baseline(good, pair_by)
    find = finder(chosen, Budgets(duration, tokens, cost, calls), baseline)
    report = partial(report_of, find, as_json)
    levels: Counter[Level] = Counter()
    with options.read_log(files) as log:
        traces = options.require_runs(log, choice, where)
        if baseline:
            require_a_pair(baseline, log, traces)
        for data, its_levels in filter(None, log.map_runs(report, traces)):
            with suppress(ReaderLeft):  # after `| head`, the exit status must still be true
                write(data)
            levels.update(its_levels)
        gaps = gaps_in(log) if "lost-lines" in chosen else []
    levels["warning"] += len(gaps)
    if not as_json:
        with suppress(ReaderLeft):
            print_lines([*describe_gaps(gaps), tally(levels, len(traces))])
    return int(any(levels[level] for level in LEVELS[: LEVELS.index(fail_on) + 1]))


def finder(
    chosen: set[str], budgets: Budgets, baseline: "Baseline | None"
) -> Callable[[Run], list[Finding]]:
    rules, has_budgets = tuple(filter(chosen.__contains__, RULES)), budgets != Budgets()

    def find(run: Run) -> list[Finding]:
        findings = check(run, rules)
        if baseline:
            findings[:0] = [each for each in baseline.compare(run) if each.rule in chosen]
        if has_budgets:
            findings += over_budget(run, budgets)
        return findings

    return find


def report_of(
    find: Callable[[Run], list[Finding]], as_json: bool, run: Run
) -> tuple[bytes, list[Level]] | None:
    """What to print of a run, and the levels of its findings."""
    findings = find(run)
    if not findings:
        return None
    findings.sort(key=lambda finding: LEVELS.index(finding.level))
    data = json_lines(findings) if as_json else text_lines(_describe(run, findings))
    return data, [finding.level for finding in findings]


def gaps_in(log: Log) -> list[str]:
    """What the whole log lacks. Lines that a program printed among its own are no loss."""
    damaged = [line for line in log.bad_lines() if _PART_OF_A_RECORD.search(line.text)]
    return log.gaps() + [
        f"{line.file}:{line.number} is damaged: {line.reason}" for line in damaged[:1]
    ]


def describe_gaps(gaps: list[str]) -> Iterator[str]:
    for gap in gaps:
        yield from (f"  {LEVEL_GLYPHS['warning']} warning [lost-lines]  the log", f"    {gap}", "")


def tally(levels: Counter[Level], runs: int) -> str:
    counts = ", ".join(units.plural(levels[level], level) for level in LEVELS if levels[level])
    return f"{counts or 'No findings'} in {units.plural(runs, 'run')}."


def _describe(run: Run, findings: list[Finding]) -> Iterator[str]:
    summary = run.summary
    started = units.clock(summary.start, date=True)
    yield f"{short_id(run.trace)}  {started}  {fit(title(summary), 96 if summary.test else 48)}"
    yield from finding_lines(run, findings)
    yield ""
