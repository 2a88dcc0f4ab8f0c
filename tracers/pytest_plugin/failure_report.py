"""What a failing test's report says of its runs. The test's mocks are still in place."""

import contextlib
import os
import stat
from collections.abc import Iterator
from io import BufferedReader, FileIO

import msgspec

from tracetui.spans.display import units
from tracetui.spans.display.text import fit
from tracetui.spans.findings import LEVELS, Finding, check, findings_of
from tracetui.spans.findings.report import finding_lines
from tracetui.spans.log.parse import read_line
from tracetui.spans.log.run_builder import RunBuilder
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run
from tracetui.tracers.pytest_plugin.session_log import SessionLog
from tracetui.tracers.system import file_type, native

_MOST_RUNS, _MOST_FINDINGS = 5, 10


class _Header(msgspec.Struct):
    trace: str


_decode_header = msgspec.json.Decoder(_Header).decode


def describe(log: SessionLog, since: os.stat_result | None, traces: list[str]) -> str:
    """The runs with the worst findings, or else the last. `since` is the log before they began."""
    checked = [(run, findings_of(run, check)) for run in _read(log.path, since, traces)]
    shown = sorted(checked, key=_urgency)[:_MOST_RUNS]
    lines = [line for run, findings in shown for line in _run_lines(run, findings, log)]
    if others := len(checked) - len(shown):
        name = (shown[0][0].test or "").replace("\\", "\\\\").replace('"', '\\"')
        listing = log.command("runs", "--where", f'meta.test:"{name}"')
        lines.append(f"and {units.plural(others, 'more run')}: {listing}")
    return "\n".join(lines)


def _urgency(checked: tuple[Run, list[Finding]]) -> tuple[int, int]:
    run, findings = checked
    return LEVELS.index(findings[0].level) if findings else len(LEVELS), -run.start


def _run_lines(run: Run, findings: list[Finding], log: SessionLog) -> Iterator[str]:
    summary, run_id = run.summary, short_id(run.trace)
    yield f"run {run_id}  {summary.status}  {fit(summary.asked or summary.name, 56)}"
    yield from finding_lines(run, findings[:_MOST_FINDINGS]) if findings else ["  no findings"]
    if others := findings[_MOST_FINDINGS:]:
        yield f"  and {units.plural(len(others), 'more finding')}"
    yield "  " + log.command("show", "--run", run_id)


def _read(log: str, since: os.stat_result | None, traces: list[str]) -> list[Run]:
    """A `Log` would first index the whole file, which holds every earlier test and session."""
    builders = {trace: RunBuilder(trace) for trace in traces}
    for line in _lines_since(log, since):
        with contextlib.suppress(ValueError, RecursionError):
            if builder := builders.get(_decode_header(line).trace):
                for record in read_line(line):
                    builder.add(record)
    for builder in builders.values():
        builder.settle(whole=True)
    return [builder.run for builder in builders.values() if builder.run.by_id]


def _lines_since(log: str, since: os.stat_result | None) -> Iterator[bytes]:
    """It may have been rotated since. A pipe cannot be read back."""
    for path in (f"{log}.1", log):
        if file_type(path) != stat.S_IFREG:
            continue
        with contextlib.suppress(OSError), BufferedReader(FileIO(path)) as file:
            now = native.fstat(file.fileno())
            if since and os.path.samestat(since, now) and since.st_size <= now.st_size:
                file.seek(since.st_size)
            elif path != log:
                continue
            yield from file
