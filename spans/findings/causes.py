"""One failure is one finding: a rule that knows why a span failed speaks in place of `error`."""

from msgspec.structs import astuple

from tracetui.spans.findings.finding import LEVELS, Finding, Level
from tracetui.spans.model.span import Span

_SYMPTOMS = ("error", "tool-error")


class Cause(Finding, frozen=True):
    explains: frozenset[str] = frozenset()
    """The ids of the spans whose failure it accounts for."""


def explaining(finding: Finding, *failed: Span) -> Finding:
    return Cause(*astuple(finding), frozenset([span.id for span in failed]))  # type: ignore[call-arg]


def merged(by_rule: list[tuple[str, Finding]]) -> list[Finding]:
    """Each with its rule's name. A cause replaces its symptoms, and takes their worst level."""
    symptoms = {finding.span: finding.level for rule, finding in by_rule if rule in _SYMPTOMS}
    explained: set[str] = set()
    findings = []
    for rule, finding in sorted(by_rule, key=lambda each: -len(explained_by(each[1]))):
        spans = explained_by(finding) or ({finding.span} if rule in _SYMPTOMS else set())
        if spans and spans <= explained:
            continue
        explained |= spans
        levels = [finding.level, *filter(None, map(symptoms.get, spans))]
        findings.append(_named(finding, rule, min(levels, key=LEVELS.index)))
    return findings


def explained_by(finding: Finding) -> frozenset[str]:
    return finding.explains if isinstance(finding, Cause) else frozenset()


def _named(of: Finding, rule: str, level: Level) -> Finding:
    return Finding(of.trace, of.span, rule, level, of.message, of.evidence, of.related)
