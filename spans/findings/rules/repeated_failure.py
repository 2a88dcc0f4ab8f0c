"""`repeated-failure`: the same call was made again and again, and failed the same way."""

from collections import defaultdict
from collections.abc import Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.display.text import fit
from tracetui.spans.findings.causes import explaining
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.model.span import Span

TIMES = 3


def find(context: RunContext) -> Iterator[Finding]:
    if len(context.failed_tools) < TIMES:
        return
    alike: dict[object, list[Span]] = defaultdict(list)
    for tool, error in context.failed_tools.items():
        if tool in context.request_of and tool.raw_input:
            alike[tool.name, context.exact_fingerprinter.digest(tool.input), error].append(tool)
    for calls in alike.values():
        # Attempts at one request are a retry, and those of one reply could not learn from another.
        if (times := len({context.request_of[call].model for call in calls})) >= TIMES:
            yield explaining(_finding(context, calls, times), *calls)


def _finding(context: RunContext, calls: list[Span], times: int) -> Finding:
    last = calls[-1]
    error = fit(" ".join(context.failed_tools[last][:1000].split()), 120)
    said = f"The model asked for {last.name} with {quoted(last.input, 60)} {times:,} times"
    if context.recoveries.of(last):
        return found(last, "note", f"{said} before the tool worked: {error}", *calls)
    advice = "have the error say what to do instead, or limit the calls"
    return found(last, "warning", f"{said}, and it always failed; {advice}: {error}", *calls)
