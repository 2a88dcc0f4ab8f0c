"""`prompt-growth`: a step's prompts get much larger from call to call."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.fingerprint import extends
from tracetui.spans.findings.finding import Finding, Level, found
from tracetui.spans.genai.messages import read_message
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
    models = context.kinds["model"]
    if len(models) < 2 or all(model.usage and model.usage.input < LARGE for model in models):
        return
    in_turn, by_step = _sequences(context)
    growths = (_growth(f" of {name}", calls) for (name, _), calls in by_step.items())
    findings = list(filter(None, growths))
    yield from findings
    # Steps differ in their prompts by design, so across them only a runaway counts.
    if not findings and len(by_step) > 1 and (whole := _growth("", in_turn)) and whole.serious:
        yield whole


def _sequences(context: RunContext) -> tuple[list[Span], dict[tuple[str, str | None], list[Span]]]:
    """The calls that followed one another: in the whole run, and by step and model."""
    in_turn: list[Span] = []
    by_step: dict[tuple[str, str | None], list[Span]] = defaultdict(list)
    for model in sorted(context.run.calls.models, key=lambda model: model.start):
        step = context.enclosing(model, "node") or model
        for calls in (in_turn, by_step[step.name, model.model]):
            if model.status == "ok" and not (calls and context.side_by_side(calls[-1], model)):
                calls.append(model)
    return in_turn, by_step


def _growth(whose: str, calls: list[Span]) -> Finding | None:
    if len(calls) < 2:
        return None
    counted = [call.usage.input for call in calls if call.usage]
    about, sizes = ("", counted) if len(counted) == len(calls) else ("about ", _estimates(calls))
    first, last = _steepest_rise(sizes)
    if not _is_steep(rise := sizes[first : last + 1]):
        return None
    level: Level = "warning" if (runaway := _keeps_doubling(rise)) else "note"
    message = (
        f"The prompt{whose} grew from {about}{rise[0]:,} to {rise[-1]:,} tokens"
        f" over {len(rise):,} calls{', doubling again and again' if runaway else ''};"
        f" together they read {sum(rise):,}."
    )
    return found(calls[last], level, message, calls[first], tokens=rise)


def _is_steep(rise: list[int]) -> bool:
    needed = GROWTH if len(rise) > 2 else GROWTH_IN_ONE_CALL
    return rise[0] > 0 and rise[-1] >= max(LARGE, needed * rise[0])


def _keeps_doubling(rise: list[int]) -> bool:
    doubled = groupby(after >= DOUBLING * before for before, after in pairwise(rise))
    return any(did and len(list(streak)) >= DOUBLINGS for did, streak in doubled)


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
            length += len(read_message(message).text)
        before = messages
        sizes.append(length // _CHARACTERS_PER_TOKEN)
    return sizes
