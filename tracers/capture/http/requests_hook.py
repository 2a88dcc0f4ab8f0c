"""The hook on `requests`."""

from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any
from urllib.parse import unquote, urlsplit
from weakref import WeakKeyDictionary

from tracetui.tracers.capture.http.exchange import Exchange, begin
from tracetui.tracers.capture.http.reply_body import ReplyBody
from tracetui.tracers.capture.http.request import Request
from tracetui.tracers.capture.patching import hide_frame, patch, report

_sending: ContextVar[object] = ContextVar("tracetui_session", default=None)
"""The session whose request is under way. It follows a redirect by sending again."""
_unread: WeakKeyDictionary[Any, ReplyBody] = WeakKeyDictionary()
"""The responses of models that the program has asked for as streams."""


def hook(requests: Any) -> None:
    patch(requests.Session, "send", _send)
    patch(requests.Response, "iter_content", _iter_content)
    patch(requests.Response, "close", _close)


def _send(send: Any) -> Any:
    def wrapper(session: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        outer = _sending.get()
        try:
            if outer is session or (exchange := _begin(request)) is None:
                return send(session, request, *args, **kwargs)
            _sending.set(session)
            with exchange:
                response = send(session, request, *args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            _sending.set(outer)
        _responded(exchange, response)
        return response

    return wrapper


def _begin(request: Any) -> Exchange | None:
    try:
        if not hasattr(request, "body"):  # it was not prepared, as `send` is about to say
            return None
        url, body = urlsplit(request.url), request.body
        body = body.encode(errors="replace") if type(body) is str else body
        host, path = url.netloc.rpartition("@")[2], unquote(url.path)
        at_hand = body if type(body) is bytes else None
        return begin(Request(request.method, host, path, url, request.headers, at_hand))
    except Exception as fault:
        report("requests", fault)
        return None


def _responded(exchange: Exchange, response: Any) -> None:
    try:
        if (body := exchange.responded(response.status_code)) is None:
            return
        if response._content_consumed:
            body.end(response.content)
        else:
            _unread[response] = body
            body.follow(response)
    except Exception as fault:
        report("requests", fault)
        exchange.end(None, None)


def _iter_content(iter_content: Any) -> Any:
    def wrapper(response: Any, *args: Any, **kwargs: Any) -> Any:
        chunks = iter_content(response, *args, **kwargs)
        body = _unread.get(response) if _unread else None
        return chunks if body is None else _tee(chunks, body, response.encoding)

    return wrapper


def _tee(chunks: Iterator[Any], body: ReplyBody, encoding: str) -> Iterator[Any]:
    try:
        for chunk in chunks:
            body.add(chunk.encode(encoding, "replace") if type(chunk) is str else chunk)
            yield chunk
    except BaseException as error:
        body.fail(error)
        hide_frame(error)
        raise
    body.end()


def _close(close: Any) -> Any:
    def wrapper(response: Any) -> Any:
        if _unread and (body := _unread.pop(response, None)):
            body.close()
        return close(response)

    return wrapper
