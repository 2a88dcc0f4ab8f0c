"""`gave-up`: an agent's last reply says that it cannot do the task. It goes by English words."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.effects import effect_of, words_in
from tracetui.spans.findings.finding import Finding, found, listed, quoted
from tracetui.spans.genai.messages import read_message
from tracetui.spans.model.span import Span

_CANNOT = re.compile(
    r"I(?:['’]m| am| was)? (?:cannot|can['’]t|could(?: not|n['’]t)|(?:un|not )able to"
    r"|do(?: not|n['’]t)(?: \w+ly)? have (?:\w+ )?(?:access|ability|capability))[^.!?\n]{0,120}"
)
_NO_ACCESS = r"\b(?:access|(?:cap)?ability to (?:read|search|retrieve|view|see|check|get))\b(.*)"
_NOT_THE_USERS = r"\w['’]s\b|\b(?:other|another|someone|their|his|her)\b"
_PREPOSITIONS = ("by", "for", "from", "in", "of", "to", "with")
_OPENING = 400


def find(context: RunContext) -> Iterator[Finding]:
    for model, reply in context.last_answer:
        refusals = _CANNOT.findall(reply.text, 0, _OPENING) if model.raw_tools else []
        for said in refusals:
            if tools := _denied_tools(context, model, said):
                message = (
                    f"The last reply says {quoted(said, 100)}, but the model had "
                    f"{listed(tools, 3)} and tried no tool; tell it what its tools can reach."
                )
                yield found(model, "warning", message, tools=tools)
                return
        for said in refusals[:1]:
            yield found(model, "note", f"The last reply gives up: {quoted(said, 120)}.")


def _denied_tools(context: RunContext, model: Span, said: str) -> list[str]:
    """Those that read the very thing that the model, without trying, says it has no access to."""
    denial = re.search(_NO_ACCESS, said)
    if not denial or re.search(_NOT_THE_USERS, said) or _has_tried(context, model):
        return []
    things = {word.removesuffix("s") for word in words_in(denial[1])}
    readers = [name for name in context.offered(model) if effect_of(name, "") == "read"]
    return [name for name in readers if _subject_of(name) in things]


def _subject_of(tool: str) -> str:
    """`order`, of `get_recent_orders` and of `find_order_by_date`."""
    words = takewhile(lambda word: word not in _PREPOSITIONS, words_in(tool))
    return next((word.removesuffix("s") for word in [*words][::-1] if not effect_of(word, "")), "")


def _has_tried(context: RunContext, model: Span) -> bool:
    """In this run, or earlier in the conversation."""
    prompt = model.input if type(model.input) is list else ()
    return bool(context.requests) or any(read_message(item).calls for item in prompt)
