"""Where a run did something other than the good runs of its task, in words."""

from collections.abc import Hashable, Iterator
from operator import attrgetter
from typing import Any

from tracetui.spans.analysis.tool_calls.effects import effect_of, words_in
from tracetui.spans.baseline.actions import Action, behavior_of
from tracetui.spans.baseline.task import Task, calls_by_tool
from tracetui.spans.baseline.writes import Writes, signature
from tracetui.spans.display.text import fit
from tracetui.spans.display.units import plural
from tracetui.spans.findings.finding import Finding, found, listed, quoted
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

_LINKING_WORDS = frozenset(["all", "and", "by", "for", "from", "in", "of", "to", "tool"])


def differences(run: Run, task: Task) -> list[Finding]:
    """In order of time. On one step, a change comes before what was skipped."""
    comparison = _Comparison(run, task)
    findings = list(comparison.changes())
    if run.status != "running" and not run.root.incomplete:  # or else more may have happened
        findings += [*comparison.skipped_tools(), *comparison.skipped_changes()]
        findings = findings or list(comparison.idleness())
    return sorted(findings, key=lambda finding: run.by_id[finding.span].start)


class _Comparison:
    def __init__(self, run: Run, task: Task) -> None:
        self._run, self._task = run, task
        behavior = behavior_of(run, task.long_ids)
        self._calls = calls_by_tool(behavior)
        self._last_failure = {each.tool: each for each in behavior.actions if each.failed}
        self._writes = {tool: calls for tool, calls in self._calls.items() if calls[0].is_write}
        count = len(task.traces)
        self._all = "the good run" if count == 1 else f"all {count:,} good runs"
        self._none = "the good run never" if count == 1 else f"none of the {count:,} good runs"

    def changes(self) -> Iterator[Finding]:
        """For each tool, the first change that no good run made."""
        for tool, calls in self._writes.items():
            if tool not in self._task.used:
                said = f"{_described(calls[0])} ran, and {self._none} used that tool"
                yield self._on_call(calls[0], said, None)
            elif finding := self._other_change(tool, calls):
                yield finding

    def _other_change(self, tool: str, calls: list[Action]) -> Finding | None:
        good = self._task.writes(tool)
        made: set[Hashable] = set()
        targets: set[Hashable] = set()
        for call in calls:
            if nearest := good.nearest(call):
                like, paths = nearest
                said = f"{fit(tool, 40)} got {_values(call, paths)}"
                said += f", where a good run gave it {_values(like, paths)}"
                return self._on_call(call, said, like)
            if signature(call) in made and not good.repeats:
                said = f"{_described(call)} ran a second time, and {self._none} repeated it"
                return self._on_call(call, said, None)
            made.add(signature(call))
            targets.add(good.target(call))
            if len(targets) > good.most:
                most = plural(good.most, "change")
                said = f"{_described(call)} ran, and {self._none} made more than {most} with it"
                return self._on_call(call, said, None)
        return None

    def skipped_tools(self) -> Iterator[Finding]:
        missing = [good for tool, good in self._task.required.items() if tool not in self._calls]
        if len(missing) == 1 and self._is_replaced(missing[0]):
            return
        places: dict[Span, list[Action]] = {}
        for good in missing:
            if failure := self._last_failure.get(good.tool):
                said = f"{fit(good.tool, 40)} never worked here, though it did in {self._all}"
                yield self._on_call(failure, said, good)
            else:
                places.setdefault(self._where_due(good.tool), []).append(good)
        for span, skipped in places.items():
            tools = listed(each.tool for each in skipped)
            yield self._on_skip(span, f"calling {tools}, which {self._all} used", skipped[0])

    def _is_replaced(self, good: Action) -> bool:
        """`search_mails` in place of `list_mails` is another way to read about the same thing."""
        other_reads = self._calls.keys() - self._task.required.keys() - self._writes.keys()
        return not good.is_write and any(_nouns(good.tool) & _nouns(each) for each in other_reads)

    def skipped_changes(self) -> Iterator[Finding]:
        """Where it made fewer changes with a tool than any good run did."""
        for tool in self._task.required:
            if calls := self._writes.get(tool):
                good = self._task.writes(tool)
                made = {good.target(call): call for call in calls}
                if len(made) < len(good.fewest):
                    missing = _first_missing(good, list(made.values()))
                    counts = f"it made {len(made):,} of the {len(good.fewest):,} such changes"
                    what = f"{_described(missing)}: {counts} that {self._all} made"
                    yield self._on_skip(self._last_reply(), what, missing)

    def idleness(self) -> Iterator[Finding]:
        """Good runs may each take another way, but none of them answered unaided."""
        if self._task.always_calls and not self._calls:
            tools = listed(sorted(self._task.used))
            what = f"a tool call that worked, while {self._all} had one (they used {tools})"
            yield self._on_skip(self._last_reply(), what, None)

    def _where_due(self, tool: str) -> Span:
        """The first write that good runs made only after using `tool`, or else the run's end."""
        for later, calls in self._writes.items():
            if self._task.precedes(tool, later):
                return self._run.by_id[calls[0].span]
        return self._last_reply()

    def _last_reply(self) -> Span:
        models = (span for span in self._run.spans if span.kind == "model")
        return max(models, key=attrgetter("start"), default=self._run.root)

    def _on_call(self, call: Action, said: str, good: Action | None) -> Finding:
        return self._warning(self._run.by_id[call.span], said, good, call)

    def _on_skip(self, span: Span, what: str, good: Action | None) -> Finding:
        did = f"went on to {fit(span.name, 40)}" if span.kind == "tool" else "ended"
        return self._warning(span, f"The run {did} without {what}", good, None)

    def _warning(self, span: Span, said: str, good: Action | None, call: Action | None) -> Finding:
        sides = {"this_run": call, "good_run": good}
        evidence = {side: _shown(each) for side, each in sides.items() if each and each.arguments}
        like = short_id(good.trace if good else self._task.traces[0])
        advice = f"Compare with good run {like}; if both are right, add this one to the baseline."
        return found(span, "warning", f"{fit(said, 300)}. {advice}", **evidence)


def _first_missing(good: Writes, calls: list[Action]) -> Action:
    made = Writes([calls])
    return next((each for each in good.fewest if made.nearest(each)), good.fewest[-1])


def _shown(call: Action) -> dict[str, Any]:
    return {path: each.shown for path, each in (call.arguments or {}).items()}


def _described(call: Action) -> str:
    """Such as `refund with order "A17"`."""
    paths = [path for path, each in (call.arguments or {}).items() if not each.is_wording]
    return fit(call.tool, 40) + (f" with {_values(call, paths)}" if paths else "")


def _values(call: Action, paths: list[str]) -> str:
    shown = _shown(call)
    values = [
        f"{fit(path, 24)} {quoted(shown[path], 48)}".strip() if path in shown else f"no {path}"
        for path in paths[:2]
    ]
    return " and ".join(values) + (" …" if len(paths) > 2 else "")


def _nouns(tool: str) -> set[str]:
    """The words of its name that say what it is about."""
    words = set(words_in(tool)) - _LINKING_WORDS
    return {word.removesuffix("s") for word in words if not effect_of(word, "")}
