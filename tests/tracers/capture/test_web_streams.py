"""A graph that streams from a web handler, whose generator runs in a new context for each item."""

import asyncio

import pytest
from starlette.responses import StreamingResponse
from support.tracing import graph_of, noting, only_run, outline

from tracetui import Tracer, span

graph = graph_of(a=noting("a"), b=noting("b"), c=noting("c"))


def body(path):
    with Tracer(path), span("handler"):
        yield "thinking"
        for update in graph.stream({}):
            yield str(update)


async def async_body(path):
    with Tracer(path), span("handler"):
        yield "thinking"
        async for update in graph.astream({}):
            yield str(update)


async def serve(items, hang_up_after):
    async def send(message):
        sent.append(message)
        if len(sent) > hang_up_after:
            raise OSError("the client has gone")

    sent, scope = [], {"type": "http", "asgi": {"spec_version": "2.4"}}
    await asyncio.create_task(StreamingResponse(items)(scope, None, send))


@pytest.mark.parametrize("make", [body, async_body])
async def test_a_whole_response_is_one_run(path, make):
    await serve(make(path), hang_up_after=100)
    assert outline(only_run(path))[:3] == ["function handler", "  graph LangGraph", "    node a"]


@pytest.mark.parametrize("make", [body, async_body])
async def test_a_run_whose_client_hangs_up_is_cancelled_at_once(path, make):
    items = make(path)  # held, as Starlette's reference cycle would
    with pytest.raises(Exception) as raised:
        await serve(items, hang_up_after=2)
    assert (raised.typename, only_run(path).status) == ("ClientDisconnect", "cancelled")
