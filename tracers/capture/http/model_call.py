"""A call of a model's API as a span: what its request and its reply say, by the one parser."""

from typing import Any

from tracetui.spans.genai.coerce import Object
from tracetui.spans.genai.messages import as_logged
from tracetui.spans.genai.providers import provider_at
from tracetui.spans.genai.replies import read_reply
from tracetui.spans.genai.requests import read_settings, safe_params
from tracetui.spans.model.span import Part
from tracetui.tracers.capture.http.apis import Endpoint
from tracetui.tracers.capture.http.apis.embeddings import read_embeddings, texts_in
from tracetui.tracers.capture.http.failures import Failure
from tracetui.tracers.capture.patching import report
from tracetui.tracers.recorder import notes
from tracetui.tracers.recorder.call import Call
from tracetui.tracers.recorder.context import Place
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields, Options


class ModelCall(Call):
    """Its span is of kind `model` or `embedding`."""

    def __init__(
        self, places: list[Place], endpoint: Endpoint, host: str, body: Object, fields: Fields
    ) -> None:
        self.api, self._places = endpoint.api, places
        named = body.get("model")
        self._model = named if named and type(named) is str else endpoint.model
        prompt = body[self.api.prompt]
        payloads, unlisted = (_of_a_chat if self.api.joiner else _of_embeddings)(prompt, body)
        tier = "fast" if body.get("speed") == "fast" else body.get("service_tier")
        provider = provider_at(f"//{host}") or self.api.provider
        said = {"model": self._model, "provider": provider, "service_tier": tier}
        fields = fields | {name: word for name, word in said.items() if word and type(word) is str}
        name, kind = self.api.name, self.api.kind
        super().__init__(places, name, kind, fields, lambda: payloads, unlisted=unlisted)

    @property
    def is_a_run(self) -> bool:
        return all(span.parent is None for span in self.spans.values())

    def places_within(self) -> list[Place]:
        spans = ((place, self.spans.get(place.tracer.recorder)) for place in self._places)
        return [place._replace(parent=span) for place, span in spans if span]

    def stream(self, said: dict[Part | None, str], is_last: bool) -> None:
        def write(span: OpenSpan) -> None:
            stream = span.open_stream()
            for part, text in said.items():
                stream.add(text, part)
            if not is_last:  # the span's end writes it
                stream.flush()

        self.each(write)

    def finish(self, document: Any, failure: Failure | None, fields: Fields) -> None:
        """End it. A reply that is not whole has only its streamed text, and what it has cost."""
        payloads: Fields = {}

        def end(span: OpenSpan) -> None:
            noted: Fields = {}
            if document is not None and self._is_for_reruns(span.run.options, failure):
                known = payloads.get("output"), fields.get("response_id")
                noted["rerun_notes"] = notes.of_document(span, document, *known)
            span.end(fields | _ending(failure, span), payloads | noted)

        try:
            if type(document) is dict:
                said, output = self._read_reply(document, is_whole=failure is None)
                fields, payloads = fields | said, {} if failure else {"output": output}
        except Exception as fault:
            report(self.api.provider, fault)
        finally:
            self.each(end)

    def _is_for_reruns(self, options: Options, failure: Failure | None) -> bool:
        """Whether to keep the provider's reply. Vectors are kept only on request."""
        if failure:
            return options.content and failure.status == "error"
        return options.content and (self.api.joiner is not None or options.keep_vectors)

    def _read_reply(self, document: Object, is_whole: bool) -> tuple[Fields, Any]:
        if self.api.joiner:
            reply = read_reply(document)
            outcome, output = reply.outcome, reply.message.to_log()
        else:
            outcome, output = read_embeddings(document)
        if not is_whole:
            outcome.finish = None
        return outcome.to_log(self._model), output


def _ending(failure: Failure | None, span: OpenSpan) -> Fields:
    return failure.to_log(span.run.options) if failure else {}


def _of_a_chat(prompt: Any, body: Object) -> tuple[Fields, Fields]:
    """The payloads of its start, and the parameters that they leave out."""
    request = read_settings(
        {key: value for key, value in body.items() if value is not prompt and key != "prompt"}
    )
    instructions = [message.to_log() for message in request.messages]
    payloads: Fields = {
        "input": instructions + as_logged(prompt if type(prompt) is list else [prompt])
    }
    if params := safe_params(request.params):
        payloads["params"] = params
    if request.tools and all(tool.name for tool in request.tools):
        payloads["tools"] = [tool.to_log() for tool in request.tools]
    unlisted = {key: item for key, item in request.params.items() if key not in params}
    if body.get("prompt", prompt) is not prompt:  # a stored one, beside the input
        unlisted["prompt"] = body["prompt"]
    return payloads, _compared(unlisted) | notes.unlisted_of_tools(request.tools)


def _of_embeddings(prompt: Any, body: Object) -> tuple[Fields, Fields]:
    texts = texts_in(prompt)
    is_shown = prompt in (texts, *texts[:1])  # token ids are not
    unlisted = {key: item for key, item in body.items() if item is not prompt or not is_shown}
    return {"input": texts}, _compared(unlisted)


def _compared(parameters: Object) -> Fields:
    names = parameters.keys() - notes.NOT_COMPARED - {"model"}
    return {name: parameters[name] for name in sorted(names) if parameters[name] is not None}
