"""`invented-id`: a model passed a tool an id that appears nowhere in its prompt."""

import re
from collections.abc import Iterator
from itertools import islice

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.arguments import is_hidden
from tracetui.spans.analysis.tool_calls.requests import ToolRequest
from tracetui.spans.findings.finding import Finding, found, quoted
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.span import Span

_ID_KEYS = ("_id", "_ids", "Id", "Ids", "ID")
_AN_ID = re.compile(r"[\w.+-]{1,64}@[\w-]+\.[\w.-]+|#?[A-Za-z]{1,8}[_-]?\d{4}[\w-]*")
"""An address, or letters and then figures."""
_MOST_IDS = 50
"""Each costs a search of a prompt."""


def find(context: RunContext) -> Iterator[Finding]:
    first_uses: dict[str, tuple[ToolRequest, str]] = {}
    for request in context.requests:
        if type(request.args) is dict and request.model.kind == "model":
            for key, value in _ids(request):
                first_uses.setdefault(value, (request, key))
    for value, (request, key) in islice(first_uses.items(), _MOST_IDS):
        if not _was_given(request.model, value):
            message = (
                f"The model passed {request.name} {key}={quoted(value)}, which is nowhere in "
                "its prompt; it may have made that up."
            )
            yield found(request.model, "note", message, *request.spans, asked=request.args)


def _ids(request: ToolRequest) -> Iterator[tuple[str, str]]:
    for key, given in request.args.items():
        is_named_so = key == "id" or key.endswith(_ID_KEYS)
        for value in given[:_MOST_IDS] if type(given) is list else (given,):
            text = str(value) if type(value) in (str, int) else ""
            if 2 < len(text) < 100 and (is_named_so or _AN_ID.fullmatch(text)):
                yield key, text


def _was_given(model: Span, value: str) -> bool:
    """Or may have been: in a part of the prompt that is masked or lost, or in a picture."""
    prompt, wanted = model.input, value.lstrip("#").lower()
    if type(prompt) is not list or is_hidden(value):
        return True
    texts = []
    for item in reversed(prompt):  # an id mostly comes from the latest messages
        texts.append(dumps(item).decode().lower())
        if wanted in texts[-1]:
            return True
    rest = " ".join([*texts, dumps(model.tools).decode().lower()])
    return wanted in rest or any(
        mark in rest for mark in ("base64", "image_url", "[cut", "[not in")
    )
