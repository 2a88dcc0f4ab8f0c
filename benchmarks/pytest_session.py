"""What the plugin adds to a session, idle and tracing: python benchmarks/pytest_session.py"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import timed

_EMPTY = "def test_nothing(): pass"
_GRAPHS = """
import pytest
from langgraph.graph import START, MessagesState, StateGraph

builder = StateGraph(MessagesState).add_node("reply", lambda _: {"messages": [("ai", "Hello")]})
graph = builder.add_edge(START, "reply").compile()

@pytest.mark.parametrize("number", range(2000))
def test_reply(number):
    assert graph.invoke({"messages": [("user", str(number))]})["messages"][-1].text == "Hello"
"""
SUITES = {"one empty test": _EMPTY, "2,000 tests that each run a graph": _GRAPHS}


def row(folder: Path, code: str) -> str:
    (suite := folder / "test_suite.py").write_text(code)
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", suite]
    modes = (["-p", "no:tracetui"], [], [f"--tracetui={folder / 'run.jsonl'}"])
    without, *others = (timed([*pytest, *mode]).seconds for mode in modes)
    return " | ".join([f"{without:.2f}", *(f"{each / without:.2f}×" for each in others)])


def main() -> None:
    print("| suite | without the plugin, s | idle | `--tracetui` |")
    print("| --- | ---: | ---: | ---: |")
    for name, code in SUITES.items():
        with TemporaryDirectory() as folder:
            print(f"| {name} | {row(Path(folder), code)} |", flush=True)


if __name__ == "__main__":
    main()
