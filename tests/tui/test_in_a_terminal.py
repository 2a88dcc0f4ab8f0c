"""The installed command, in a real pseudo-terminal."""

import re
import subprocess
import sys

from support.logs import TRACETUI, as_bytes, span, write
from support.terminal import Terminal

AGENT = """
import sys
from typing import TypedDict
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from tracetui.tracers import Tracer

class State(TypedDict):
    city: str

@tool
def forecast(city: str) -> str:
    '''The weather.'''
    raise LookupError(f"no station in {city}")

def ponder(state):
    sys.stdin.readline()
    return {"city": "Atlantis"}

def look_up(state):
    forecast.invoke({"city": state["city"]})

graph = StateGraph(State).add_sequence([ponder, look_up]).add_edge(START, "ponder").compile()
graph.invoke({"city": "Weather?"}, {"callbacks": [Tracer(sys.argv[1])]})
"""


def test_watching_a_graph_hang_and_fail_and_opening_its_log_again(path):
    command = [sys.executable, "-c", AGENT, path]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as agent,
        Terminal("tail", path) as terminal,
    ):
        terminal.wait_for("● ponder", "ponder · node · running")
        agent.stdin.close()
        terminal.wait_for("✗ Weather?", "ponder  wrote city", "✗ LangGraph")
        terminal.send("\rjjj\r")
        terminal.wait_for(
            "forecast · tool · error", "Atlantis", "LookupError", "forecast <string>:14"
        )
        assert terminal.quit() == 0
    with Terminal("tail", path, size=(80, 24)) as terminal:
        terminal.wait_for("Weather?", "✗ LangGraph")
        terminal.send("e")
        terminal.wait_for("forecast · tool · error", "no station in Atlantis")


def test_a_pipe_is_followed_and_the_keyboard_still_works():
    with Terminal("tail", "-", stdin=subprocess.PIPE) as terminal, terminal.process.stdin as pipe:
        terminal.wait_for("through the pipe yet")
        for line in (span("first"), span("second", trace="u", at=5)):
            pipe.write(as_bytes([line]))
            pipe.flush()
            terminal.wait_for(f"{line['name']} · function")
        terminal.send("j")
        terminal.wait_for("first · function")
        assert terminal.quit() == 0


def test_without_colour_glyphs_carry_status_and_selection(path):
    write(path, span("top", error="Boom\x1b]0;owned\x07"))
    with Terminal("replay", path, env={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("▌  ✗ top", "ended", "Boom\\x1b]0;owned")
    codes = {
        code
        for codes in re.findall(rb"\x1b\[([\d;]*)m", terminal.received)
        for code in codes.split(b";")
    }
    assert codes <= {b"0", b"1", b"2", b"3", b"4", b"7", b"39", b"49"}
    assert b"\x1b]0;" not in terminal.received


def test_without_a_terminal_it_says_what_to_use(path):
    done = subprocess.run(
        [TRACETUI, "tail", path],
        input="",
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=30,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "needs a terminal" in done.stderr
