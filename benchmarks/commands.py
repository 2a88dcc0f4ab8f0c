"""Time each printing command, and `load`, on each shape of log, beside lnav and jq.

python benchmarks/commands.py FOLDER [SHAPE...]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shapes import BENCH, RARE_WORD, available, log_of

TRACETUI = str(Path(sys.executable).with_name("tracetui"))
LOAD = "import sys; from tracetui.spans import load; load(sys.argv[1])[-1].findings"

Command = Sequence[str | Path]


class Timing(NamedTuple):
    seconds: float
    peak_mib: float


def timed(command: Command, env: dict[str, str] | None = None) -> Timing:
    """The best of five runs, or of as many as fit in ten seconds. Output is thrown away."""
    timings: list[Timing] = []
    while len(timings) < 5 and sum(timing.seconds for timing in timings) < 10:
        with tempfile.TemporaryFile() as errors:
            began = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=env)
            _, status, usage = os.wait4(process.pid, 0)
            timings.append(Timing(time.perf_counter() - began, usage.ru_maxrss / 1024))
            process.returncode = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            said = errors.read().decode()
            if process.returncode not in (0, 1) or "Traceback" in said:
                sys.exit(f"{command} failed: {said}")
    return min(timings)


def commands(log: Path, shape: str) -> dict[str, Command]:
    word = "возврат" if shape == "non_latin" else RARE_WORD
    return {
        "runs": [TRACETUI, "runs", log],
        "show": [TRACETUI, "show", log],
        "search": [TRACETUI, "search", word, log],
        "check": [TRACETUI, "check", log],
        "stats": [TRACETUI, "stats", log, "--json"],
        "diff": [TRACETUI, "diff", log, log],
        "path": [TRACETUI, "path", log],
        "export": [TRACETUI, "export", log],
        "load": [sys.executable, "-c", LOAD, log],
    }


def peers(log: Path) -> Iterator[tuple[str, Timing]]:
    """lnav loads the log as JSON, with no screen; jq picks out the failed spans."""
    if shutil.which("lnav") and BENCH.exists():
        with tempfile.TemporaryDirectory() as home:
            env = os.environ | {"HOME": home, "XDG_CONFIG_HOME": home}
            install = ["lnav", "-i", BENCH / "viewer/lnav.json"]
            subprocess.run(install, env=env, check=True, capture_output=True)
            yield "lnav", timed(["lnav", "-n", "-q", log], env)
    if shutil.which("jq"):
        yield "jq", timed(["jq", "-c", 'select(.status=="error")', log])


def main(folder: Path, shapes: Sequence[str]) -> None:
    names = list(commands(Path(), ""))
    print(f"| seconds | MB | lines | {' | '.join(names)} | `runs` MiB |")
    print("| --- " + "| ---: " * (len(names) + 3) + "|")
    ours = {}
    for shape in shapes:
        log = log_of(shape, folder)
        with log.open("rb") as file:
            lines = sum(1 for _ in file)
        ours[shape] = row = {name: timed(line) for name, line in commands(log, shape).items()}
        cells = " | ".join(f"{timing.seconds:.2f}" for timing in row.values())
        size, peak = log.stat().st_size / 1e6, row["runs"].peak_mib
        print(f"| {shape} | {size:,.1f} | {lines:,} | {cells} | {peak:.0f} |", flush=True)
    if "million" in ours:
        for peer, timing in peers(log_of("million", folder)):
            name = {"lnav": "runs", "jq": "search"}[peer]
            ratio = timing.seconds / ours["million"][name].seconds
            print(f"\n{peer} on million: {timing.seconds:.2f} s; `{name}` is {ratio:.1f}× as fast.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or available())
