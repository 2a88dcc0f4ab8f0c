"""`false-claim`: a reply says "I have sent it", and no such tool ran. It goes by English words."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.effects import effect_of, words_in
from tracetui.spans.findings.finding import Finding, found, listed, quoted
from tracetui.spans.genai.messages import read_message
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.genai.types import Message
from tracetui.spans.model.span import Span

# What a reply says it did, and the verbs by which a tool's name would offer that.
_IN_THE_WORLD = {
    **dict.fromkeys(("sent", "emailed", "messaged", "forwarded"), ("send", "forward", "reply")),
    **dict.fromkeys(("booked", "reserved"), ("book", "reserve")),
    **dict.fromkeys(("cancelled", "canceled"), ("cancel",)),
    **{f"{verb}ed": (verb,) for verb in ("refund", "post", "publish", "upload", "order")},
    **{f"{verb}d": (verb,) for verb in ("schedule", "invite", "charge", "purchase")},
    "paid": ("pay",),
    "submitted": ("submit",),
    "transferred": ("transfer",),
}
_ALSO_IN_A_TEXT = {
    **dict.fromkeys(("updated", "changed", "modified"), ("update", "modify", "edit")),
    **dict.fromkeys(("deleted", "removed"), ("delete", "remove")),
    **dict.fromkeys(("created", "added", "saved"), ("create", "add", "append", "save", "write")),
}
"""These may be said of a draft in the reply itself, so the claim must name what a tool does."""
_VERBS = _IN_THE_WORLD | _ALSO_IN_A_TEXT
_CLAIM = re.compile(
    r"(?:\bI(?: have|['’]ve)?| ha(?:s|ve)(?: now| successfully)? been)"
    r"(?: (?:just|now|also|already|successfully|gone ahead and))* (\w+)"
)
_HEDGES = r"\b(?:once|after|when|until|if|before|that|whether|no|not|nothing|none|would|may)\b"
_A_DRAFT = r"(?mi)^(?:>|\W*subject\b|dear )"
_SENTENCE_END = r"[.!?]\s|\n"
_LONGEST = 2_000
_LAST_ANSWERS = 8
_MOST_CLAIMS = 4
"""Each may cost a reading of the prompt."""


class _Claim(NamedTuple):
    sentence: str
    done: str
    """Its verb, such as `sent`."""
    is_own: bool
    """Said with "I". In the passive, it may only pass on what a tool has read."""


def find(context: RunContext) -> Iterator[Finding]:
    for model, reply in context.answers[-_LAST_ANSWERS:]:
        for claim in (
            islice(_claims(reply.text[:_LONGEST]), _MOST_CLAIMS) if model.raw_tools else ()
        ):
            if finding := _unfounded(context, model, claim):
                yield finding
                break


def _claims(text: str) -> Iterator[_Claim]:
    """Not those in a condition, or in a draft that the reply quotes or signs."""
    for said in _CLAIM.finditer(text):
        if said[1] in _VERBS and not _is_in_a_draft(before := text[: said.start()]):
            opening = re.split(_SENTENCE_END, before)[-1]
            if not re.search(_HEDGES, opening.lower()):
                rest = re.split(_SENTENCE_END, text[said.start() :] + " ", maxsplit=1)[0]
                yield _Claim(opening + rest.rstrip(), said[1], said[0].startswith("I"))


def _is_in_a_draft(before: str) -> bool:
    return bool(before.count('"') % 2 or before.count("```") % 2 or re.search(_A_DRAFT, before))


def _unfounded(context: RunContext, model: Span, claim: _Claim) -> Finding | None:
    done, what = claim.done, claim.sentence.lower()
    able = [name for name in context.offered(model) if _would_do(name, done, what)]
    if not able and (done in _ALSO_IN_A_TEXT or not claim.is_own):
        return None
    in_this_run = _calls_before(context, model)
    if any(_may_have_done(name, done, able) for name in in_this_run):
        return None
    if _is_in_the_history(context, model, claim, able):
        return None
    missing = f"{listed(able)} never worked" if able else "no tool that changes anything ran"
    message = (
        f"The reply says {quoted(claim.sentence)}, but {missing}; confirm an action from "
        "its tool's result, not from the model's word."
    )
    return found(model, "warning", message, claim=claim.sentence)


def _would_do(tool: str, done: str, what: str) -> bool:
    """Whether a tool's name has the claim's verb and its object, as `send_mail` may."""
    words = words_in(tool)
    nouns = [word.removesuffix("s") for word in words if len(word) > 3 and word not in _VERBS[done]]
    return any(verb in words for verb in _VERBS[done]) and any(noun in what for noun in nouns)


def _may_have_done(tool: str, done: str, able: list[str]) -> bool:
    """Any tool but a read; or where one is made for the job, any but one made for another."""
    if effect_of(tool, "") == "read":
        return False
    words = set(words_in(tool))
    is_for_another_job = any(not words.isdisjoint(verbs) for verbs in _VERBS.values())
    is_ruled_out = bool(able) and done in _IN_THE_WORLD and is_for_another_job
    return not is_ruled_out or not words.isdisjoint(_VERBS[done])


def _calls_before(context: RunContext, model: Span) -> set[str]:
    """The names of what worked: tools, and the program's own functions and requests."""
    own_code = context.kinds["function"] + context.kinds["request"]
    spans = [span for span in own_code if not (context.wrapper(span) or span.name[:4] == "GET ")]
    spans += [tool for tool in context.kinds["tool"] if tool not in context.failed_tools]
    return {span.name for span in spans if span.status == "ok" and (span.end or 0) <= model.start}


def _is_in_the_history(context: RunContext, model: Span, claim: _Claim, able: list[str]) -> bool:
    """Whether an earlier run called such a tool, or the prompt, perhaps a summary, says so too."""
    prompt = model.input
    if type(prompt) is not list or _used_a_hosted_tool(reply_message(model.output)):
        return True
    own = {request.id for request in context.requests}
    said = re.compile(rf"(?i)(?<!not )\b{claim.done}\b")
    messages = list(map(read_message, prompt))
    if any(_may_have_done(name, claim.done, able) for name in _called(messages, but=own)):
        return True
    ignored = own - {None} if claim.is_own else set()  # what this run's tools read is not its doing
    others = [message for message in messages if message.call_id not in ignored]
    return any(
        said.search(str(message.content)) or _used_a_hosted_tool(message) for message in others
    )


def _called(messages: list[Message], but: set[str | None]) -> set[str]:
    return {call.name for message in messages for call in message.calls if call.id not in but}


def _used_a_hosted_tool(message: Message) -> bool:
    return message.role == "assistant" and not all(type(part) is str for part in message.parts)
