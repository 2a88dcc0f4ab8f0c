"""Time the explorer in a real pseudo-terminal, beside the empty Textual app and its peers.

python benchmarks/explorer.py FOLDER [SHAPE...]

It needs Linux and `../shared/bench`. toolong (`tl`) and otel-tui are timed if on the path.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from shapes import BENCH, RARE_WORD, available, log_of

sys.path.insert(0, str(BENCH / "viewer"))
TRACETUI = str(Path(sys.executable).with_name("tracetui"))
FLOOR = (sys.executable, BENCH / "viewer/floor.py")
OTEL_TUI = (
    *("otel-tui", "--host", "127.0.0.1", "--http", "0", "--grpc", "0"),
    *("--disable-internal-metrics", "--from-json-file"),
)
PRESSES = 30
RUN_IS_SHOWN = "Waterfall"  # the title comes with the first rows

# A writer that adds 5,000 spans a second, to one run that never ends or to runs of 100.
WRITER = """
import itertools, json, sys, time
out, size, began = open(sys.argv[1], "a", buffering=1), int(sys.argv[2]), time.monotonic()
for n in itertools.count():
    first, now = n - n % size, time.time_ns() // 1000
    ids = {"trace": f"w{first}", "id": f"s{n}", "parent": f"s{first}" if n > first else None}
    said = {"name": f"step{n % 7}", "kind": "tool", "input": {"n": n}, "output": "done " * 40}
    out.write(json.dumps(ids | said | {"start": now, "end": now + 150}) + "\\n")
    if n % 50 == 0:
        time.sleep(max(0, began + n / 5000 - time.monotonic()))
