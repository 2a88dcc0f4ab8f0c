"""Time each printing command, and `load`, on each shape of log, beside the peers on the path.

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
    """The best of five runs, or of as many as fit in eight seconds. Output is thrown away."""
    timings: list[Timing] = []
    while len(timings) < 5 and sum(timing.seconds for timing in timings) < 8:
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
        "stats": [TRACETUI, "stats", log, "--no-cost"],
        "diff": [TRACETUI, "diff", log, log],
        "path": [TRACETUI, "path", log],
        "export": [TRACETUI, "export", log],
        "load": [sys.executable, "-c", LOAD, log],
    }


def lnav_seconds(log: Path) -> float:
    """lnav loads the log as JSON, with no screen."""
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"HOME": home, "XDG_CONFIG_HOME": home}
        install = ["lnav", "-i", BENCH / "viewer/lnav.json"]
        subprocess.run(install, env=env, check=True, capture_output=True)
        return timed(["lnav", "-n", "-q", log], env).seconds


def otel_tui(log: Path) -> Timing:
    """Until its name filter finds the last span of the file."""
    from explorer import OTEL_TUI, scratch_copy, terminal
    from make_log import marker_line

    with scratch_copy(log) as copy:
        with copy.open("a") as file:
            file.write(marker_line("zzlast", "otlp"))
        timings = []
        for _ in range(3):
            with terminal(*OTEL_TUI, copy) as term:
                term.wait_for("Traces")
                for key in ("/", "zzl", "enter"):
                    term.send(key)
                timings.append(Timing(term.wait_for("zzlast"), term.memory_mib()))
    return min(timings)


def floor_seconds() -> float:
    from explorer import FLOOR, terminal

    times = []
    for _ in range(5):
        with terminal(*FLOOR) as term:
            times.append(term.wait_for("floor"))
    return min(times)


def comparisons(
    shape: str, log: Path, ours: dict[str, Timing]
) -> Iterator[tuple[str, float, float]]:
    """What is compared, our seconds, and theirs."""
    if shape == "small" and BENCH.exists():
        slowest = max((name for name in ours if name != "load"), key=ours.__getitem__)
        yield (
            f"the slowest command (`{slowest}`); the empty app's start",
            ours[slowest].seconds,
            floor_seconds(),
        )
    if shape == "million" and shutil.which("lnav"):
        yield "`runs`; lnav", ours["runs"].seconds, lnav_seconds(log)
    if shape.endswith("million") and shutil.which("jq"):
        jq = timed(["jq", "-c", 'select(.status=="error")', log]).seconds
        yield "`search`, a word in 1 span of 300; jq", ours["search"].seconds, jq
        yield (
            "`search`, a word in no span; jq",
            timed([TRACETUI, "search", "zebra", log]).seconds,
            jq,
        )
        copying = timed(["jq", "-c", ".", log]).seconds
        yield "`export`; `jq -c .`", ours["export"].seconds, copying
        for form in ("otlp", "chrome"):
            seconds = timed([TRACETUI, "export", log, "--format", form]).seconds
            yield f"`export --format {form}`; `jq -c .`", seconds, copying
    if shape == "otlp" and shutil.which("otel-tui"):
        theirs = otel_tui(log)
        yield (
            f"`runs`; otel-tui, in {theirs.peak_mib:.0f} MiB",
            ours["runs"].seconds,
            theirs.seconds,
        )


def main(folder: Path, shapes: Sequence[str]) -> None:
    names = list(commands(Path(), ""))
    print(f"| seconds | MB | lines | {' | '.join(names)} | `runs` MiB |")
    print("| --- " + "| ---: " * (len(names) + 3) + "|")
    compared = []
    for shape in shapes:
        log = log_of(shape, folder)
        with log.open("rb") as file:
            lines = sum(1 for _ in file)
        row = {name: timed(line) for name, line in commands(log, shape).items()}
        compared += [(shape, *each) for each in comparisons(shape, log, row)]
        cells = " | ".join(f"{row[name].seconds:.2f}" for name in names)
        size, peak = log.stat().st_size / 1e6, row["runs"].peak_mib
        print(f"| {shape} | {size:,.1f} | {lines:,} | {cells} | {peak:.0f} |", flush=True)
    print("\n| log | ours; theirs | ours, s | theirs, s | as fast |")
    print("| --- | --- | ---: | ---: | ---: |")
    for shape, what, ours, theirs in compared:
        print(f"| {shape} | {what} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}× |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or available())
