"""The logs that the benchmarks read: `python benchmarks/shapes.py FOLDER [SHAPE...]`.

Each is made once and then kept in FOLDER. Those from `../shared/bench` need that folder.
"""

import base64
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[1]
BENCH = PROJECT.parent / "shared" / "bench"
EPOCH = 1_767_225_600_000_000
RARE_WORD = "RateLimitError"
"""In about one span of 300, in every shape that has errors."""


def _make_log(path: Path, *, runs: int, spans: int, form: str = "plain") -> None:
    sizes = ["--runs", str(runs), "--spans-per-run", str(spans), "--format", form]
    subprocess.run([sys.executable, BENCH / "viewer/make_log.py", path, *sizes], check=True)


def _demo(path: Path) -> None:
    from tracetui.fixtures.demo import trace_demo

    trace_demo(path, pace=0)


def _agent(
    path: Path, *, turns: int, result: Callable[[str], str] = lambda page: page * 40
) -> None:
    """A real tool-calling agent under our tracer: five spans a turn."""
    from langchain_core.tools import tool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    from tracetui.fixtures.scripted import ScriptedModel, tool_call
    from tracetui.tracers import Tracer

    @tool
    def read(page: str) -> str:
        """Read a page of the manual."""
        return result(f"This is the text of {page}. ")

    calls = [tool_call(f"c{turn}", "read", page=f"page {turn}") for turn in range(1, turns)]
    model = ScriptedModel(replies=[*calls, "That is all of it."]).bind_tools([read])
    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([read]))
    graph.add_edge(START, "agent").add_edge("tools", "agent")
    graph.add_conditional_edges("agent", tools_condition)
    config: Any = {"callbacks": [Tracer(path)], "recursion_limit": 2 * turns}
    graph.compile().invoke({"messages": [("user", "Read the manual.")]}, config)


def _sdk_call(path: Path) -> None:
    """A call by OpenAI's own client, outside any graph: a run of one span."""
    import httpx
    import openai

    from tracetui.tracers import Tracer

    message = {"role": "assistant", "content": "It is a complaint about a late delivery."}
    reply = {
        "id": "chatcmpl-1",
        "model": "gpt-4o-mini-2024-07-18",
        "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
        "usage": {"prompt_tokens": 312, "completion_tokens": 17, "total_tokens": 329},
    }
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=reply))
    client = openai.OpenAI(api_key="none", http_client=httpx.Client(transport=transport))
    ticket = "Classify the ticket on page 7. " + "My parcel was due on Monday. " * 9
    with Tracer(path):
        client.chat.completions.create(
            model="gpt-4o-mini", messages=[{"role": "user", "content": ticket}]
        )


def _traced(path: Path, *, runs: int, run: Callable[[Path], None]) -> None:
    """One traced run, repeated under other ids and a second apart."""
    run(path)
    text = path.read_text()
    trace = json.loads(text.partition("\n")[0])["trace"]
    pieces = re.split(r'(?:(?<="start":)|(?<="end":))(\d{10})', text)
    with path.open("w") as out:
        for number in range(runs):
            copy = pieces.copy()
            copy[1::2] = [str(int(second) - runs + number) for second in pieces[1::2]]
            lines = "".join(copy).replace(trace, f"{number:016x}")
            out.write(lines if number % 3 else lines.replace("page 7. ", f"{RARE_WORD}. ", 1))


def _mlflow(path: Path, *, copies: int) -> None:
    """The traces that MLflow recorded for the tests, repeated under other ids."""
    lines = (PROJECT / "fixtures/foreign/mlflow.jsonl").read_text().splitlines(keepends=True)
    traces = [json.loads(line)["info"]["trace_id"].removeprefix("tr-") for line in lines]
    with path.open("w") as out:
        for number, (line, old) in enumerate(list(zip(lines, traces, strict=True)) * copies, 1):
            new = f"{number:032x}"
            encoded = [base64.b64encode(bytes.fromhex(each)).decode() for each in (old, new)]
            out.write(line.replace(old, new).replace(*encoded))


def _write(path: Path, spans: Iterable[dict[str, Any]]) -> None:
    with path.open("w") as out:
        out.writelines(json.dumps(span) + "\n" for span in spans)


def _deep(depth: int) -> Iterator[dict[str, Any]]:
    for level in range(depth):
        ids = {"trace": "deep", "id": str(level), "parent": str(level - 1) if level else None}
        times = {"start": EPOCH + level, "end": EPOCH + 2 * depth - level}
        yield ids | times | {"name": "descend", "input": {"level": level}, "output": level}


def _non_latin(runs: int) -> Iterator[dict[str, Any]]:
    """As Python's `json` writes it, in escapes."""
    texts = ["Где мой заказ номер {}? ", "注文{}の配送状況を教えてください。", "أين طلبي رقم {}؟ "]
    for number in range(runs * 100):
        run, step = divmod(number, 100)
        ids = {"trace": f"run{run}", "id": str(step), "parent": "0" if step else None}
        times = {
            "start": EPOCH + 1000 * number,
            "end": EPOCH + 1000 * (number + (1 if step else 100)),
        }
        text = texts[number % 3].format(number) * 3 + ("" if number % 300 else "Возврат")
        yield ids | times | {"name": "ответ", "kind": "tool", "input": text, "output": text[::-1]}


_99_spans = partial(_agent, turns=20)
SHARED_SHAPES: dict[str, Callable[[Path], None]] = {
    "usual": partial(_make_log, runs=1_000, spans=100),
    "million": partial(_make_log, runs=10_000, spans=100),
    "tiny_runs": partial(_make_log, runs=200_000, spans=1),
    "run_10k": partial(_make_log, runs=1, spans=10_000),
    "run_100k": partial(_make_log, runs=1, spans=100_000),
    "otlp": partial(_make_log, runs=1_000, spans=100, form="otlp"),
}
SHAPES: dict[str, Callable[[Path], None]] = {
    "small": _demo,
    **SHARED_SHAPES,
    "traced_usual": partial(_traced, runs=1_000, run=_99_spans),
    "traced_million": partial(_traced, runs=10_100, run=_99_spans),
    "sdk_calls": partial(_traced, runs=200_000, run=_sdk_call),
    "mlflow": partial(_mlflow, copies=1_000),
    "deep": lambda path: _write(path, _deep(2_000)),
    "turns_1000": partial(_agent, turns=1_000),
    "values_20mb": partial(_agent, turns=3, result=lambda page: page * (20_000_000 // len(page))),
    "non_latin": lambda path: _write(path, _non_latin(1_000)),
}


def _make(shape: str, path: Path) -> None:
    SHAPES[shape](path)


def log_of(shape: str, folder: Path) -> Path:
    path = folder / f"{shape}.jsonl"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        unfinished.unlink(missing_ok=True)
        with ProcessPoolExecutor(1) as pool:  # or each timed command would inherit our peak memory
            pool.submit(_make, shape, unfinished).result()
        unfinished.rename(path)
    return path


def available() -> list[str]:
    return [shape for shape in SHAPES if BENCH.exists() or shape not in SHARED_SHAPES]


if __name__ == "__main__":
    for name in sys.argv[2:] or available():
        print(log_of(name, Path(sys.argv[1])))
