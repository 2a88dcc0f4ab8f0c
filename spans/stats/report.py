"""Statistics in words, tables and plots."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise

from tracetui.spans.display import units
from tracetui.spans.display.labels import ReportLine, Style, step_title
from tracetui.spans.display.text import fit, table
from tracetui.spans.display.waterfall import share_bar
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.usage import Cost
from tracetui.spans.stats.aggregate import Stats, Step, busiest, percentile
from tracetui.spans.stats.compare import FEWEST_RUNS, Comparison, Difference, Metric
from tracetui.spans.stats.per_run import RunFigures

_BINS = 10
_CRITICAL_STEPS = 5
_COLUMNS: dict[str, Callable[[Step], str]] = {
    "COUNT": lambda step: units.count(step.count),
    "ERR": lambda step: units.count(step.errors) if step.errors else "",
    "TOTAL": lambda step: units.time_taken(step.total, step.cut_short > 0),
    "SELF": lambda step: units.time_taken(step.self, step.cut_short > 0),
    "P50": lambda step: units.time_taken(step.p50, step.cut_short > 0),
    "P95": lambda step: units.time_taken(step.p95, step.cut_short > 0),
    "MAX": lambda step: units.time_taken(step.max, step.cut_short > 0),
    "TOKENS": lambda step: units.count(step.usage.total) if step.usage else "",
    "COST": lambda step: str(step.cost or ""),
}


def stats_lines(
    stats: Stats, width: int = 100, *, most_steps: int | None = None
) -> list[ReportLine]:
    if not stats.runs:
        return [ReportLine("No runs.", "dim")]
    steps = stats.steps()
    sections = [
        _overview(stats, steps),
        _wall_clock(stats, width),
        _critical(stats, steps, width),
        _distribution(stats, width),
        _steps(steps, width, most_steps),
    ]
    return [
        line for section in map(list, sections) if section for line in [ReportLine(), *section]
    ][1:]


def _overview(stats: Stats, steps: list[Step]) -> Iterator[ReportLine]:
    runs, failed, usage = stats.runs, stats.failed, stats.usage
    facts = [
        units.plural(len(runs), "run") + (f" ({failed:,} failed)" if failed else ""),
        units.duration(sum([run.duration for run in runs])),
        units.plural(sum([step.count for step in steps]), "span"),
        f"{units.count(usage.total)} tokens" if usage else "",
        str(stats.cost),
    ]
    yield ReportLine(" · ".join(filter(None, facts)), "heading")
    if lost := stats.incomplete:
        yield ReportLine(
            f"{units.plural(len(lost), 'run')} lost lines, so these figures are too low.", "warning"
        )
    if span := stats.slowest:
        where = f", in run {fit(short_id(span.trace), 8)}" if len(runs) > 1 else ""
        said = f"{span.kind} {span.name}, {units.duration(span.own)} of its own{where}"
        yield ReportLine(f"Slowest span  {said}", "", span.trace, span.span)
    if step := busiest(steps):
        own = f"{units.duration(step.self)} of its own in {units.plural(step.count, 'span')}"
        yield ReportLine(f"Most time     {fit(step.title, 56)}, {own}", "", step.trace, step.span)


def _wall_clock(stats: Stats, width: int) -> Iterator[ReportLine]:
    clock = stats.clock
    yield ReportLine("Wall clock", "heading")
    requests = {"requests": clock.request} if clock.request else {}
    parts = {"model": clock.model, "tool": clock.tool, **requests}
    parts |= {"own code": clock.code, "gaps": clock.gaps}
    for name, micros in parts.items():
        yield ReportLine(f"  {name:<8}  {_share(micros, clock.busy + clock.gaps, width - 28)}")
    if clock.most_at_once > 1:
        most = f"at most {clock.most_at_once:,} spans at once"
        yield ReportLine(f"  Parallel: {clock.parallelism:.2f}× on average, and {most}.", "dim")
    else:
        yield ReportLine("  Nothing ran in parallel, so every span is on the critical path.", "dim")


def _critical(stats: Stats, steps: list[Step], width: int) -> Iterator[ReportLine]:
    if stats.clock.most_at_once <= 1:
        return
    whole = sum([step.critical for step in steps])
    ranked = sorted(steps, key=lambda step: -step.critical)[:_CRITICAL_STEPS]
    shown = [step for step in ranked if step.critical > whole / 100]
    rows = [(fit(step.title, 28), _share(step.critical, whole, width - 48)) for step in shown]
    yield ReportLine("Critical path", "heading")
    for step, text in zip(shown, table(("", ""), rows, "<<")[1:], strict=True):
        yield ReportLine(f"  {text}", "", step.trace, step.span)


def _share(part: int, whole: int, room: int) -> str:
    share = part / whole if whole else 0
    plot = share_bar(share, max(8, min(room, 40)))
    return f"{units.duration(part):>6}  {share:4.0%}  {plot}".rstrip()


def _distribution(stats: Stats, width: int) -> Iterator[ReportLine]:
    if len(stats.runs) < 2:
        return
    runs = sorted(stats.runs, key=lambda run: run.duration)
    times = [run.duration for run in runs]
    marks = {"min": 0, "p50": 50, "p95": 95, "max": 100}
    said = "  ".join(f"{name} {units.duration(percentile(times, p))}" for name, p in marks.items())
    yield ReportLine(f"Run durations  {said}", "heading")
    if times[0] < times[-1]:
        yield from _histogram(runs, times, max(8, min(width - 30, 40)))


def _histogram(runs: list[RunFigures], times: list[int], cells: int) -> Iterator[ReportLine]:
    low, high, bins = times[0], times[-1], min(_BINS, len(runs))
    # Latencies have long tails, and even steps would put nearly every run in the first.
    edges = [low + (high - low) * number / bins for number in range(bins + 1)]
    if high > 10 * low > 0:
        edges = [low * (high / low) ** (number / bins) for number in range(bins + 1)]
    cuts = [0, *(bisect_left(times, edge) for edge in edges[1:-1]), len(times)]
    tallest = max(last - first for first, last in pairwise(cuts))
    for (first, last), (below, above) in zip(pairwise(cuts), pairwise(edges), strict=True):
        count, run = last - first, runs[last - 1]
        bounds = f"{units.duration(below):>6} – {units.duration(above):<6}"
        text = f"  {bounds}  {share_bar(count / tallest, cells)}  {count:,}"
        yield ReportLine(text, "", run.trace, run.root) if count else ReportLine(text, "dim")


def _steps(steps: list[Step], width: int, most: int | None) -> Iterator[ReportLine]:
    shown = steps[:most]
    columns = {title: cells for title, of in _COLUMNS.items() if any(cells := list(map(of, shown)))}

    def room() -> int:
        return width - sum(2 + max(map(len, [title, *cells])) for title, cells in columns.items())

    if room() < 22:
        del columns["MAX"]
    title_cells = max(16, room())
    rows = zip([fit(step.title, title_cells) for step in shown], *columns.values(), strict=True)
    heading, *texts = table(("STEP", *columns), rows, "<" + ">" * len(columns))
    yield ReportLine(heading, "heading")
    for step, text in zip(shown, texts, strict=True):
        yield ReportLine(text, "error" if step.errors else "", step.trace, step.span)
    if len(steps) > len(shown):
        yield ReportLine(f"… and {units.plural(len(steps) - len(shown), 'more step')}", "dim")


def comparison_lines(comparison: Comparison) -> list[ReportLine]:
    """Every measure of whole runs, and those of steps that exceed the noise."""
    changed = [each for each in comparison.steps if each.verdict in ("higher", "lower")]
    changed.sort(key=lambda each: (each.metric != "time", -abs(each.after - each.before)))
    shown = comparison.overall + changed
    heading, *texts = table(
        ("PER RUN", "BEFORE", "AFTER", "CHANGE", "VERDICT"), map(_comparison_row, shown), "<>>><"
    )
    styles: dict[str, Style] = {"higher": "warning", "lower": "added"}
    before, after = comparison.runs_before, comparison.runs_after
    others = "other " if changed else ""
    closing = f"No {others}step changed by more than the noise. Times are medians, the rest means."
    if min(before, after) < FEWEST_RUNS:
        closing = f"Telling a change from noise takes at least {FEWEST_RUNS} runs on each side."
    title = ReportLine(f"{units.plural(before, 'run')} before, {after:,} after", "heading")
    rows = [ReportLine(t, styles.get(d.verdict, "")) for d, t in zip(shown, texts, strict=True)]
    gap = ReportLine()
    return [title, gap, ReportLine(heading, "heading"), *rows, gap, ReportLine(closing, "dim")]


def _comparison_row(each: Difference) -> tuple[str, ...]:
    name: str = each.metric
    if each.kind and each.name is not None:
        name = f"{fit(step_title(each.kind, each.name, each.model, each.within), 32)} {name}"
    change = f"{each.after / each.before - 1:+.0%}" if each.before else "new"
    verdict: str = each.verdict
    if each.p is not None and verdict != "noise":
        verdict += " (p<0.001)" if each.p < 0.001 else f" (p={each.p:.3f})"
    elif each.before == each.after:
        change, verdict = "", "same"
    before, after = _amount(each.metric, each.before), _amount(each.metric, each.after)
    return name, before, after, change, verdict


def _amount(metric: Metric, value: float) -> str:
    if metric in ("duration", "time"):
        return units.duration(value)
    if metric == "cost":
        return str(Cost(value, priced=1))
    if metric == "failed":
        return f"{value:.0%}"
    return units.count(value) if value >= 100 else f"{round(value, 2):g}"
