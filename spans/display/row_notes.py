"""What tells a row from others of its name: a reply, a subagent's task, a call's arguments."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from msgspec import Raw

from tracetui.spans.display.labels import listed
from tracetui.spans.display.middleware import is_summarizing
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.model.input_preview import question_in
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

Decode = Callable[[Raw], Any]
"""A payload's value. It may give None for one that is too large to read now."""

NOTED_KINDS = frozenset(["model", "tool", "retriever", "graph"])

_LONGEST = 240
_MOST_ARGUMENTS = 12
_WRAPPERS = 4


def row_note(run: Run, span: Span, decode: Decode) -> str:
    """Empty if there is nothing to say. It is traced text, not yet printable."""
    match span.kind:
        case "model":
            said = _reply(span, decode)
            return f"summary {said}".rstrip() if is_summarizing(run, span) else said
        case "tool" | "retriever":
            return _arguments(decode(span.raw_input))
        case "graph" if is_subagent(run, span):
            return _quoted(question_in(decode(span.raw_input))) or "subagent"
        case "graph" if span.parent:
            return "subgraph"
    return ""


def is_subagent(run: Run, graph: Span) -> bool:
    """Whether a tool runs it, and not a node."""
    callers = (span.kind for span in islice(run.ancestors(graph), _WRAPPERS))
    return next((kind for kind in callers if kind in ("tool", "node")), None) == "tool"


def _reply(model: Span, decode: Decode) -> str:
    if (output := decode(model.raw_output)) is None:
        return ""
    if type(output) is str:
        return _quoted(output)
    reply = reply_message(output)
    if reply.calls:
        return f"calls {listed([call.name or '?' for call in reply.calls])}"
    return _quoted(reply.text)


def _arguments(given: Any) -> str:
    if type(given) is dict:
        return ", ".join(map(_short, islice(given.values(), _MOST_ARGUMENTS)))
    return "" if given is None else _short(given)


def _short(value: Any) -> str:
    text = value if type(value) is str else dumps(value)[:_LONGEST].decode(errors="ignore")
    return _one_line(text)


def _quoted(text: str) -> str:
    return (line := _one_line(text)) and f'"{line}"'


def _one_line(text: str) -> str:
    text = text if len(text) <= _LONGEST else text[:_LONGEST] + "…"
    return text if text.isprintable() else " ".join(text.split())
