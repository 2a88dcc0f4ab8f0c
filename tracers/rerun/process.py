"""Switching a rerun on for the whole process."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, Self

from tracetui.spans.model.errors import InputError
from tracetui.tracers.autoinstrument import RERUN_VARIABLE
from tracetui.tracers.capture import sources
from tracetui.tracers.capture.patching import patch
from tracetui.tracers.import_hooks import when_imported
from tracetui.tracers.langchain import private_api
from tracetui.tracers.langchain.handler import Handler
from tracetui.tracers.langchain.runs import Step
from tracetui.tracers.recorder import context, launch
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields
from tracetui.tracers.recorder.span_recorder import SpanRecorder
from tracetui.tracers.rerun import guard, keys
from tracetui.tracers.rerun.calls import OPTIONS, Stop
from tracetui.tracers.rerun.ledger import Ledger
from tracetui.tracers.rerun.plan import Plan
from tracetui.tracers.rerun.recording import Recording
from tracetui.tracers.rerun.routes import functions, langchain, transports
from tracetui.tracers.rerun.session import Session
from tracetui.tracers.tracer import Tracer  # noqa: F401 (importing it joins LangChain)


class _Answerer(Handler, context.Answerer):
    def __init__(self, plan: Plan, ledger: Ledger) -> None:
        self.session = Session(plan, ledger)
        super().__init__(self.session.listener, OPTIONS)

    def _start(self, step: Step, event: Fields, fields: Fields, payloads: Fields) -> None:
        super()._start(step, event, fields, payloads)
        if pending := self.session.listener.open.get(step.id):
            sender = private_api.sender()
            langchain.started(self.session, pending, sender and sender.f_locals.get("self"))

    def stand_in(self, spans: dict[SpanRecorder, OpenSpan], function: Any, wrap: Any) -> Any:
        span = spans.get(self.recorder)
        pending = span and self.session.listener.open.get(span.id)
        return functions.stand_in(self.session, pending, function, wrap) if pending else function

    def reach(self, function: Any) -> None:
        functions.reach_traceable(function)

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def _current() -> Session | None:
    answerer = context.answerer
    return answerer.session if type(answerer) is _Answerer else None


@contextmanager
def answering(plan: Plan, ledger: Ledger, recording: Recording | None = None) -> Iterator[None]:
    if context.answerer is not None:
        raise InputError("a rerun is already going on in this process")
    _hook()
    answerer = _Answerer(plan, ledger)
    if recording is not None:
        answerer.session.recording = recording
    context.answerer, launch.recording = answerer, plan.log
    try:
        with keys.standing_in():
            yield
    finally:
        context.answerer = launch.recording = None
        answerer.session.listener.close()


def join() -> None:
    """Take part, for as long as this process lives, in the rerun that has started it."""
    global _joined
    ledger = Ledger(os.environ[RERUN_VARIABLE])
    _joined = answering(ledger.plan(), ledger)
    _joined.__enter__()
    ledger.note("joined")
    sys.excepthook = partial(_quiet_for_a_stop, sys.excepthook)


_joined: Any = None


def _quiet_for_a_stop(hook: Any, kind: type, *details: Any) -> None:
    """Whoever started the rerun says why it stopped."""
    if kind is not Stop:
        hook(kind, *details)


@cache
def _hook() -> None:
    sources.connect()
    langchain.current = _current
    guard.hook_sockets(_current)
    for library in ("httpx", "httpx2"):
        when_imported(library, _hook_httpx)
    when_imported("requests", partial(transports.hook_requests, _current))
    when_imported("langsmith.utils", lambda utils: patch(utils, "tracing_is_enabled", _not_now))


def _hook_httpx(httpx: Any) -> None:
    transports.hook_httpx(_current, httpx)
    guard.hook_httpx(_current, httpx)


def _not_now(is_tracing: Any) -> Any:
    """LangSmith would bill a rerun, and show its answers as real calls."""
    return lambda *args, **kwargs: _current() is None and is_tracing(*args, **kwargs)
