"""Findings: what is wrong with a run, by rule. Each rule is a module with a function `find`."""

from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from importlib import import_module

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.findings.causes import merged
from tracetui.spans.findings.finding import LEVEL_GLYPHS, LEVELS, Finding, Level
from tracetui.spans.findings.provoked import excused
from tracetui.spans.model.run import Run

__all__ = ["LEVELS", "LEVEL_GLYPHS", "RULES", "Finding", "Level", "check", "findings_of"]

_Finder = Callable[[RunContext], Iterator[Finding]]

# Each rule, and what it needs one of to find anything: see `RunContext.traits`.
RULES = {
    "error": {"error"},
    "timeout": {"error", "cancelled"},
    "unfinished": {"running", "unfinished", "cancelled"},
    "empty-reply": {"model"},
    "blocked-reply": {"finish"},
    "malformed-reply": {"finish"},
    "truncated": {"finish"},
    "forced-tool": {"offered"},
    "call-as-text": {"offered"},
    "false-claim": {"offered"},
    "stopped-short": {"offered"},
    "gave-up": {"offered"},
    "bad-tool-call": {"model"},
    "lost-arguments": {"tool", "function"},
    "tool-error": {"tool"},
    "repeated-failure": {"tool"},
    "repeated-call": {"model", "tool", "retriever"},
    "invented-id": {"tool"},
    "broken-history": {"model"},
    "doubled-messages": {"node"},
    "prompt-growth": {"model"},
    "dropped-write": {"node", "graph"},
    "write-conflict": {"error"},
    "unknown-node": {"known_nodes"},
    "call-limit": {"node", "chain"},
    "loop": {"node"},
    "swallowed-interrupt": {"interrupted", "caught_interrupts", "tool"},
    "ran-twice": {"tool"},
    "retry": {"error", "attempt"},
    "gap": {"long"},
    "slow-run": {"long"},
    "missing-usage": {"model"},
    "failed-request": {"request"},
    "logged-error": {"logs"},
    "lost-lines": {"incomplete"},
}


def check(run: Run, rules: Collection[str] = RULES) -> list[Finding]:
    """The run's findings: errors, then warnings, then notes, each in order of time."""
    context = RunContext(run)
    finders = _finders(tuple(rules), context.traits)
    if not (by_rule := [(rule, finding) for rule, find in finders for finding in find(context)]):
        return []
    findings = merged(excused(context, by_rule))
    findings.sort(key=lambda found: (LEVELS.index(found.level), run.by_id[found.span].start))
    return findings


def findings_of(run: Run, check: Callable[[Run], list[Finding]]) -> list[Finding]:
    """As `check` gives them, for a caller that a fault in one rule must not bring down."""
    try:
        return check(run)
    except Exception as error:
        message = f"The run could not be checked: {error!r}"
        return [Finding(run.trace, run.root.id, "unchecked", "warning", message)]


@lru_cache(256)
def _finders(rules: tuple[str, ...], traits: frozenset[str]) -> list[tuple[str, _Finder]]:
    """A rule's module is imported only once a run has something for it."""
    return [
        (rule, import_module(f"{__name__}.rules.{rule.replace('-', '_')}").find)
        for rule in rules
        if not traits.isdisjoint(RULES[rule])
    ]
