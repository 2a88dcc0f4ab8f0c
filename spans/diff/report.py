"""A comparison of two runs, in words."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from tracetui.spans.diff import Change, Diff, How, Side, StepDiff
from tracetui.spans.display import units
from tracetui.spans.display.labels import ReportLine, Style, step_title
from tracetui.spans.display.text import fit
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.json_codec import dumps

_CHANGES_SHOWN = 6
_CONTEXT = 24
_MARKS: dict[How, tuple[str, Style]] = {
    "changed": ("~", "heading"),
    "added": ("+", "added"),
    "removed": ("-", "removed"),
    "slower": ("↑", "warning"),
    "faster": ("↓", ""),
}


def diff_lines(diff: Diff, width: int = 100, *, most_steps: int | None = None) -> list[ReportLine]:
    before, after = diff.before, diff.after
    lines = [
        ReportLine(f"- {_run(before)}", "removed", before.trace, before.span),
        ReportLine(
            f"+ {_run(after)}  ({_movement(before, after)})", "added", after.trace, after.span
        ),
        ReportLine(),
    ]
    first = diff.steps[0] if diff.steps else None
    if first is None or first.change in ("slower", "faster"):
        spans = units.plural(diff.aligned, "span")
        lines.append(ReportLine(f"The runs did the same in all {spans}, ids and timestamps aside."))
    else:
        side = first.after or first.before
        assert side is not None
        said = f"The runs part ways at {_title(first)}{_parting(first)}."
        lines.append(ReportLine(fit(said, 300), "warning", side.trace, side.span))
    for step in diff.steps[:most_steps]:
        if step.changes or lines[-1].text[:1] not in "+-↑↓":
            lines.append(ReportLine())
        lines += _step_lines(step, width)
    if more := len(diff.steps) - len(diff.steps[:most_steps]):
        lines += [ReportLine(), ReportLine(f"… and {units.plural(more, 'more step')}", "dim")]
    return lines


def _run(side: Side) -> str:
    tokens = f"  {units.plural(side.usage.total, 'token')}" if side.usage else ""
    return f"run {fit(short_id(side.trace), 8)}  {units.duration(side.duration)}{tokens}"


def _movement(before: Side, after: Side) -> str:
    longer = after.duration - before.duration
    said = "+" * (longer >= 0) + units.duration(longer)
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


def _step_lines(step: StepDiff, width: int) -> Iterator[ReportLine]:
    old, new = step.before, step.after
    side = new or old
    assert side is not None
    if old and new:
        took = f"{units.duration(old.duration)} → {units.duration(new.duration)}"
        cost = f"{took} ({_movement(old, new)})"
    else:
        tokens = f", {units.plural(side.usage.total, 'token')}" if side.usage else ""
        cost = (
            f"{units.duration(side.duration)}{tokens}, only in the {'second' if new else 'first'}"
        )
    mark, style = _MARKS[step.change]
    yield ReportLine(f"{mark} {_title(step)}  {cost}", style, side.trace, side.span)
    for change in step.changes[:_CHANGES_SHOWN]:
        yield ReportLine(f"    {fit(change.path, width - 4)}", "dim", side.trace, side.span)
        was, now = _contrast(change, max(20, width - 8))
        if old and new:
            yield ReportLine(f"      - {was}", "removed", old.trace, old.span)
            yield ReportLine(f"      + {now}", "added", new.trace, new.span)
    if more := len(step.changes[_CHANGES_SHOWN:]):
        yield ReportLine(f"    … and {units.plural(more, 'more difference')}", "dim")


def _contrast(change: Change, cells: int) -> tuple[str, str]:
    """Both values on a line each; long ones from just before where they differ."""
    old, new = _text(change.before), _text(change.after)
    same = bisect_left(range(len(old)), True, key=lambda at: not new.startswith(old[: at + 1]))
    if max(len(old), len(new)) > cells and (skip := same - _CONTEXT) > 0:
        old, new = "…" + old[skip:], "…" + new[skip:]
    return fit(old, cells), fit(new, cells)


def _text(value: Any) -> str:
    return "(absent)" if value is UNSET else dumps(value).decode(errors="replace")
