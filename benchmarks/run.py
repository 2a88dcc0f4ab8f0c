"""Time every feature through every interface: `uv run python benchmarks/run.py FOLDER [PART...]`.

FOLDER keeps 2 GB of logs. The parts are the keys of `PARTS`.
"""

import os
import subprocess
import sys
from pathlib import Path

import commands
import explorer
import pytest_session
from shapes import BENCH, available

HERE = Path(__file__).resolve().parent


def harness(script: Path, requirements: Path, *options: str) -> None:
    """Run it with the peers that it measures, which the project does not depend on."""
    if not BENCH.exists():
        print(f"skipped: no harness at {BENCH}")
        return
    python = ["uv", "run", "--quiet", "--with-requirements", str(requirements), "python"]
    subprocess.run([*python, script, *options], check=True)


def tracer(folder: Path) -> None:
    options = ["--tracers", "noop,langsmith,langfuse,openinference,tracetui", "--repeats", "15"]
    for script in (BENCH / "tracer/cost.py", HERE / "tracer.py"):
        harness(script, BENCH / "tracer/requirements.txt", *options)


def mcp(folder: Path) -> None:
    """Not imported: each timed command would inherit the peak memory of its client."""
    subprocess.run([sys.executable, HERE / "mcp_tools.py", folder], check=True)


PARTS = {
    "tracer": tracer,
    "capture": lambda _: harness(BENCH / "capture.py", BENCH.parent / "requirements.txt"),
    "rerun": lambda _: harness(BENCH / "rerun.py", BENCH.parent / "requirements.txt"),
    "commands": lambda folder: commands.main(folder, available()),
    "mcp": mcp,
    "pytest": lambda _: pytest_session.main(),
    "explorer": lambda folder: explorer.main(folder, available()),
}

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # without bytecode, every start is slower
    for part in sys.argv[2:] or PARTS:
        print(f"\n## {part}\n", flush=True)
        PARTS[part](Path(sys.argv[1]))
