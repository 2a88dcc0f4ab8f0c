"""The headless parts of the tree and the waterfall."""

from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import FakeListChatModel
from langgraph.graph import MessagesState
from support.agents import chain, model, trace
from support.logs import span, write

from tracetui.spans import load
from tracetui.spans.display.tree_rows import outline
from tracetui.spans.display.waterfall import Window, axis, bar
from tracetui.tui.state.folds import Folded

times = st.integers(0, 10**13)


@given(edges=st.lists(times, min_size=4, max_size=4), width=st.integers(1, 200))
def test_a_bar_never_vanishes_or_leaves_its_pane(edges, width):
    window = Window(*sorted(edges[:2]))
    cell, glyphs = bar(*sorted(edges[2:]), window, width)
    assert glyphs.strip() == glyphs != ""
    assert 0 <= cell <= width - len(glyphs)
    assert len(axis(window, 0, width)) == width


def test_bars_and_ticks_stand_where_their_times_are():
    window = Window(0, 4_000_000)
    assert axis(window, 0, 40) == "▏0        ▏1s       ▏2s       ▏3s       "
    assert bar(1_000_000, 1_225_000, window, 40) == (10, "██▎")


def test_helpers_show_only_where_they_matter(path):
    def helper(name, parent="node", **fields):
        return span(name, parent, kind="chain", **fields)

    write(
        path,
        span("graph", kind="graph"),
        helper("own step", "graph"),
        span("node", "graph", kind="node", at=1),
        helper("wrapper"),
        span("chat", "wrapper", kind="model"),
        helper("quick", at=1),
        helper("slow", at=2, took=900),
        helper("relay", at=3, error="Boom"),
        helper("failing", "relay", error="Boom"),
    )
    rows = outline(load(path)[0])
    assert [
        " " * depth + span.name for span, depth in zip(rows.spans, rows.depths, strict=True)
    ] == [*("graph", " own step", " node", "  chat", "  slow", "  failing")]


def test_neither_a_retry_nor_a_router_is_a_visit(path):
    def node(name, at, **fields):
        return span(name, "graph", kind="node", at=at, **fields) | {"name": "agent"}

    router = span("route", "graph", kind="router", at=3) | {"name": "agent"}
    write(
        path,
        span("graph"),
        node("a", 1),
        node("b", 2, attempt=2),
        router,
        node("c", 4, next=["__end__"]),
    )
    rows = outline(load(path)[0], helpers=True)
    labels = ["".join(text for text, _ in rows.label(span)) for span in rows.spans[1:]]
    assert labels == ["agent", "agent attempt 2", "agent", "agent ×2 → END"]


@given(
    parents=st.lists(st.integers(0, 30), max_size=20),
    keys=st.lists(st.sampled_from("[]") | st.integers(0, 20), max_size=12),
)
def test_the_lines_are_the_rows_that_no_fold_hides(tmp_path_factory, parents, keys):
    spans = [span(f"s{n}", f"s{above % n}") for n, above in enumerate(parents, 1)]
    (run,) = load(write(tmp_path_factory.mktemp("folds") / "run.jsonl", span("s0"), *spans))
    rows = outline(run)
    lines = Folded(rows)
    for key in keys:
        before = len(lines)
        if key == "[":
            lines = lines.level_folded()
            assert len(lines) < before or before == 1
        elif key == "]":
            lines = lines.level_unfolded()
            assert len(lines) >= before
        else:
            row = lines.row(key % before)
            lines = lines.with_spans([rows.spans[row].id], folded=not lines.is_folded(row))
        assert [rows.spans[lines.row(line)] for line in range(len(lines))] == [
            each
            for each in rows.spans
            if not any(lines.is_folded(rows.rows[above.id]) for above in run.ancestors(each))
        ]
    for _ in rows.spans:
        lines = lines.level_unfolded()
    assert len(lines) == len(rows)


def test_a_fallback_comes_after_the_model_that_failed(path):
    """A bound model becomes a child of `with_fallbacks`, and a plain one its sibling."""
    chat = FakeListChatModel(responses=[]).with_fallbacks([model("Plan B").bind(stop=["."])])
    run = trace(path, chain(MessagesState, ("ask", lambda _: {"messages": chat.invoke("Hi")})))
    assert [row.status for row in outline(run).spans if row.kind == "model"] == ["error", "ok"]
