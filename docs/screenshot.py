"""Make the README's screenshot from the demo's runs: `uv run python docs/screenshot.py`."""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from tracetui.fixtures.demo import trace_demo
from tracetui.spans.log import Log
from tracetui.tui.app import Explorer


async def screenshot(log: Log) -> str:
    app = Explorer(log)
    async with app.run_test(size=(150, 26)) as pilot:
        await pilot.press("e")
        while app.session.waiting or app.explorer.outdated:
            await pilot.pause(0.1)
        await pilot.pause(0.2)
        return app.export_screenshot(title="tracetui tail run.jsonl")


def main() -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "run.jsonl")
        trace_demo(path)
        with Log([path], follow=True) as log:
            svg = asyncio.run(screenshot(log))
    # An image may not load web fonts, so name ones that readers have.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code,", "'DejaVu Sans Mono', Menlo, Consolas,")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    Path(__file__).with_suffix(".svg").write_text(svg)


if __name__ == "__main__":
    main()
