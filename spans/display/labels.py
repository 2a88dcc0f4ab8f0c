"""The names of spans and steps, the same in every view, and the line type of reports."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from tracetui.spans.analysis.stack_frames import stopped_at
from tracetui.spans.display.text import fit
from tracetui.spans.display.units import plural
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.run import Run, Summary
from tracetui.spans.model.span import CALL_KINDS, Span

DROPPED = "dropped on the way in, as it takes no such key"

Style = Literal["", "heading", "dim", "added", "removed", "warning", "error"]


class ReportLine(Struct, frozen=True, gc=False):
    """`text` is printable. `trace` and `span` say where the line leads, if anywhere."""

    text: str = ""
    style: Style = ""
    trace: str | None = None
    span: str | None = None


def called(span: Span) -> str:
    """A model goes by the model's name, not its class."""
    return span.model or span.name if span.kind in CALL_KINDS else span.name


def label(span: Span, cells: int = 48) -> str:
    """What a span is called, printable and short enough for a sentence."""
    return fit(called(span), cells)


def http_status(span: Span) -> str:
    """Of a request always, and of a model call only if it was refused; else empty."""
    is_news = span.http_status and (span.kind == "request" or span.status == "error")
    return str(span.http_status) if is_news else ""


def logged(span: Span) -> str:
    """`logged 1 error, 2 warnings`; empty if it logged nothing so bad."""
    levels = [record.level.lower() for record in span.logs or () if record.is_warning]
    warnings = sum(level.startswith("warn") for level in levels)
    counts = {"error": len(levels) - warnings, "warning": warnings}
    said = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    return said and f"logged {said}"


def dropped_input(span: Span) -> str:
    """The keys of a graph's or a tool's input that never reached it; empty if all did."""
    return "" if span.kind == "node" else fit(", ".join(span.dropped or ()), 400)


def rerun_of(run: Run) -> str:
    """`rerun of 156407f9`; empty for a run that is none."""
    root = run.root
    if root.recording is None:
        return ""
    return f"rerun of {short_id(root.recorded_run) if root.recorded_run else root.recording}"


def tested(run: Summary) -> str:
    """`FAILED test_refund[a]`: its test's outcome, once known, and name. Empty if it has none."""
    name = (run.test or "").split("::", 1)[-1]
    return f"{(run.test_outcome or '').upper()} {name}".strip()


def title(run: Summary) -> str:
    """What tells a run from the others in a list."""
    asked = run.asked or run.name
    return f"{tested(run)}: {asked}" if run.test or run.test_outcome else asked


def stop_line(span: Span, *, with_code: bool = False) -> str:
    """`at app.py:12 in fetch`: the user's line where a step raised, was stopped or hangs."""
    frames = stopped_at(span)
    code = f": {frames[0].code}" if with_code and len(frames) == 1 and frames[0].code else ""
    return f"at {' or '.join(map(str, frames))}{code}" if frames else ""


def listed(names: Sequence[str]) -> str:
    """`a, b`, or `a ×3` for a fan-out."""
    if len(names) == 1:
        return names[0]
    return ", ".join(name if n == 1 else f"{name} ×{n}" for name, n in Counter(names).items())


def route(targets: Sequence[str]) -> str:
    """Where a node sent the run."""
    return listed(targets).replace("__end__", "END")


def step_title(kind: str, name: str, model: str | None, *places: str | None) -> str:
    """`node tools in payer`. `places` are what it ran in, the outermost first."""
    place = " › ".join([fit(each, 32) for each in places if each])
    return f"{kind} {fit(model or name, 48)}" + (f" in {place}" if place else "")
