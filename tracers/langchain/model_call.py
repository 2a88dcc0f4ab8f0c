"""What LangChain says of one model call, as its span's fields, payloads and streamed pieces."""

import sys
from collections.abc import Sequence
from functools import lru_cache
from types import FrameType
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from tracetui.spans.genai.coerce import objects
from tracetui.spans.genai.messages import streamed_reasoning, text_of
from tracetui.spans.genai.providers import provider_at
from tracetui.spans.genai.replies import read_outcome, read_reply
from tracetui.spans.genai.requests import caches_for_an_hour, safe_params
from tracetui.spans.genai.tool_schemas import read_tools
from tracetui.spans.genai.types import Outcome
from tracetui.spans.genai.usage import usage_of
from tracetui.spans.model.span import Part
from tracetui.spans.model.usage import Usage, total_usage
from tracetui.tracers.recorder import notes
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.signals import reraise_if_from_signal

if TYPE_CHECKING:
    from langchain_core.outputs import LLMResult

Pieces = Sequence[tuple[Part | None, str]]
"""Streamed text, each piece with the part of the reply that it belongs to."""

_STANDARD = {
    "ls_provider": "provider",
    "ls_temperature": "temperature",
    "ls_max_tokens": "max_tokens",
}
# These clients tell callbacks none of their parameters, such as `num_ctx`.
_SILENT = ("ollama", "amazon_bedrock")
_DELTAS: dict[str, tuple[Part | None, str]] = {
    "text-delta": (None, "text"),
    "reasoning-delta": ("reasoning", "reasoning"),
    "tool-call-delta": ("arguments", "args"),
}
_UNLISTED = frozenset(["extra_body", "logprobs", "top_logprobs", "logit_bias"])
_ELSEWHERE = notes.NOT_COMPARED | {"tools", "functions", "model", "model_name", "_type", "stop"}
_SIGN_OF_LIFE: Pieces = ((None, ""),)


class ModelCall:
    """Made at a call's start. `fields` and `payloads` are those of its span's start.

    The handler appends the `chunk` of each streamed token to `chunks`, which are read at the end.
    """

    __slots__ = ("_request", "chunks", "fields", "is_an_integration", "payloads", "unlisted")

    def __init__(
        self, prompt: list[Any], invocation: Fields, metadata: Fields, sender: FrameType | None
    ) -> None:
        """`sender` is the frame of the model's method that sent the callback."""
        self._request = prompt, invocation
        self.chunks: list[Any] = []
        model_class: type = type(sender and sender.f_locals.get("self"))
        self.is_an_integration = not sender or _is_an_integration(model_class)
        params = {
            ours: metadata[key] for key, ours in _STANDARD.items() if metadata.get(key) is not None
        }
        if params.get("provider") in _SILENT:
            params |= safe_params(_settings(sender))
        params |= safe_params(invocation)
        if isinstance(params.get("response_format"), type):
            params["response_format"] = _schema_of(params["response_format"])
        is_all_listed = _ELSEWHERE.issuperset(invocation.keys() - params.keys())
        is_silent = params.get("provider") in _SILENT
        self.unlisted = (
            {} if is_all_listed and not is_silent else _unlisted(invocation, params, sender)
        )
        self.fields = _start_fields(_model(invocation, metadata, sender), params, sender)
        self.payloads: Fields = {"input": prompt, "params": params} if params else {"input": prompt}
        if offered := invocation.get("tools") or invocation.get("functions"):
            tools = read_tools(offered)
            if all(tool.name for tool in tools):  # part of the list would make calls look wrong
                self.payloads["tools"] = [tool.to_log() for tool in tools]
            self.unlisted |= notes.unlisted_of_tools(tools)

    def event(self, event: Any) -> Pieces:
        """Take a protocol event. Many clients send a token first, which it must not repeat."""
        match event:
            case {"delta": {"type": str(kind)} as delta}:
                part, key = _DELTAS.get(kind, (None, "text"))
                # Ollama's tokens then come without chunks, and so carry only the reply's text.
                is_repeat = self.chunks and (self.chunks[-1] is not None or part is None)
                return () if is_repeat else ((part, text_of(delta.get(key))),)
        return ()

    def ended(self, result: "LLMResult") -> tuple[Fields, Any]:
        """The fields of the span's end, and its output. Each choice repeats the usage."""
        if not (result.generations and result.generations[0]):
            return self._end_fields(Outcome()), None
        choice = result.generations[0][0]
        message = getattr(choice, "message", None)
        stored = message.__dict__ if message is not None else {}
        counts = stored.get("usage_metadata")
        details = {
            **(result.llm_output or {}),
            **(choice.generation_info or {}),
            **stored.get("response_metadata", {}),
            "usage_metadata": counts,
        }
        fields = self._end_fields(read_outcome(details, stored.get("content")))
        if counts and counts.get("total_cost") == 0:  # how LangChain marks a reply from its cache
            fields["cached"] = True
        return fields, {"role": "assistant", "content": choice.text} if message is None else message

    def failed(self, error: BaseException, result: "LLMResult | None") -> tuple[Fields, Any]:
        """As `ended`, for what was paid for before `error`. The output is None with no reply."""
        document = _refused_reply(error, result)
        if document is None:
            return self._end_fields(Outcome()), None
        reply = read_reply(document)
        return self._end_fields(reply.outcome), reply.message.to_log()

    def _end_fields(self, outcome: Outcome) -> Fields:
        if self.chunks:
            counts, finish = _reports(self.chunks)
            outcome.finish = finish or outcome.finish
            outcome.usage = usage = _streamed_usage(outcome.usage, counts)
            if usage and usage.cache_write and self._caches_for_an_hour():
                # Claude's streams do not tell the lifetime.
                outcome.usage = replace(usage, cache_write_1h=usage.cache_write)
        return outcome.to_log(self.fields.get("model"))

    def _caches_for_an_hour(self) -> bool:
        prompt, invocation = self._request
        contents = (getattr(message, "content", None) for message in prompt)
        blocks = [block for content in contents for block in objects(content)]
        return caches_for_an_hour([invocation, *objects(invocation.get("tools")), *blocks])


