"""A report of pytest's, in the log's words."""

import pytest

from tracetui.spans.model.span import TestOutcome


def outcome_of(report: pytest.TestReport) -> TestOutcome:
    if hasattr(report, "wasxfail") and not report.failed:
        return "xfailed" if report.skipped else "xpassed"
    return "passed" if report.passed else "skipped" if report.skipped else "failed"
