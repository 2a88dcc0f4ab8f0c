"""The attributes of MLflow's tracing, in its files and as it sends them over OTLP."""

import contextlib
import re
from itertools import filterfalse
from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, objects, take, take_under, unwrap
from tracetui.spans.genai.messages import role_of
from tracetui.spans.genai.replies import read_outcome, read_reply
from tracetui.spans.genai.requests import read_request
from tracetui.spans.importers.normalize.draft import Draft, take_object
from tracetui.spans.importers.semconv.convention import Convention, SpanEvent
from tracetui.spans.model.json_codec import loads
from tracetui.spans.model.span import Kind

TRACE_ID = "mlflow.traceRequestId"
"""Every span has it."""
_USAGE, _COST, _TAG = "mlflow.chat.tokenUsage", "mlflow.llm.cost", "mlflow.traceTag."
_KINDS: dict[str, dict[str, Kind]] = {
    "mlflow.spanType": {
        **dict.fromkeys(("chat_model", "llm"), "model"),
        **dict.fromkeys(("agent", "workflow"), "graph"),
        **dict.fromkeys(("chain", "parser", "task"), "chain"),
        "tool": "tool",
        "retriever": "retriever",
        "embedding": "embedding",
    }
}
_TOKENS = {
    f"{_USAGE}.input_tokens": "input",
    f"{_USAGE}.output_tokens": "output",
    f"{_USAGE}.cache_read_input_tokens": "cached",
    f"{_USAGE}.cache_creation_input_tokens": "cache_write",
    f"{_USAGE}.cache_creation_input_tokens_above_1hr": "cache_write_1h",
}
_BILLING = {
    "response_model": ("mlflow.llm.model",),
    "provider": ("mlflow.llm.provider",),
    "cost": (f"{_COST}.total_cost",),
}
_CHUNKS = ("mlflow.chunk.item.", "new_token")
# All that it keeps of a stream, or a raw response, that it does not know how to read.
_UNREAD_REPLY = re.compile(r"<(?:[\w.]+ object at 0x\w+|\w*Response \[\d+.*)>")


def decode(attributes: Object) -> None:
    """Make the attributes as other conventions have theirs: plain values under flat keys.

    MLflow writes each as JSON text, even a string, except in the replies of its REST API.
    """
    if str(attributes[TRACE_ID]).startswith('"'):
        for key, value in attributes.items():
            if type(value) is str and not key.startswith(_TAG):
                with contextlib.suppress(ValueError):  # a limit on length has cut it
                    attributes[key] = loads(value.encode())
    for name in (_USAGE, _COST):
        attributes |= {f"{name}.{key}": n for key, n in as_object(attributes.get(name)).items()}


def _read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    draft.add_meta(take_under(attributes, _TAG))
    for name in (_USAGE, _COST):
        take_under(attributes, f"{name}.")  # the flat copies that `decode` made
    if draft.parent:
        attributes.pop(TRACE_ID, None)
    given, returned = take(attributes, "mlflow.spanInputs"), take(attributes, "mlflow.spanOutputs")
    if chunks := [event for event in events if event.name.startswith(_CHUNKS)]:
        returned = _whole(returned, chunks)
    if draft.kind == "model":
        _read_request(draft, attributes, given)
        returned = _read_reply(draft, chunks, returned)
    elif draft.kind == "embedding":
        draft.billing.fill(model=as_object(given).get("model"))
        draft.add_usage(read_outcome(as_object(returned)).usage)
    if chunks and returned is not None:  # they only repeat it
        events[:] = filterfalse(set(chunks).__contains__, events)
    draft.set_payloads(given, returned)


def _item_in(chunk: SpanEvent) -> Any:
    if (encoded := chunk.attributes.get("mlflow.chunk.value")) is None:
        return chunk.attributes.get("token")
    with contextlib.suppress(ValueError):
        return loads(str(encoded).encode())
    return encoded


def _whole(returned: Any, chunks: list[SpanEvent]) -> Any:
    """A stream of text as one text, or masks would miss a secret that lies across its pieces."""
    items = list(map(_item_in, chunks)) if returned is None else returned
    is_text = type(items) is list and set(map(type, items)) == {str}
    return ("".join(items) or returned) if is_text else returned


def _read_request(draft: Draft, attributes: Object, given: Any) -> None:
    """MLflow's own copies of its parts say less, and so only stand in for what cannot be read."""
    request = as_object(given)
    for key in request.keys() & attributes.keys():
        if attributes[key] == request[key]:
            del attributes[key]
    draft.params = take_object(attributes, "invocation_params") | draft.params
    tools = take(attributes, "mlflow.chat.tools")
    if not (draft.tools or request.get("tools") or draft.params.get("tools")):
        draft.tools = tools
    messages = objects(take(attributes, "mlflow.chat.messages"))
    if messages and read_request(given) is None:
        reply = messages.pop() if role_of(messages[-1]) == "assistant" else None
        draft.set_payloads(messages, reply)


def _read_reply(draft: Draft, chunks: list[SpanEvent], returned: Any) -> Any:
    """Returns the reply, if it was kept."""
    if isinstance(returned, str) and _UNREAD_REPLY.fullmatch(returned):
        draft.meta["raw_output"], returned = returned, None
    if chunks:
        draft.first_token = draft.first_token or chunks[0].time
    if not isinstance(returned, dict):  # MLflow 2 keeps only the text
        for chunk in chunks[-2:]:
            said = unwrap(chunk.attributes.get("mlflow.chunk.value"))
            draft.add_outcome(read_reply(said).outcome)
    return returned


CONVENTION = Convention(
    ("mlflow",), _read, _KINDS, _TOKENS, _BILLING, ("mlflow.spanOutputs",), verdicts=(_USAGE, _COST)
)
