"""LangChain's models, tools and retrievers, answered from the innermost method of their class.

So LangChain's validation, callbacks, parsers and error handling all run as usual.
"""

import functools
import json
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

from tracetui.tracers.langchain.runs import key_of, table_of
from tracetui.tracers.rerun.answers import chunks, replies
from tracetui.tracers.rerun.answers.answer import Answer, NoAnswer, Source
from tracetui.tracers.rerun.answers.outcomes import outcome, result_of
from tracetui.tracers.rerun.calls import Pending
from tracetui.tracers.rerun.routes import wrappers
from tracetui.tracers.rerun.session import Current, Session
from tracetui.tracers.serialize.introspect import ancestry

_latest: ContextVar[Pending | None] = ContextVar("tracetui_langchain_call", default=None)
"""For the methods that are given no run id."""
_wrapped: set[type] = set()
_MARK = "__tracetui_answered__"

current: Current = lambda: None  # noqa: E731


def started(session: Session, pending: Pending, owner: Any) -> None:
    """Take the start of a call of `owner`, and wrap its class if this is its first."""
    kind: Any = type(owner)
    base = ancestry(kind).get(_BASES[pending.span.kind])
    if base is None:
        session.decide(pending, _refuse, _refuse)
        return
    pending.owner = owner
    _latest.set(pending)
    if kind not in _wrapped:
        for name, wrap in _METHODS[pending.span.kind].items():
            method = getattr(kind, name, None)
            # LangChain streams, and runs a tool on a thread, by whether these are overridden.
            is_own = method is not getattr(base, name, None) or name.endswith("_with_cache")
            if method and is_own and not hasattr(method, _MARK):
                setattr(kind, name, wrapper := functools.wraps(method)(wrap(method)))
                setattr(wrapper, _MARK, True)
        _wrapped.add(kind)


def _refuse(_: Any) -> Answer:
    raise NoAnswer("a text-completion model cannot be answered. Add --allow model.")


def _decided(owner: Any, kwargs: dict[str, Any]) -> tuple[Session, Pending] | None:
    """The call that a method of `owner` is running for. None if it is simply to run."""
    session = current()
    if session is None:
        return None
    run_id = getattr(kwargs.get("run_manager"), "run_id", None)
    step = table_of(session.listener).find(key_of(run_id))
    for pending in (step and session.listener.open.get(step.id), _latest.get()):
        if pending and pending.owner is owner and pending.span.is_open:
            build, give = _ROUTES[pending.span.kind]
            session.decide(pending, partial(build, pending), partial(give, pending))
            return session, pending
    session.check_not_stopped()
    if not session.is_in_live_call():
        session.stop(f"a method of {type(owner).__name__} was called outside any traced call.")
    return None


def _plain(method: Any) -> Any:
    def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        run, decided = partial(method, self, *args, **kwargs), _decided(self, kwargs)
        return wrappers.call(*decided, run) if decided else run()

    return wrapper


def _coroutine(method: Any) -> Any:
    async def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        run, decided = partial(method, self, *args, **kwargs), _decided(self, kwargs)
        return await (wrappers.async_call(*decided, run) if decided else run())

    return wrapper


def _streaming(stream: Any, pieces: Callable[[Answer], Any]) -> Callable[[Any], Any]:
    def wrap(method: Any) -> Any:
        def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            run, decided = partial(method, self, *args, **kwargs), _decided(self, kwargs)
            return stream(*decided, run, lambda: pieces(decided[1].answer)) if decided else run()

        return wrapper

    return wrap


def _entering(model: Any, kwargs: dict[str, Any]) -> Any:
    """The model to go on with: for an answer, one with no cache or rate limiter ahead of it."""
    decided = _decided(model, kwargs)
    if decided is None:
        return model
    pending = decided[1]
    _latest.set(pending)  # `generate` starts all of its prompts before it runs the first
    if not pending.is_live:
        pending.owner = model.model_copy(update={"cache": False, "rate_limiter": None})
    return pending.owner


def _with_cache(method: Any) -> Any:
    def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return method(_entering(self, kwargs), *args, **kwargs)

    return wrapper


def _async_with_cache(method: Any) -> Any:
    async def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return await method(_entering(self, kwargs), *args, **kwargs)

    return wrapper


def _give_reply(_: Pending, value: Any) -> Answer:
    return Answer(replies.text_result(value if type(value) is str else json.dumps(value)))


def _build_tool(pending: Pending, source: Source) -> Answer:
    answer = outcome(source, result_of if source.notes.get("bare") else partial(_message, pending))
    tool = pending.owner
    if source.notes.get("handled") and not (tool.handle_tool_error or tool.handle_validation_error):
        answer.error = sys.modules["langchain_core.tools.base"].ToolException(source.span.error)
    answer.value = _as_returned(pending, answer.value)
    return answer


def _message(pending: Pending, source: Source) -> Any:
    notes = source.notes
    result, own = replies.rebuild_value(
        [source.output, notes.get("message", {})], notes.get("types"), source
    )
    fields = result if notes.get("artifact") else {"content": result}
    status = "error" if source.span.status == "error" else "success"
    usual = {"name": pending.owner.name, "tool_call_id": pending.request.call_id, "status": status}
    return sys.modules["langchain_core.messages"].ToolMessage(**usual | fields | own)


def _as_returned(pending: Pending, value: Any) -> Any:
    return (value, None) if pending.owner.response_format == "content_and_artifact" else value


def _give_documents(_: Pending, value: Any) -> Answer:
    document = sys.modules["langchain_core.documents.base"].Document
    items = value if type(value) is list else [value]
    fields = [{"page_content": item} if type(item) is str else item for item in items]
    return Answer([document(**each) if type(each) is dict else each for each in fields])


_BASES = {
    "model": "langchain_core.BaseChatModel",
    "tool": "langchain_core.BaseTool",
    "retriever": "langchain_core.BaseRetriever",
}
_METHODS: dict[str, dict[str, Callable[[Any], Any]]] = {
    "model": {
        "_generate_with_cache": _with_cache,
        "_agenerate_with_cache": _async_with_cache,
        "_generate": _plain,
        "_agenerate": _coroutine,
        "_stream": _streaming(wrappers.stream, chunks.chunks),
        "_astream": _streaming(wrappers.async_stream, chunks.chunks),
        "_stream_chat_model_events": _streaming(wrappers.stream, chunks.events),
        "_astream_chat_model_events": _streaming(wrappers.async_stream, chunks.events),
    },
    "tool": {"_run": _plain, "_arun": _coroutine},
    "retriever": {"_get_relevant_documents": _plain, "_aget_relevant_documents": _coroutine},
}
_ROUTES: dict[str, tuple[Callable[[Pending, Source], Answer], Callable[[Pending, Any], Answer]]] = {
    "model": (lambda _, source: outcome(source, replies.chat_result), _give_reply),
    "tool": (_build_tool, lambda pending, value: Answer(_as_returned(pending, value))),
    "retriever": (lambda _, source: outcome(source, result_of), _give_documents),
}
