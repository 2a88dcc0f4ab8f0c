"""Findings as plain text, for `check` and for a failing test's report."""

import os
from collections.abc import Iterator

from tracetui.spans.display.labels import label
from tracetui.spans.display.text import printable
from tracetui.spans.findings.finding import LEVEL_GLYPHS, Finding
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run


def finding_lines(run: Run, findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        span = run.by_id[finding.span]
        place = f"{span.kind} {label(span, 40)} ({short_id(span.id)})"
        source = f"  {printable(os.path.basename(span.source))}" if span.source else ""
        yield f"  {LEVEL_GLYPHS[finding.level]} {finding.level} [{finding.rule}]  {place}{source}"
        yield f"    {finding.message}"
