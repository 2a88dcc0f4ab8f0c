"""A request to a model's API, answered with a response of our own.

So the SDK's parsing, retries and exceptions run as usual.
"""

import json
from typing import Any

from msgspec import Struct

from tracetui.spans.genai.coerce import Object, objects
from tracetui.spans.genai.replies import read_reply
from tracetui.spans.model import json_codec
from tracetui.tracers.capture.http.apis import Api, endpoints_at
from tracetui.tracers.capture.http.events import EventSplitter, parsed
from tracetui.tracers.recorder import context
from tracetui.tracers.rerun.answers import events, replies
from tracetui.tracers.rerun.answers.answer import Answer, NoAnswer, Source
from tracetui.tracers.rerun.answers.outcomes import patience
from tracetui.tracers.rerun.calls import Pending, ancestors
from tracetui.tracers.rerun.session import Session
from tracetui.tracers.serialize.type_notes import Lost

# Items of the Responses API that ask the program for work, and are no function calls.
_OTHER_CALLS = ("custom_tool", "local_shell", "shell", "computer", "apply_patch")
_NO_VECTORS = "the log has no vectors. Record with --keep-vectors, or add --allow embeddings."


class Reply(Struct):
    status: int
    content_type: str
    pieces: list[bytes]

    @property
    def headers(self) -> dict[str, str]:
        return {"content-type": self.content_type, "retry-after-ms": "1"}


def pending_call(session: Session) -> Pending | None:
    """The call that the request which is being sent is, or is an attempt of."""
    scope = context.scope.get()
    span = scope and scope.spans.get(session.listener)
    span = span.parent if span and span.kind == "request" else span
    pending = session.listener.open.get(span.id) if span else None
    return pending if pending and pending.is_raw else None


class Exchange:
    """Decides on a request. Unless the call is live, its answer's value is a `Reply`, if any."""

    def __init__(
        self, session: Session, pending: Pending, url: str, body: bytes, errors: Any
    ) -> None:
        """`errors` is the module that has the client's exceptions."""
        self.session, self.pending = session, pending
        self._url, self._body, self._errors = url, parsed(body), errors
        endpoints = endpoints_at(url.partition("?")[0])
        self._api: Api = next(each.api for each in endpoints if each.takes(self._body))
        session.decide(pending, self._build, self._give)
        if pending.answer and self._document is not None:
            self._hold_back_tools(self._document)

    _document: Any = None

    def check_live_reply(self, status: int, content: bytes) -> None:
        if status >= 300 or not (joiner := self._api.joiner):
            return
        splitter, joined = EventSplitter(joiner.IS_JSON_LINES), joiner()
        joined.add_all(splitter.split(content, is_last=True))
        self._hold_back_tools(joined.document() if splitter.is_stream else splitter.whole())

    def _build(self, source: Source) -> Answer:
        span, notes = source.span, source.notes
        if span.name != self._api.name:
            raise Lost("a reply in the form of another API")
        if span.kind == "embedding" and span.status == "ok" and "document" not in notes:
            raise NoAnswer(_NO_VECTORS)
        document = replies.document(source)
        status = span.http_status or 0
        if status >= 300:
            return Answer(Reply(status, "application/json", [json_codec.dumps(document)]))
        if span.status == "ok" or (type(document) is dict and document.get("error")):
            return Answer(self._reply(document))
        if span.status == "error":
            return Answer(error=self._failure(span.error or ""))
        # Its end is held back, so that a program that now reads on is stopped.
        text = source.holes.swap(span.streamed)
        opening = self._reply(self._saying(text)) if text and self._is_streamed else None
        if opening:
            opening.pieces = opening.pieces[: -_CLOSING.get(self._api.name, 1)]
        return Answer(opening, cut_after=patience(source))

    def _failure(self, said: str) -> BaseException:
        name, _, cause = said.partition(": ")
        kind = vars(self._errors).get(name)
        if not (isinstance(kind, type) and issubclass(kind, Exception)):
            raise Lost("a reply that broke off")
        try:
            return kind(cause)
        except TypeError:
            raise Lost("a reply that broke off") from None

    def _give(self, value: Any) -> Answer:
        if not self._api.joiner:
            raise NoAnswer("--answer takes no embeddings.")
        return Answer(self._reply(self._saying(value if type(value) is str else json.dumps(value))))

    def _saying(self, text: str) -> Object:
        return events.document_saying(self._api.name, self.pending.request.model, text)

    @property
    def _is_streamed(self) -> bool:
        if self._api.provider == "google":
            return "alt=sse" in self._url
        return bool(self._api.joiner and self._body.get("stream", self._api.provider == "ollama"))

    def _reply(self, document: Object) -> Reply:
        self._document = document
        if self._is_streamed:
            pieces, content_type = events.stream_of(self._api.name, document, self._body)
            return Reply(200, content_type, pieces)
        whole = [document] if ":streamGenerate" in self._url else document
        return Reply(200, "application/json", [json_codec.dumps(whole)])

    def _hold_back_tools(self, document: Any) -> None:
        """Stop if the reply asks for a tool that would run where no wrapper sees it."""
        plan, nodes = self.session.plan, self.pending.request.nodes
        for name in self._asked_in(document) if self._api.joiner else ():
            is_named = plan.allows({name, "tool", "all", *nodes})
            if not is_named and name not in self.session.recording.tools:
                reason = f"the reply asks for tool {name}, which the program runs by itself."
                remedy = f'Record it as @traced(kind="tool"), or add --allow {name}.'
                self.session.stop(f"{reason}\n  {remedy}", self.pending.number)

    def _asked_in(self, document: Any) -> list[str]:
        if type(document) is list:  # Gemini's stream, unless it was asked for as events
            return [name for each in document for name in self._asked_in(each)]
        if type(document) is not dict:
            return []
        items = objects(document.get("output"))
        kinds = [(item.get("name"), str(item.get("type")).removesuffix("_call")) for item in items]
        names = [name or kind for name, kind in kinds if kind in _OTHER_CALLS]
        if self._is_within_wrapped_agent():  # its handoffs and outputs look like function calls
            return names
        key = "candidates" if "candidates" in document else "choices"
        choices = [{key: [choice]} for choice in objects(document.get(key))] or [document]
        return names + [call.name for each in choices for call in read_reply(each).message.calls]

    def _is_within_wrapped_agent(self) -> bool:
        holders = (s for s in ancestors(self.pending.span) if s.kind in ("graph", "tool"))
        return any(holder.wraps_tools for holder in [next(holders, None)] if holder)


_CLOSING = {"chat.completions": 2, "responses": 4, "messages": 3}
"""How many events follow the last piece of a reply's text."""
