"""A test that passed may have provoked its errors, so they are only notes.

What goes wrong in silence still counts, since that is just what a test's assertions tend to miss.
"""

from msgspec.structs import replace

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.findings.causes import explained_by
from tracetui.spans.findings.finding import Finding

_OF_FAILURES = ("error", "tool-error", "timeout", "call-limit", "unfinished")
_REASONS = {
    "passed": "Its test passed",
    "xpassed": "Its test passed",
    "skipped": "Its test was skipped",
    "xfailed": "Its test is expected to fail",
}


def excused(context: RunContext, by_rule: list[tuple[str, Finding]]) -> list[tuple[str, Finding]]:
    """The same findings, with those that the run's test accounts for as notes."""
    if (reason := _REASONS.get(context.run.test_outcome or "")) is None:
        return by_rule
    return [
        (rule, replace(finding, level="note", message=f"{finding.message} ({reason}.)"))
        if finding.serious and _may_be_meant(context, rule, finding)
        else (rule, finding)
        for rule, finding in by_rule
    ]


def _may_be_meant(context: RunContext, rule: str, finding: Finding) -> bool:
    run = context.run
    if run.test_outcome == "xfailed":
        return rule != "lost-lines"
    if rule in _OF_FAILURES or (rule == "loop" and run.status == "error"):
        return True
    explained = [run.by_id[span] for span in explained_by(finding)]
    is_a_failure = any(span.status == "error" or span in context.failed_tools for span in explained)
    return is_a_failure and rule != "swallowed-interrupt"
