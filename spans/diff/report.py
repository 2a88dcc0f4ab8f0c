"""A comparison of two runs, in words."""

from bisect import bisect_left
from collections.abc import Iterator, Sized
from typing import Any, Literal

from msgspec import UNSET

from tracetui.spans.diff import Change, Diff, How, Side, StepDiff
from tracetui.spans.diff.hunks import hunks
from tracetui.spans.display import units
from tracetui.spans.display.labels import ReportLine, Style, step_title
from tracetui.spans.display.text import fit
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.json_codec import dumps

_SHOWN = 6, 12, 8
"""The differences of a step, the hunks of a text, and the lines on each side of a hunk."""
_CONTEXT = 24
_MARKS: dict[How, tuple[str, Style]] = {
    "changed": ("~", "heading"),
    "added": ("+", "added"),
    "removed": ("-", "removed"),
    "slower": ("↑", "warning"),
    "faster": ("↓", ""),
}


def diff_lines(diff: Diff, width: int = 100, *, most_steps: int | None = None) -> list[ReportLine]:
    """With `most_steps`, long steps are cut too. All that is left out is counted."""
    before, after = diff.before, diff.after
    lines = [
        _about(before, f"- {_run(before)}", "removed"),
        _about(after, f"+ {_run(after)}  ({_movement(before, after)})", "added"),
        ReportLine(),
        _verdict(diff),
    ]
    follows_short_step = False
    for step in diff.steps[:most_steps]:
        if step.changes or not follows_short_step:
            lines.append(ReportLine())
        lines.append(_heading(step))
        lines += _change_lines(diff, step, width, is_cut=most_steps is not None)
        if step.also_in:
            lines.append(_about(_side(step), fit(_reach(step.also_in), width), "dim"))
        follows_short_step = not step.changes
    if rest := _rest(diff.steps, most_steps, "step", indent=0):
        lines += [ReportLine(), *rest]
    return lines


def _about(side: Side, text: str, style: Style) -> ReportLine:
    return ReportLine(text, style, side.trace, side.span)


def _reach(calls: list[str]) -> str:
    ids = ", ".join(map(short_id, calls[:100]))
    return f"    the same edit reaches {units.plural(len(calls), 'later call')}: {ids}"


def _rest(items: Sized, shown: int | None, noun: str, *, indent: int) -> list[ReportLine]:
    if shown is None or len(items) <= shown:
        return []
    more = units.plural(len(items) - shown, f"more {noun}")
    return [ReportLine(f"{' ' * indent}… and {more}", "dim")]


def _verdict(diff: Diff) -> ReportLine:
    if not diff.steps or (first := diff.steps[0]).change in ("slower", "faster"):
        spans = units.plural(diff.aligned, "span")
        return ReportLine(f"The runs did the same in all {spans}, ids and timestamps aside.")
    said = f"The runs part ways at {_title(first)}{_parting(first)}."
    return _about(_side(first), fit(said, 300), "warning")


def _side(step: StepDiff) -> Side:
    side = step.after or step.before
    assert side is not None
    return side


def _run(side: Side) -> str:
    tokens = f"  {units.plural(side.usage.total, 'token')}" if side.usage else ""
    return f"run {fit(short_id(side.trace), 8)}  {_took(side)}{tokens}"


def _took(side: Side) -> str:
    return units.time_taken(side.duration, side.cut_short)


def _movement(before: Side, after: Side) -> str:
    longer = after.duration - before.duration
    said = "+" * (longer >= 0) + units.duration(longer)
    if before.cut_short or after.cut_short:
        said = "?"
    if before.usage and after.usage and (more := after.usage.total - before.usage.total):
        said += f", {more:+,} token{'s' * (abs(more) > 1)}"
    return said


def _title(step: StepDiff) -> str:
    node = None if step.kind == "node" else step.node
    title = step_title(step.kind, step.name, step.model, step.within, node)
    return title + (f" (visit {step.visit})" if step.visit > 1 else "")


def _parting(step: StepDiff) -> str:
    if not step.changes:
        return f", which only the {'second' if step.after else 'first'} ran"
    field = step.changes[0].path.partition(".")[0].partition("[")[0]
    return f", in its {'route' if field == 'next' else field}"


def _heading(step: StepDiff) -> ReportLine:
    side = _side(step)
    took = _took(side)
    if step.before and step.after:
        figures = f"{_took(step.before)} → {took} ({_movement(step.before, side)})"
    else:
        tokens = f", {units.plural(side.usage.total, 'token')}" if side.usage else ""
        figures = f"{took}{tokens}, only in the {'second' if step.after else 'first'}"
    mark, style = _MARKS[step.change]
    return _about(side, f"{mark} {_title(step)}  {figures}", style)


def _change_lines(diff: Diff, step: StepDiff, width: int, *, is_cut: bool) -> Iterator[ReportLine]:
    most_changes, most_hunks, most_lines = _SHOWN if is_cut else (None, None, None)
    cells = max(20, width - 8)
    for change in step.changes[:most_changes]:
        parts = _parts(diff, change, cells)
        for title, removed, added in parts[:most_hunks]:
            yield _about(_side(step), f"    {fit(title, width - 4)}", "dim")
            yield from _value_lines(step.before, "removed", removed, cells, most_lines)
            yield from _value_lines(step.after, "added", added, cells, most_lines)
        yield from _rest(parts, most_hunks, "edit", indent=4)
    yield from _rest(step.changes, most_changes, "difference", indent=4)


def _value_lines(
    side: Side | None,
    how: Literal["added", "removed"],
    texts: list[str],
    cells: int,
    most: int | None,
) -> list[ReportLine]:
    assert side is not None
    lines = [
        _about(side, f"      {_MARKS[how][0]} {fit(text, cells)}", how) for text in texts[:most]
    ]
    return lines + _rest(texts, most, "line", indent=8)


def _parts(diff: Diff, change: Change, cells: int) -> list[tuple[str, list[str], list[str]]]:
    """For each place in which the two values differ: its title, and the lines on either side."""
    old, new = change.before, change.after
    if not (isinstance(old, str) and isinstance(new, str)):
        return [(change.path, *_contrast([old], [new], cells))]
    title = "{}, line {:,}" if "\n" in old + new else "{}"
    return [
        (title.format(change.path, hunk.line), *_contrast(hunk.removed, hunk.added, cells))
        for hunk in hunks(old, new, diff.noise, cells - 2)
    ]


def _contrast(removed: list[Any], added: list[Any], cells: int) -> tuple[list[str], list[str]]:
    """The values as JSON; a long pair from just before where it differs."""
    olds, news = list(map(_text, removed)), list(map(_text, added))
    if len(olds) == len(news) == 1 and max(len(old := olds[0]), len(new := news[0])) > cells:
        same = bisect_left(range(len(old)), True, key=lambda at: not new.startswith(old[: at + 1]))
        if (skip := same - _CONTEXT) > 0:
            return ["…" + old[skip:]], ["…" + new[skip:]]
    return olds, news


def _text(value: Any) -> str:
    return "(absent)" if value is UNSET else dumps(value).decode(errors="replace")
