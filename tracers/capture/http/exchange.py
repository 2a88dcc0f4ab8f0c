"""One request and its reply, as spans: that of a model call, that of a request, or none."""

from functools import partial
from time import perf_counter_ns
from typing import Any

from tracetui.tracers.capture.http import failures, retries
from tracetui.tracers.capture.http.apis import Endpoint, endpoints_at
from tracetui.tracers.capture.http.events import parsed
from tracetui.tracers.capture.http.failures import Failure
from tracetui.tracers.capture.http.model_call import ModelCall
from tracetui.tracers.capture.http.reply_body import ReplyBody
from tracetui.tracers.capture.http.request import Request, span_name
from tracetui.tracers.capture.patching import report
from tracetui.tracers.recorder import context
from tracetui.tracers.recorder.call import Call
from tracetui.tracers.recorder.context import Place
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields


def begin(request: Request) -> "Exchange | None":
    """Start the spans of a request that is about to be sent. None if nothing traces it."""
    endpoints = endpoints_at(request.path) if request.method == "POST" and request.body else ()
    places = context.places(captured=True, may_start_run=bool(endpoints))
    if not places:
        return None
    body = parsed(request.body) if endpoints and request.body else None
    for endpoint in endpoints:
        if endpoint.takes(body):
            return Exchange(request, places, endpoint, body)
    return _begin_plain(request, [place for place in places if place.parent])


def _begin_plain(request: Request, places: list[Place]) -> "Exchange | None":
    is_traced = places and not request.is_tracing_upload
    return Exchange(request, places, None, None) if is_traced else None


class Exchange:
    """Send the request within `with`, and then call `responded`.

    A request that a model's span already stands for, such as LangChain's, is one of its attempts.
    Those get `request` spans, if there may be several.
    """

    def __init__(
        self, request: Request, places: list[Place], endpoint: Endpoint | None, body: Any
    ) -> None:
        self._request, self._places = request, places
        self._began = perf_counter_ns()
        self._fields: Fields = {}
        self._attempt, self._model = retries.attempt_of(request, places)
        self._in_model, own = self._divided(endpoint)
        numbered = {"attempt": self._attempt} if self._attempt > 1 else {}
        if endpoint and own:
            self._model, own = ModelCall(own, endpoint, request.host, body, numbered), []
        if numbered:
            own, self._in_model = own + self._in_model, []
        self._light = self._request_spans(own, numbered) if own else None
        self._entered = self._light or self._model
        if retries.failed_runs:
            retries.mark_as_retried(request, self._roots())

    def _divided(self, endpoint: Endpoint | None) -> tuple[list[Place], list[Place]]:
        """The places where a model's span stands for it, and those where it needs its own."""
        if self._model is not None:
            return self._model.places_within(), []
        is_embedding = endpoint and endpoint.api.kind == "embedding"
        in_model = [] if is_embedding else list(filter(_is_in_a_frameworks_model, self._places))
        return in_model, [place for place in self._places if place not in in_model]

    def _roots(self) -> list[OpenSpan]:
        """The spans of its model call that are runs of their own."""
        own = self._model.spans.values() if self._model else ()
        calls = [
            *own,
            *(place.parent for place in self._places if _is_in_a_frameworks_model(place)),
        ]
        return [span for span in calls if span and span.parent is None]

    def __enter__(self) -> None:
        if self._entered:
            self._entered.__enter__()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._entered:
            self._entered.__exit__(None, None, None)
        if error is not None:
            self.end(None, failures.raised(error))

    def responded(self, status: int) -> ReplyBody | None:
        """Returns what is to be given the reply's body, if that is wanted."""
        self._fields["http_status"] = status
        if self._model:
            return ReplyBody(self._model, status, self.end)
        self.end(None, failures.refusal(status) if status >= 400 else None)
        return None

    def end(self, document: Any, failure: Failure | None) -> None:
        try:
            if failure:
                retries.note_failed_runs(self._request, failure, self._roots())
                self._fail(document, failure)
            elif self._model:
                self._model.finish(document, None, self._fields)
            if self._light:
                self._end_request_spans(self._light, failure)
        except Exception as fault:
            report("HTTP", fault)

    def _fail(self, document: Any, failure: Failure) -> None:
        model, unseen = self._model, self._in_model
        failed = failure.is_transient and retries.FailedAttempt(
            self._request, self._places, self._attempt
        )
        will_retry = retries.sdk_will_retry() if failed else False
        if model and failed and model.is_a_run and will_retry:
            # A run has one root, so the attempts go under the call, and not beside it.
            unseen = unseen if self._light else unseen + model.places_within()
            ended = self._fields | {"end": next(iter(model.spans.values())).run.now()}
            failed.keep_open(model, partial(model.finish, document, failure, ended))
        elif model:
            model.finish(document, failure, self._fields)
        if will_retry is not False:  # or the model's own span tells all
            self._record_afterwards(unseen, failure)

    def _record_afterwards(self, places: list[Place], failure: Failure) -> None:
        for place in places:
            assert place.parent is not None
            start = place.parent.run.now() - (perf_counter_ns() - self._began) // 1000
            self._end_request_spans(self._request_spans([place], {"start": start}), failure)

    def _request_spans(self, places: list[Place], fields: Fields) -> Call:
        sent, content = self._request, context.records_content(places)
        name = span_name(sent.method, sent.host, sent.path, content=content)
        return Call(places, name, "request", fields, dict)

    def _end_request_spans(self, call: Call, failure: Failure | None) -> None:
        def end(span: OpenSpan) -> None:
            said = failure._replace(reason=None).to_log(span.run.options) if failure else {}
            span.end(self._fields | said, {})

        call.each(end)


def _is_in_a_frameworks_model(place: Place) -> bool:
    return place.parent is not None and place.parent.reports_reply
