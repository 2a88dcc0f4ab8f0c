"""`stopped-short`: the last reply announces a step, and calls no tool. It goes by English words."""

import re
from collections.abc import Collection, Iterator

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.effects import effect_of, words_in
from tracetui.spans.findings.finding import Finding, found, quoted

_INTENT = re.compile(
    r"\b(?:I(?: will|['’]ll| am going to|['’]m going to| need to| can (?=use|call))|[Ll]et me)"
    r"(?: ?\b(?:now|first|then|also|next|just|try to|go ahead and|proceed to))* ?\b(\w+).*"
)
_WAITS = (
    r"(?i)\?(?!['\"])|\b(?:if|once|when|whenever|after|until|unless|soon|later|tomorrow|let me know"
    r"|please|provide|confirm|approv\w+|you need|from you|your \w+ first)\b"
)
"""The next move is the user's, or is not due yet."""
_SENTENCE_END = r"(?<=[.!])\s+|\n"
_ENDING = 400


def find(context: RunContext) -> Iterator[Finding]:
    for model, reply in context.last_answer:
        ending = reply.text[-_ENDING:].strip().rpartition("\n\n")[2]
        if not _INTENT.search(ending) or re.search(_WAITS, ending):
            continue
        intents = filter(None, map(_INTENT.search, re.split(_SENTENCE_END, ending)[-2:]))
        offered = context.offered(model)
        if intent := next((each for each in intents if _takes_a_tool(each, offered)), None):
            message = (
                f"The last reply ends with {quoted(intent[0], 100)}, but calls no tool, so the run "
                "ended there; tell the model to act rather than announce, or ask it again."
            )
            yield found(model, "warning", message)


def _takes_a_tool(intent: re.Match[str], offered: Collection[str]) -> bool:
    """It names a tool, or has the verb of one; any verb of reading will do for one that reads."""
    verb = intent[1].lower()
    if effect_of(verb, "") == "read":
        return any(effect_of(name, "") == "read" for name in offered)
    words = re.findall(r"[\w-]+", intent[0])
    return any(verb in words_in(name) or (name in words and not name.isalpha()) for name in offered)