"""


def terminal(*command):
    from screen import Terminal

    return Terminal([str(word) for word in command], timeout=180)


def cpu_seconds(term) -> float:
    """Finer than the harness's own count, which is in hundredths."""
    tasks = Path(f"/proc/{term.process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def wait_until_idle(term) -> float:
    """Returns the share of a core that it then takes."""
    while True:
        before, began = term.cpu_seconds(), time.monotonic()
        term.pause(1)
        if term.cpu_seconds() - before < 0.05 * (time.monotonic() - began):
            before, began = cpu_seconds(term), time.monotonic()
            term.pause(2)
            return (cpu_seconds(term) - before) / (time.monotonic() - began)


def first_screen(*command) -> tuple[float, float]:
    """The best of five starts, and that of the empty app, in turns so that noise hits both."""
    ours, floor = [], []
    for _ in range(5):
        with terminal(*command) as term:
            ours.append(term.wait_for(RUN_IS_SHOWN))
        with terminal(*FLOOR) as term:
            floor.append(term.wait_for("floor"))
    return min(ours), min(floor)


def search_seconds(term, word: str) -> float:
    """From enter until the footer has the final count, in a search of the whole log."""
    term.send(f"/{word}")
    term.wait_for(word)
    began = time.monotonic()
    term.send("\r")
    while not re.search(r"hit 1 of [\d,]+\+? (?!·)|no match", footer := term.text()[-160:]) or (
        "+" in footer and time.monotonic() < began + 0.3
    ):
        term.pause(0.01)
    return term.painted - began


def latency(term, *keys: str, presses: int = PRESSES) -> list[float]:
    """The keys in turn, so that a short list never runs out."""
    return sorted(term.key_latency(keys[n % len(keys)], 1, 0.06)[0] for n in range(presses))


def in_floors(samples: list[float], floor: float) -> str:
    p50, p95 = median(samples), samples[len(samples) * 95 // 100]
    return f"{p50 * 1e3:.1f}/{p95 * 1e3:.1f} ({p50 / floor:.1f}×/{p95 / floor:.1f}×)"


def span_keys(term, floor: float, presses: int = PRESSES) -> str:
    term.send("\r")
    term.pause(0.1)
    tall = "▐\n" in term.text()
    return in_floors(
        latency(term, *(["down"] * 12 + ["up"] if tall else ["down", "up"]), presses=presses), floor
    )


def shape_row(log: Path, word: str, key_floor: float) -> list[str]:
    start, start_floor = first_screen(TRACETUI, "tail", log)
    with terminal(TRACETUI, "tail", log) as term:
        term.wait_for(RUN_IS_SHOWN)
        indexed = term.wait_for("q quit", without="indexing")
        idle = wait_until_idle(term)
        memory = term.memory_mib()
        runs = (
            "-"
            if " 1 run " in term.text()
            else in_floors(latency(term, "down", "down", "up", presses=18), key_floor)
        )
        spans = "-" if " 1 span " in term.text() else span_keys(term, key_floor)
        term.send("\x1b")
        term.pause(0.3)
        searched = search_seconds(term, word)
    return [
        f"{start:.2f} ({start / start_floor:.1f}×)",
        f"{indexed:.2f}",
        runs,
        spans,
        f"{searched:.2f}",
        f"{memory:.0f}",
        f"{idle:.1%}",
    ]


@contextmanager
def scratch_copy(log: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=log.parent) as folder:
        yield Path(shutil.copy(log, folder))


def busy_keys(folder: Path, floor: float) -> Iterator[tuple[str, str]]:
    with terminal(TRACETUI, "tail", log_of("million", folder)) as term:
        term.wait_for(RUN_IS_SHOWN)
        yield "key while indexing a million spans", span_keys(term, floor, presses=12)
        wait_until_idle(term)
        term.send("/\tcustomer -refund kind:tool duration>900ms\r")
        term.wait_for("searching")
        yield "key while searching them", in_floors(latency(term, "z"), floor)
    for what, size in (("runs of 100", 100), ("one run", 10**9)):
        with scratch_copy(log_of("small", folder)) as log, terminal(TRACETUI, "tail", log) as term:
            term.wait_for(RUN_IS_SHOWN)
            with subprocess.Popen([sys.executable, "-c", WRITER, log, str(size)]) as writer:
                try:
                    term.pause(5)
                    yield f"key while 5,000 spans a second join {what}", span_keys(term, floor)
                finally:
                    writer.kill()


def appending(folder: Path) -> Iterator[tuple[str, str]]:
    from make_log import marker_line

    viewers = {"tracetui": (RUN_IS_SHOWN, TRACETUI, "tail"), "toolong": ('"trace"', "tl")}
    for name, (ready, *command) in viewers.items():
        if shutil.which(command[0]):
            with scratch_copy(log_of("usual", folder)) as log, terminal(*command, log) as term:
                term.wait_for(ready)
                wait_until_idle(term) if name == "tracetui" else term.pause(3)
                times = sorted(
                    term.append_latency(log, lambda mark: marker_line(mark, "plain"), 20)
                )
                yield (
                    f"append to screen, {name}",
                    f"{median(times) * 1e3:.0f}/{times[-2] * 1e3:.0f}",
                )


def opening(folder: Path) -> Iterator[tuple[str, str]]:
    """From the key that selects a run of 10,000 spans until its tree is on screen."""
    with scratch_copy(log_of("run_10k", folder)) as log:
        with log.open("a") as file:
            file.write(json.dumps({"name": "newer", "start": time.time()}) + "\n")
        times = []
        for _ in range(3):
            with terminal(TRACETUI, "tail", log) as term:
                term.wait_for("newer")
                wait_until_idle(term)
                began = time.monotonic()
                term.send("down")
                times.append(term.started + term.wait_for("10,000 spans") - began)
    yield "opening a run of 10,000 spans, tracetui", f"{min(times) * 1e3:.0f}"
    if shutil.which("otel-tui"):
        otlp = folder / "run_10k.otlp"
        sizes = ["--runs", "1", "--spans-per-run", "10000", "--format", "otlp"]
        subprocess.run([sys.executable, BENCH / "viewer/make_log.py", otlp, *sizes], check=True)
        with terminal(*OTEL_TUI, otlp) as term:
            term.wait_for(" agent")
            wait_until_idle(term)
            began = time.monotonic()
            term.send("enter")
            took = term.started + term.wait_for("Trace Timeline") - began
            yield "opening a run of 10,000 spans, otel-tui", f"{took * 1e3:.0f}"
            term.pause(2)
            yield (
                "key in that run, otel-tui",
                f"{median(latency(term, 'down', presses=5)) * 1e3:.0f}",
            )


def main(folder: Path, shapes: Sequence[str]) -> None:
    if not BENCH.exists():
        print(f"skipped: no harness at {BENCH}")
        return
    with terminal(*FLOOR) as term:
        term.wait_for("floor")
        key_floor = median(latency(term, "x"))
    print(f"The empty app answers a key in {key_floor * 1e3:.1f} ms.")
    print("Keys and appends are p50/p95 in ms; × is against the empty app.\n")
    print("| | newest run shown, s | indexed, s | next run | next span | search, s | MiB | idle |")
    print("| --- " + "| ---: " * 7 + "|")
    for shape in shapes:
        word = "возврат" if shape == "non_latin" else RARE_WORD
        row = shape_row(log_of(shape, folder), word, key_floor)
        print(f"| {shape} | {' | '.join(row)} |", flush=True)
    if "million" in shapes:
        print("\n| | ms |\n| --- | ---: |")
        for figures in (busy_keys(folder, key_floor), opening(folder), appending(folder)):
            for what, figure in figures:
                print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or available())
