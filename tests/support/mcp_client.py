"""`tracetui mcp`, as a coding agent reaches it: by the official client."""

import contextlib
import re

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from support.logs import TRACETUI

_DATA = re.compile(r"<(traced-\w+)>\n(.*)\n</\1>(.*)", re.DOTALL)


class Agent:
    def __init__(self, session, instructions):
        self.session, self.instructions = session, instructions

    async def call(self, tool, *, fails=False, **arguments):
        """The answer, as it came."""
        result = (await self.session.call_tool(tool, arguments)).model_dump(by_alias=True)
        [content] = result["content"]
        assert result["isError"] == fails, content["text"]
        return content["text"]

    async def read(self, tool, **arguments):
        """What the answer marks as data."""
        return _DATA.search(await self.call(tool, **arguments))[2]

    async def read_all(self, tool, *, page=1, **arguments):
        """The data of every page, by following what each says, and the size of the largest."""
        text, largest = "", 0
        while page:
            answer = await self.call(tool, page=page, **arguments)
            _, data, footer = _DATA.search(answer).groups()
            text += data + "\n" * ("cut within a line" not in footer)
            largest = max(largest, len(answer))
            page = (more := re.search(r"page=(\d+)", footer)) and int(more[1])
        return text, largest


@contextlib.asynccontextmanager
async def serving(*arguments, **options):
    """Fails if the server prints anything but the protocol."""
    garbage = []

    async def note(message):
        if isinstance(message, Exception):
            garbage.append(message)

    server = StdioServerParameters(command=TRACETUI, args=["mcp", *map(str, arguments)], **options)
    async with (
        stdio_client(server) as streams,
        ClientSession(*streams, message_handler=note) as session,
    ):
        yield Agent(session, (await session.initialize()).instructions)
    assert not garbage
