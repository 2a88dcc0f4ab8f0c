"""Time each MCP tool through the official client: python benchmarks/mcp_tools.py FOLDER [SHAPE...]

Each tool gets a new server. Its first call has to index the log, and its second does not.
"""

import asyncio
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from commands import TRACETUI
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from shapes import RARE_WORD, log_of

SHAPES = ("small", "traced_usual", "traced_million", "sdk_calls")
ARGUMENTS = {"search": {"query": RARE_WORD}}
TOOLS = ("runs", "show", "search", "check", "stats", "diff")


async def two_calls(log: Path, tool: str) -> str:
    server = StdioServerParameters(command=TRACETUI, args=["mcp", str(log)])
    seconds = []
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        for _ in range(2):
            began = time.perf_counter()
            result = await session.call_tool(tool, ARGUMENTS.get(tool, {}))
            seconds.append(time.perf_counter() - began)
            assert not result.model_dump(by_alias=True)["isError"], result
    return " / ".join(f"{each:.2f}" for each in seconds)


def main(folder: Path, shapes: Sequence[str] = SHAPES) -> None:
    print(f"| seconds, first / second call | {' | '.join(TOOLS)} |")
    print("| --- " + "| ---: " * len(TOOLS) + "|")
    for shape in shapes:
        log = log_of(shape, folder)
        cells = [asyncio.run(two_calls(log, tool)) for tool in TOOLS]
        print(f"| {shape} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or SHAPES)
