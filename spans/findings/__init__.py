"""Findings: what is wrong with a run, by rule. Each rule is a module with a function `find`."""

from collections.abc import Callable, Collection, Iterator
from functools import cache
from importlib import import_module

from msgspec.structs import replace

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.findings.finding import LEVEL_GLYPHS, LEVELS, Finding, Level
from tracetui.spans.model.run import Run

__all__ = ["LEVELS", "LEVEL_GLYPHS", "RULES", "Finding", "Level", "check"]

# Each rule, and what it needs one of to find anything: a kind of span, a status or a field.
RULES = {
    "error": {"error"},
    "lost-arguments": {"model", "tool"},
    "bad-tool-call": {"model"},
    "dropped-write": {"node"},
    "repeated-call": {"model", "tool", "retriever"},
    "loop": {"node"},
    "retry": {"error", "node"},
    "gap": {"graph"},
    "prompt-growth": {"model"},
    "missing-usage": {"model"},
    "truncated": {"model"},
    "unfinished": {"running", "unfinished", "cancelled"},
    "failed-request": {"request"},
    "logged-error": {"logs"},
    "lost-lines": {"incomplete"},
}


def check(run: Run, rules: Collection[str] = RULES) -> list[Finding]:
    """The run's findings: errors, then warnings, then notes, each in order of time."""
    context = RunContext(run)
    present = context.statuses.union(context.kinds)
    if run.root.incomplete:
        present.add("incomplete")
    if any(span.logs for span in run.spans):
        present.add("logs")
    findings = [
        replace(finding, rule=rule)
        for rule in rules
        if not present.isdisjoint(RULES[rule])
        for finding in _finder(rule)(context)
    ]
    findings.sort(key=lambda found: (LEVELS.index(found.level), run.by_id[found.span].start))
    return findings


@cache
def _finder(rule: str) -> Callable[[RunContext], Iterator[Finding]]:
    module = import_module(f"{__name__}.rules.{rule.replace('-', '_')}")
    find: Callable[[RunContext], Iterator[Finding]] = module.find
    return find
