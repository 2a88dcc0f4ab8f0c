"""`unfinished`: the step that hangs, or was running when the run was stopped or its writer died."""

from collections.abc import Iterator
from operator import attrgetter

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.intervals import callees
from tracetui.spans.analysis.related_spans import LONG_SILENCE, innermost, last_heard, latest_under
from tracetui.spans.analysis.repeats import Repeats, is_progress, repeats_of
from tracetui.spans.analysis.stack_frames import own_lines
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.display.text import fit
from tracetui.spans.findings.finding import Finding, Level, found, quoted, reason
from tracetui.spans.model.span import Span

_SILENCE_WITH_A_STACK = 5_000_000
"""Microseconds, as the tracer waits before it writes one."""
_AT_ONCE = 100_000
_MOST_TOLD = 2
_ending = attrgetter("http_status", "error", "raw_output")


def find(context: RunContext) -> Iterator[Finding]:
    run, root = context.run, context.run.root
    at_work = [
        _poller(context, span) or span
        for span in innermost(run, lambda span: _is_open(span, root))
        if not any(_is_open(callee, root) for callee in callees(run, span))
    ]
    for span in dict.fromkeys(at_work):
        if span.status == "cancelled":
            yield from _stopped(context, span)
        elif span.status == "running":
            yield from _stuck(context, span)
        elif root.end is not None:
            yield _finding(context, span, "note", "has no end in the log")
        else:
            yield _finding(context, span, "error", "was still running when the writer died")


def _poller(context: RunContext, call: Span) -> Span | None:
    """The step that makes `call` over and over, unless this time the call itself hangs."""
    if call.stack or call.traceback or is_progress(call):
        return None
    for step in context.run.ancestors(call):
        if context.duration(call) >= _SILENCE_WITH_A_STACK or step.status != call.status:
            return None
        if step.children[-1] is call and repeats_of(step).calls:
            return step
        if is_progress(call := step):
            break
    return None


def _stuck(context: RunContext, span: Span) -> Iterator[Finding]:
    long_ago = context.run.end_of(span) - (_SILENCE_WITH_A_STACK if span.stack else LONG_SILENCE)
    # The tokens that a model's own request brings are on the model's span.
    heard = last_heard(context.wrapper(span) or span)
    streamed = span.tokens[-1].time if span.tokens else 0
    if heard <= long_ago:
        said = f"is still running, and silent since {units.clock(heard)}"
        yield _finding(context, span, "note", said)
    elif (repeats := repeats_of(span)) and max(repeats.since, streamed) <= long_ago:
        said = f"is still running, and since {units.clock(repeats.since)} has only repeated"
        yield _located(context, span, "note", f"{said} {_told(repeats)}")


def _stopped(context: RunContext, span: Span) -> Iterator[Finding]:
    """Ctrl-C is raised in the main thread, which may only be waiting for steps on others."""
    cause = "Ctrl-C stopped it" if _by_ctrl_c(span) else "the run was cancelled"
    awaited = [step for step in latest_under(span) if _was_awaited(context, step, span)]
    parents = {step.parent for step in awaited}
    for step in [step for step in awaited if step.id not in parents] or [span]:
        took = units.elapsed(context.run, step)
        yield _finding(context, step, "note", f"had run for {took} when {cause}")


def _was_awaited(context: RunContext, step: Span, stopped: Span) -> bool:
    """It was left open; or a pool that was shutting down waited until it ended."""
    if step.status == "cancelled":
        return step.end is None or step.end >= context.run.end_of(stopped) - _AT_ONCE
    was_last = context.run.end_of(step) >= context.run.end_of(stopped) - _AT_ONCE
    return was_last and "concurrent/futures" in (stopped.traceback or "")


def _finding(context: RunContext, span: Span, level: Level, said: str) -> Finding:
    if repeats := repeats_of(span):
        said += f", after it had repeated {_told(repeats)}"
    return _located(context, span, level, said)


def _told(repeats: Repeats) -> str:
    """`GET shop.example/job (43 times, each 200)`."""
    told = [
        f"{label(each[0], 64)} ({len(each):,} times{_outcomes(each)})" for each in repeats.calls
    ]
    for records in repeats.records:
        said = quoted(records[-1].text, 48) if records[-1].text else f"of {records[-1].logger}"
        told.append(f"the log record {said} ({len(records):,} times)")
    more = len(told) - _MOST_TOLD
    return " and ".join(told[:_MOST_TOLD] + ([f"{more} more"] if more > 0 else []))


def _outcomes(calls: list[Span]) -> str:
    if not (ended := [call for call in calls if call.status in ("ok", "error")]):
        return ""
    last = ended[-1]
    is_same = all(_ending(call) == _ending(last) for call in ended)
    if last.http_status or last.error:
        outcome = str(last.http_status or fit(reason(last), 40))
    elif last.raw_output:
        outcome = f"returned {quoted(last.output, 40)}"
    else:
        return ""
    return f", {'each' if is_same else 'the last'} {outcome}"


def _located(context: RunContext, span: Span, level: Level, said: str) -> Finding:
    node = None if span.kind == "node" else context.enclosing(span, "node")
    step = f"{label(span)}, in {node.name}," if node else label(span)
    match own_lines(span.traceback or "") or own_lines(span.stack or ""):
        case [line]:
            where = f"; it was last at {line}" + (f": {fit(line.code, 80)}" if line.code else ".")
        case [*lines] if lines:
            where = f"; it was last at {' or '.join(map(str, lines))}."
        case _:
            where = "."
    return found(span, level, f"{step} {said}{where}")


def _is_open(span: Span, root: Span) -> bool:
    if span.status != "cancelled":
        return span.status in ("running", "unfinished")
    # Under asyncio, Ctrl-C reaches a step as a cancellation, just as a timeout does.
    by_asyncio = root.status == "cancelled" and "CancelledError" in (span.traceback or "")
    return by_asyncio or _by_ctrl_c(span)


def _by_ctrl_c(span: Span) -> bool:
    return "KeyboardInterrupt" in (span.traceback or "")
