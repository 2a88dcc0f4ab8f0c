"""The attributes of Vercel's AI SDK."""

from tracetui.spans.genai.coerce import Object, as_object, as_text, filled, take, take_under, unwrap
from tracetui.spans.genai.replies import read_outcome
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import Convention, SpanEvent, first_time
from tracetui.spans.model.span import Kind

_CALLS = {"generatetext": "dogenerate", "generateobject": "dogenerate"}
_CALLS |= {"streamtext": "dostream", "streamobject": "dostream"}

_OPERATIONS: dict[str, Kind] = {"ai.toolcall": "tool"}
_OPERATIONS |= {f"ai.{outer}": "graph" for outer in _CALLS}
_OPERATIONS |= {f"ai.{outer}.{inner}": "model" for outer, inner in _CALLS.items()}
_OPERATIONS |= dict.fromkeys(("ai.embed.doembed", "ai.embedmany.doembed"), "embedding")

_TOKENS = {
    "ai.usage.inputTokens": "input",
    "ai.usage.promptTokens": "input",
    "ai.usage.tokens": "input",
    "ai.usage.outputTokens": "output",
    "ai.usage.completionTokens": "output",
    "ai.usage.cachedInputTokens": "cached",
    "ai.usage.inputTokenDetails.cacheReadTokens": "cached",
    "ai.usage.inputTokenDetails.cacheWriteTokens": "cache_write",
    "ai.usage.reasoningTokens": "reasoning",
    "ai.usage.outputTokenDetails.reasoningTokens": "reasoning",
}
_BILLING = {
    "model": ("ai.model.id",),
    "response_model": ("ai.response.model",),
    "provider": ("ai.model.provider",),
    "response_id": ("ai.response.id",),
}
_METADATA = "ai.response.providerMetadata"


def _read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    draft.add_meta(take_under(attributes, "ai.telemetry.metadata."))
    if draft.kind == "tool":
        draft.name = as_text(take(attributes, "ai.toolCall.name")) or draft.name
        draft.call_id = as_text(take(attributes, "ai.toolCall.id"))
        draft.set_payloads(
            take(attributes, "ai.toolCall.args"), take(attributes, "ai.toolCall.result")
        )
        return
    output = take(attributes, "ai.response.text", "ai.response.object")
    if draft.kind == "model":
        calls = unwrap(take(attributes, "ai.response.toolCalls"))
        reply = filled({"content": output, "tool_calls": calls})
        output = {"role": "assistant", **reply} if reply else None
        for details in map(as_object, as_object(attributes.get(_METADATA)).values()):
            draft.billing.fill_from(outcome := read_outcome(details))
            draft.billing.fill(cost=details.get("cost"))  # the gateway's, as text
            draft.add_usage(outcome.usage)
        draft.finish = draft.finish or as_text(take(attributes, "ai.response.finishReason"))
        draft.tools = draft.tools or take(attributes, "ai.prompt.tools")
        draft.first_token = first_time(events, "ai.stream.firstChunk")
    draft.set_payloads(take(attributes, "ai.prompt.messages", "ai.prompt"), output)


CONVENTION = Convention(
    ("ai",),
    _read,
    {"ai.operationId": _OPERATIONS},
    _TOKENS,
    threads=("ai.telemetry.metadata.sessionId",),
    billing=_BILLING,
    documents=(_METADATA,),
)
