"""Time every feature through every interface: `uv run python benchmarks/run.py FOLDER [PART...]`.

FOLDER keeps the logs, about 2 GB. The parts are `tracer`, `commands` and `explorer`.
"""

import os
import subprocess
import sys
from pathlib import Path

import commands
import explorer
from shapes import BENCH, available

HERE = Path(__file__).resolve().parent


def tracer(folder: Path) -> None:
    if not BENCH.exists():
        print(f"skipped: no harness at {BENCH}")
        return
    python = [
        "uv",
        "run",
        "--quiet",
        "--with-requirements",
        BENCH / "tracer/requirements.txt",
        "python",
    ]
    options = ["--tracers", "noop,langsmith,langfuse,openinference,tracetui", "--repeats", "15"]
    for script in (BENCH / "tracer/cost.py", HERE / "tracer.py"):
        subprocess.run([*python, script, *options], check=True)


PARTS = {
    "tracer": tracer,
    "commands": lambda folder: commands.main(folder, available()),
    "explorer": lambda folder: explorer.main(folder, available()),
}

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # without bytecode, every start is slower
    for part in sys.argv[2:] or PARTS:
        print(f"\n## {part}\n", flush=True)
        PARTS[part](Path(sys.argv[1]))
