"""The transports that httpx and requests are handed for a call of a model's API."""

import io
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import unquote

from tracetui.tracers.capture.patching import patch
from tracetui.tracers.rerun.calls import Pending, running
from tracetui.tracers.rerun.routes import raw, wrappers
from tracetui.tracers.rerun.session import Current, Session

_OF_THE_BYTES = ("content-encoding", "content-length", "transfer-encoding")


def hook_httpx(current: Current, httpx: Any) -> None:
    for client in (httpx.Client, httpx.AsyncClient):
        patch(client, "_transport_for_url", partial(_choosing, current, partial(_Transport, httpx)))


def hook_requests(current: Current, requests: Any) -> None:
    patch(requests.Session, "get_adapter", partial(_choosing, current, _Adapter))


def _choosing(current: Current, ours: Callable[..., Any], choose: Any) -> Any:
    def wrapper(client: Any, url: Any) -> Any:
        transport, session = choose(client, url), current()
        pending = session and raw.pending_call(session)
        return ours(session, pending, transport) if pending else transport

    return wrapper


class _Transport:
    def __init__(self, httpx: Any, session: Session, pending: Pending, real: Any) -> None:
        self._httpx, self._session, self._pending, self._real = httpx, session, pending, real

    def handle_request(self, request: Any) -> Any:
        exchange = self._exchange(request)
        if not self._pending.is_live:
            reply = self._pending.answer.value or wrappers.give(self._session, self._pending)
            return self._httpx.Response(reply.status, headers=reply.headers, content=self._pieces())
        with running(self._pending):
            response = self._real.handle_request(request)
            response.read()
        return self._checked(exchange, response)

    async def handle_async_request(self, request: Any) -> Any:
        exchange = self._exchange(request)
        if not self._pending.is_live:
            reply = self._pending.answer.value
            reply = reply or await wrappers.async_give(self._session, self._pending)
            pieces = self._async_pieces()
            return self._httpx.Response(reply.status, headers=reply.headers, content=pieces)
        with running(self._pending):
            response = await self._real.handle_async_request(request)
            await response.aread()
        return self._checked(exchange, response)

    def _exchange(self, request: Any) -> raw.Exchange:
        url, body = unquote(request.url.raw_path.decode()), b"".join(request.stream)
        return raw.Exchange(self._session, self._pending, url, body, self._httpx)

    def _pieces(self) -> Iterator[bytes]:
        yield from self._pending.answer.value.pieces
        wrappers.give(self._session, self._pending)

    async def _async_pieces(self) -> AsyncIterator[bytes]:
        for piece in self._pending.answer.value.pieces:
            yield piece
        await wrappers.async_give(self._session, self._pending)

    def _checked(self, exchange: raw.Exchange, response: Any) -> Any:
        exchange.check_live_reply(response.status_code, response.content)
        headers = [pair for pair in response.headers.multi_items() if pair[0] not in _OF_THE_BYTES]
        stream = self._httpx.ByteStream(response.content)
        return self._httpx.Response(response.status_code, headers=headers, stream=stream)


class _Adapter:
    def __init__(self, session: Session, pending: Pending, real: Any) -> None:
        self._session, self._pending, self._real = session, pending, real

    def send(self, request: Any, **options: Any) -> Any:
        requests = sys.modules["requests"]
        body = request.body.encode() if type(request.body) is str else request.body
        url = unquote(request.path_url)
        exchange = raw.Exchange(self._session, self._pending, url, body, requests.exceptions)
        if self._pending.is_live:
            with running(self._pending):
                response = self._real.send(request, **options)
                exchange.check_live_reply(response.status_code, response.content)
            return response
        reply = wrappers.give(self._session, self._pending)
        response = requests.Response()
        response.status_code, response.url, response.request = reply.status, request.url, request
        response.raw, response.encoding = io.BytesIO(b"".join(reply.pieces)), "utf-8"
        response.headers.update(reply.headers)
        return response