def pieces(token: Any, chunk: Any) -> Pieces:
    """What a token holds that is not plain text. Never empty, as each is a sign of life."""
    fields = getattr(getattr(chunk, "message", None), "__dict__", {})
    content, calls = fields.get("content"), objects(fields.get("tool_call_chunks"))
    found: Pieces = (
        ("reasoning", streamed_reasoning(content, fields.get("additional_kwargs", {}))),
        (None, text_of(token) or text_of(content)),
        ("arguments", "".join([text_of(call.get("args")) for call in calls])),
    )
    return [piece for piece in found if piece[1]] or _SIGN_OF_LIFE


def _settings(sender: FrameType | None) -> Fields:
    """The stored fields of the model."""
    return getattr(sender and sender.f_locals.get("self"), "__dict__", {})


@lru_cache(maxsize=256)
def _is_an_integration(model_class: type) -> bool:
    """A model of the program's own, written around an SDK, seldom passes on the token counts."""
    packages = {base.__module__.partition(".")[0] for base in model_class.__mro__}
    return any("langchain" in package for package in packages - {"langchain_core"})


@lru_cache(maxsize=256)
def _schema_of(response_class: Any) -> Any:
    """Its name alone would not show that a field has changed."""
    convert = sys.modules["langchain_core.utils.function_calling"].convert_to_json_schema
    try:
        return convert(response_class)
    except Exception as error:  # the model's client is about to refuse it too
        reraise_if_from_signal(error)
        return response_class


def _unlisted(invocation: Fields, listed: Fields, sender: FrameType | None) -> Fields:
    """What was set on the model or bound to the call, shapes its reply, and is not in the log."""
    names = sender.f_locals if sender else {}
    own = getattr(names.get("self"), "__dict__", {}).get("model_kwargs") or {}
    given = {name: invocation[name] for name in _UNLISTED.intersection(invocation)}
    return {
        name: value
        for name, value in (own | given | (names.get("kwargs") or {})).items()
        if name not in _ELSEWHERE and name not in listed and value is not None
    }


def _model(invocation: Fields, metadata: Fields, sender: FrameType | None) -> Any:
    name = metadata.get("ls_model_name") or invocation.get("model") or invocation.get("model_name")
    return name or invocation.get("model_id") or _settings(sender).get("model_id")  # Hugging Face


def _start_fields(model: Any, params: Fields, sender: FrameType | None) -> Fields:
    provider = params.get("provider")
    if provider == "openai" and isinstance(url := _settings(sender).get("openai_api_base"), str):
        provider = provider_at(url) or provider
    tier = "fast" if params.get("speed") == "fast" else params.get("service_tier")
    fields = {}
    for name, value in (("model", model), ("provider", provider), ("service_tier", tier)):
        if value and type(value) is str:
            fields[name] = value
    return fields


def _reports(chunks: list[Any]) -> tuple[list[Fields], str | None]:
    """The token counts of each chunk that has any, and the first finish reason."""
    try:
        marked = [c for c in chunks if c.generation_info or c.message.usage_metadata]
        counts = list(filter(None, (chunk.message.usage_metadata for chunk in marked)))
    except AttributeError as error:  # not a chat model's chunks
        reraise_if_from_signal(error)
        return [], None
    details = filter(None, (chunk.generation_info for chunk in marked))
    return counts, next(filter(None, (each.get("finish_reason") for each in details)), None)


def _streamed_usage(usage: Usage | None, counts: list[Fields]) -> Usage | None:
    """`usage` is LangChain's sum of the chunks' counts, which a call that failed does not have."""
    if len(counts) > 1 and counts[-1]["input_tokens"] == counts[-2]["input_tokens"] != 0:
        return usage_of(counts[-1])  # this host gives the totals so far on every chunk
    if summed := total_usage(map(usage_of, counts)):
        # Under protocol events, LangChain keeps only the last chunk's details.
        return replace(usage or summed, cached=summed.cached, reasoning=summed.reasoning)
    return usage


def _refused_reply(error: BaseException, result: "LLMResult | None") -> Any:
    """The provider's reply, if one came whole and the client then could not parse it."""
    for generations in result.generations if result else ():
        for generation in generations:
            match getattr(generation, "message", generation).__dict__.get("response_metadata"):
                case {"status_code": 200, "body": dict(body)}:
                    return body
    completion: Any = error.__dict__.get("completion")  # on OpenAI's `LengthFinishReasonError`
    if type(completion).__module__.startswith("openai."):
        return completion.model_dump(warnings=False)
    return None
