"""Small graphs to trace, and ways to look at what was recorded."""

import operator
import subprocess
import sys
import textwrap
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from support.system import INTERRUPTIBLE

from tracetui.spans import load


class State(TypedDict, total=False):
    steps: Annotated[list, operator.add]
    value: Any


def graph_of(*, state=State, options=None, **nodes):
    """A graph that runs the named nodes in order."""
    builder = StateGraph(state).add_sequence(list(nodes.items()))
    return builder.add_edge(START, next(iter(nodes))).compile(**(options or {}))


def noting(name):
    return lambda state: {"steps": [name]}


def only_run(path):
    (run,) = load(path)
    return run


def named(run, name):
    (span,) = [span for span in run.spans if span.name == name]
    return span


def of_kind(run, kind):
    return [span for span in run.spans if span.kind == kind]


def outline(run):
    """The tree, a line for each span, with any status but `ok`."""
    return [
        f"{'  ' * span.depth}{span.kind} {span.name} {span.status}".removesuffix(" ok")
        for span in run.spans
    ]


def python(code, *arguments, **options):
    """Start a program."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **INTERRUPTIBLE,
        **options,
    )
