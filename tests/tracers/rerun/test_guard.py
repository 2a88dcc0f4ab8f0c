"""An event loop runs in a rerun, and is kept off the network like other code."""

import asyncio

import pytest

from tracetui import Diverged, Rerun, traced


@traced(kind="tool")
async def stock():
    return 4


def test_a_new_event_loop_is_no_use_of_the_network(path, record):
    record(lambda: asyncio.run(stock()))
    with Rerun(path):
        assert asyncio.run(stock()) == 4


def test_a_loops_connection_stops_the_rerun(path, record, server):
    async def main():
        await stock()
        _, writer = await asyncio.open_connection("127.0.0.1", server.server_port)
        writer.close()

    record(lambda: asyncio.run(main()))
    with pytest.raises(Diverged, match="connects to 127"), Rerun(path):
        asyncio.run(main())
