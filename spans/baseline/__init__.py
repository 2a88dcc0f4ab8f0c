"""A baseline: good runs, to hold new runs of the same tasks to what those did."""

from collections import defaultdict
from collections.abc import Hashable

from msgspec.structs import replace

from tracetui.spans.baseline.actions import Behavior, behavior_of
from tracetui.spans.baseline.differences import differences
from tracetui.spans.baseline.pairing import Identity
from tracetui.spans.baseline.task import Task
from tracetui.spans.findings import check
from tracetui.spans.findings.finding import LEVELS, Finding, found, quoted
from tracetui.spans.log import Log
from tracetui.spans.model.run import Run

__all__ = ["Baseline"]

_MOST_LISTED = 8


class Baseline:
    def __init__(self, log: Log, pair_by: str | None = None) -> None:
        """`log` has been read, and is not needed afterwards. `pair_by` is such as `meta.row`."""
        self._pair_by = pair_by
        self._good: dict[Hashable, list[Behavior]] = defaultdict(list)
        self._tasks: dict[Hashable, Task] = {}
        self.left_out: list[str] = []
        """The runs that failed, did not end or lost lines: they would excuse any skipped step."""
        self.fields: set[str] = set()
        """Those that name the task of any good run."""
        traces = log.traces()
        for trace, good in zip(traces, log.map_runs(self._read, traces), strict=True):
            if good is None:
                self.left_out.append(trace)
                continue
            identity, behavior = good
            self.fields.update(identity.label[:1] if identity.label else ())
            for key in identity.filed_under():
                self._good[key].append(behavior)

    def _read(self, run: Run) -> tuple[Identity, Behavior] | None:
        return (Identity.of(run, self._pair_by), behavior_of(run)) if _is_good(run) else None

    def has_pair(self, run: Run) -> bool:
        return self._task_of(Identity.of(run, self._pair_by)) is not None

    def check(self, run: Run) -> list[Finding]:
        """The findings of `compare` and of every other rule, the worst first."""
        findings = [*self.compare(run), *check(run)]
        return sorted(findings, key=lambda finding: LEVELS.index(finding.level))

    def compare(self, run: Run) -> list[Finding]:
        """A warning on the run's first difference, a note if it has no pair, or nothing."""
        identity = Identity.of(run, self._pair_by)
        if (task := self._task_of(identity)) is None:
            return [replace(_unpaired(run, identity), rule="no-baseline")]
        if not (findings := differences(run, task)):
            return []
        first, *later = findings
        evidence = first.evidence
        if later := later[:_MOST_LISTED]:
            evidence = evidence | {"later": [each.message for each in later]}
        related = tuple(dict.fromkeys(each.span for each in later if each.span != first.span))
        return [replace(first, rule="baseline", evidence=evidence, related=related)]

    def _task_of(self, identity: Identity) -> Task | None:
        key = next((key for key in identity.looked_up_by() if key in self._good), None)
        if key is not None and key not in self._tasks:
            self._tasks[key] = Task(self._good[key])
        return self._tasks.get(key)


def _is_good(run: Run) -> bool:
    """Its test knows best: one may fail on a run that ended well, and pass on an error."""
    if run.root.incomplete or run.test_outcome in ("failed", "xfailed"):
        return False
    was_meant_to_fail = run.status == "error" and run.test_outcome in ("passed", "xpassed")
    return was_meant_to_fail or run.status in ("ok", "interrupted")


def _unpaired(run: Run, identity: Identity) -> Finding:
    if identity.label:
        field, value = identity.label
        why = f"No good run has {field} {quoted(value)}"
        advice = "Add one to the baseline"
    else:
        why = "No good run was asked the same" if identity.inputs else "The log has no input"
        advice = "Add a good run to the baseline, or name the task in meta.test"
    return found(run.root, "note", f"{why}, so this run was not compared. {advice}.")
