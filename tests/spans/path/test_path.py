"""The path taken, as data, as a diagram and as Mermaid."""

from typing import TypedDict

from langgraph.graph import END, START, StateGraph
from support.agents import trace
from support.logs import rows, span, tracetui, write

from tracetui.fixtures.demo import trace_demo
from tracetui.spans import load
from tracetui.spans.path import path_taken
from tracetui.spans.path.diagram import diagram_lines
from tracetui.spans.path.mermaid import mermaid


class Nothing(TypedDict, total=False):
    unused: str


def edges(graph):
    return {f"{e.source}>{e.target}{'' if e.sure else '?'}": e.count for e in graph.edges.values()}


def wired(path, *pairs):
    builder = StateGraph(Nothing)
    for name in dict.fromkeys(name for pair in pairs for name in pair if name not in (START, END)):
        builder.add_node(name, lambda state: None)
    for pair in pairs:
        builder.add_edge(*pair)
    return path_taken(trace(path, builder.compile(), {}))[0]


def test_the_diagram_of_a_loop(path):
    names = ["agent", "docs", "agent", "web", "agent", "write"]
    nodes = [
        span(str(n), "run", name=x, kind="node", at=10 * n, took=10) for n, x in enumerate(names)
    ]
    lines = diagram_lines(path_taken(load(write(path, span("run", took=60), *nodes))[0]))
    assert [line.text for line in lines] == [
        "run",
        "      START               → agent",
        "      ▼",
        "  ╭── agent ◀─╮  ×3 30ms  → docs, web, write",
        "  │   ▼       │",
        "  │   docs ───┤     10ms  → agent",
        "  │           │",
        "  ├─▶ web ────╯     10ms  → agent",
        "  │",
        "  ╰─▶ write         10ms  → END",
        "      ▼",
        "      END",
    ]
    assert [line.span for line in lines if line.span] == ["0", "1", "3", "5"]


def test_a_fan_out_with_a_subgraph_and_a_retry(path):
    trace_demo(path, "fan_out", pace=0)
    trip, city = path_taken(load(path)[0])
    assert edges(trip)["plan>research_city"] == edges(trip)["research_city>recommend"] == 3
    assert city.within == "research_city"
    assert (city.nodes["fetch_guide"].visits, city.nodes["fetch_guide"].errors) == (3, 1)
    assert "fetch_guide>fetch_guide" not in edges(city)


def test_a_diamond_is_sure_and_two_chains_side_by_side_are_not(path):
    diamond = wired(path, (START, "a"), (START, "b"), ("a", "c"), ("b", "c"))
    assert set(edges(diamond)) == {"__start__>a", "__start__>b", "a>c", "b>c", "c>__end__"}
    chains = wired(path, (START, "a"), (START, "b"), ("a", "c"), ("b", "d"))
    assert {"a>c?", "a>d?"} <= set(edges(chains))


def test_a_failed_run_does_not_reach_the_end(path):
    trace_demo(path, "failing_tool", pace=0)
    assert list(edges(path_taken(load(path)[0])[0])) == ["__start__>agent", "agent>tools"]


def test_runs_add_up(path):
    trace_demo(path, "research", pace=0)
    trace_demo(path, "research", pace=0)
    (graph,) = rows("path", path, "--run", "all")
    assert {node["name"]: node["visits"] for node in graph["nodes"]}["agent"] == 6
    assert "-->|×2|" in tracetui("path", path, "--run", "all", "--mermaid").stdout


def test_without_nodes_the_path_goes_through_the_calls(path):
    calls = [span("chat", "run", kind="model"), span("search", "run", kind="tool", at=2)]
    (graph,) = path_taken(load(write(path, span("run", took=5), *calls))[0])
    assert list(edges(graph)) == ["__start__>chat", "chat>search", "search>__end__"]


def test_a_name_stays_text_in_mermaid(path):
    node = span("n", "run", name='a"] --> <b>\nend', kind="node")
    text = mermaid(path_taken(load(write(path, span("run"), node))[0]))
    assert '["a#34;#93; --#62; #60;b#62;#92;nend<br>1.0ms"]' in text
