"""`prompt-growth`: a step's prompts get much larger from call to call."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.fingerprint import extends
from tracetui.spans.analysis.tool_calls.parse import as_message, text_of
from tracetui.spans.findings.finding import Finding, Level, found
from tracetui.spans.model.span import Span

LARGE = 4_000
"""Tokens. A prompt that ends below this is cheap, however it grew."""
GROWTH = 4
GROWTH_IN_ONE_CALL = 10
DOUBLING = 1.7
DOUBLINGS = 4
"""No conversation grows so fast so often: the history is being pasted into itself."""
_CHARACTERS_PER_TOKEN = 4


def find(context: RunContext) -> Iterator[Finding]:
    if len(context.run.calls.models) < 2:
        return
    in_turn: list[Span] = []
    by_step: dict[tuple[str, str | None], list[Span]] = {}
    for model in sorted(context.run.calls.models, key=lambda model: model.start):
        step = context.enclosing(model, "node") or model
        for calls in (in_turn, by_step.setdefault((step.name, model.model), [])):
            if model.status == "ok" and (not calls or not context.side_by_side(calls[-1], model)):
                calls.append(model)
    growths = (_growth(f" of {name}", calls) for (name, _), calls in by_step.items())
    findings = list(filter(None, growths))
    yield from findings
    # Steps differ in their prompts by design, so across them only a runaway counts.
    if not findings and len(by_step) > 1 and (whole := _growth("", in_turn)) and whole.serious:
        yield whole


def _growth(whose: str, calls: list[Span]) -> Finding | None:
    if len(calls) < 2:
        return None
    counted = [call.usage.input for call in calls if call.usage]
    exact = len(counted) == len(calls)
    sizes = counted if exact else _estimates(calls)
    first, last = _steepest_rise(sizes)
    rise = sizes[first : last + 1]
    needed = GROWTH if len(rise) > 2 else GROWTH_IN_ONE_CALL
    if rise[-1] < LARGE or not rise[0] or rise[-1] < needed * rise[0]:
        return None
    doubled = groupby(after >= DOUBLING * before for before, after in pairwise(rise))
    runaway = any(did and len(list(streak)) >= DOUBLINGS for did, streak in doubled)
    message = (
        f"The prompt{whose} grew from {'' if exact else 'about '}{rise[0]:,} to {rise[-1]:,} tokens"
        f" over {len(rise):,} calls{', doubling again and again' if runaway else ''};"
        f" together they read {sum(rise):,}."
    )
    level: Level = "warning" if runaway else "note"
    return found(calls[last], "prompt-growth", level, message, calls[first], tokens=rise)


def _steepest_rise(sizes: list[int]) -> tuple[int, int]:
    """The first and the last call of the unbroken rise that gains the most tokens."""
    best, first = (0, 0), 0
    for last in range(1, len(sizes)):
        if sizes[last] < 0.9 * sizes[last - 1]:
            first = last
        elif sizes[last] - sizes[first] > sizes[best[1]] - sizes[best[0]]:
            best = first, last
    return best


def _estimates(calls: list[Span]) -> list[int]:
    """Tokens by the length of each prompt's text. Only what is new in a prompt is measured."""
    sizes: list[int] = []
    before: list[object] = []
    length = 0
    for call in calls:
        prompt = call.input
        messages = prompt if isinstance(prompt, list) else [prompt]
        if not extends(messages, before):
            before, length = [], 0
        for message in messages[len(before) :]:
            length += len(text_of(as_message(message).get("content")))
        before = messages
        sizes.append(length // _CHARACTERS_PER_TOKEN)
    return sizes
