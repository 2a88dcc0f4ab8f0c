"""The hook on `httpx` and `httpx2`, which nearly every provider's SDK sends its calls with.

It is on `send`, which each attempt passes once, whatever its transport and its redirects.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from functools import partial
from typing import Any

from tracetui.tracers.capture.http.exchange import Exchange, begin
from tracetui.tracers.capture.http.reply_body import ReplyBody
from tracetui.tracers.capture.http.request import Request
from tracetui.tracers.capture.patching import hide_frame, patch, report
from tracetui.tracers.signals import reraise_if_from_signal


def hook(httpx: Any) -> None:
    # httpx checks the class of a response's stream.
    tee = type("Tee", (_SyncTee, httpx.SyncByteStream), {})
    async_tee = type("Tee", (_AsyncTee, httpx.AsyncByteStream), {})
    patch(httpx.Client, "send", partial(_send, httpx, tee))
    patch(httpx.AsyncClient, "send", partial(_async_send, httpx, async_tee))


def _send(httpx: Any, tee: type["_Tee"], send: Any) -> Any:
    def wrapper(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            if (exchange := _begin(httpx, request)) is None:
                return send(client, request, *args, **kwargs)
            with exchange:
                response = send(client, request, *args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise
        _responded(httpx, tee, exchange, response)
        return response

    return wrapper


def _async_send(httpx: Any, tee: type["_Tee"], send: Any) -> Any:
    async def wrapper(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            if (exchange := _begin(httpx, request)) is None:
                return await send(client, request, *args, **kwargs)
            with exchange:
                response = await send(client, request, *args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise
        _responded(httpx, tee, exchange, response)
        return response

    return wrapper


def _begin(httpx: Any, request: Any) -> Exchange | None:
    try:
        url, stream = request.url, request.stream
        body = b"".join(stream) if type(stream) is httpx.ByteStream else None
        host = url.netloc.decode()
        return begin(Request(request.method, host, url.path, url, request.headers, body))
    except Exception as fault:
        report(httpx.__name__, fault)
        return None


def _responded(httpx: Any, tee: type["_Tee"], exchange: Exchange, response: Any) -> None:
    try:
        if (body := exchange.responded(response.status_code)) is None:
            return
        if response.is_closed:
            body.end(response.content)
        else:
            response.stream = tee(response.stream, body, _decoder(httpx, response))
    except Exception as fault:
        report(httpx.__name__, fault)
        exchange.end(None, None)


def _decoder(httpx: Any, response: Any) -> Any:
    """A second one of the kind that the response has, as a tee sees the compressed bytes."""
    if encoding := response.headers.get("content-encoding"):
        blank = httpx.Response(200, headers={"content-encoding": encoding}, stream=response.stream)
        return blank._get_content_decoder()
    return None


class _Tee:
    """A response's stream, with each chunk also given to `body`."""

    def __init__(self, stream: Any, body: ReplyBody, decoder: Any) -> None:
        self._stream, self._body = stream, body
        self._take = body.add if decoder is None else partial(_decode, decoder, body)
        body.follow(self)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_stream"), name)


def _decode(decoder: Any, body: ReplyBody, chunk: bytes) -> None:
    try:
        decoded = decoder.decode(chunk)
        body.add(decoded if type(decoded) is bytes else b"".join(decoded))
    except Exception as error:  # the program's own decoder is about to raise the same
        reraise_if_from_signal(error)
        body.fail(error)


class _SyncTee(_Tee):
    def __iter__(self) -> Iterator[bytes]:
        take = self._take
        try:
            for chunk in self._stream:
                take(chunk)
                yield chunk
        except BaseException as error:
            self._body.fail(error)
            hide_frame(error)
            raise
        self._body.end()

    def close(self) -> None:
        try:
            self._stream.close()
        finally:
            self._body.close()


class _AsyncTee(_Tee):
    def __aiter__(self) -> AsyncIterator[bytes]:
        return _AsyncChunks(self, aiter(self._stream))

    async def aclose(self) -> None:
        try:
            self._body.close()
        finally:
            await self._stream.aclose()


class _AsyncChunks(AsyncGenerator[bytes, None]):
    """Written out, because an event loop would finalize a real generator, in a race with httpx."""

    def __init__(self, tee: _Tee, chunks: Any) -> None:
        self._tee, self._chunks = tee, chunks

    async def __anext__(self) -> bytes:
        try:
            chunk: bytes = await anext(self._chunks)
        except StopAsyncIteration:
            self._tee._body.end()
            raise
        except BaseException as error:
            self._tee._body.fail(error)
            hide_frame(error)
            raise
        self._tee._take(chunk)
        return chunk

    async def asend(self, value: None) -> bytes:
        return await anext(self)

    async def athrow(self, *error: Any) -> Any:
        return await self._chunks.athrow(*error)

    async def aclose(self) -> None:
        if isinstance(self._chunks, AsyncGenerator):
            await self._chunks.aclose()
