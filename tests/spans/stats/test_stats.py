"""Where the time went, and whether two sets of runs differ."""

import random
from collections import Counter

import pytest
from support.logs import rows, span, tracetui, write

from tracetui.spans import load
from tracetui.spans.analysis.critical_path import critical_path
from tracetui.spans.stats import Stats, measure
from tracetui.spans.stats.compare import chance, compare
from tracetui.spans.stats.report import stats_lines

USAGE = {"input": 100, "output": 10}

# Two branches side by side, a pause, and then three short visits that outweigh any one span.
BRANCHES = [
    span("graph", kind="graph", took=2000),
    span("left", "graph", kind="node", took=500),
    span("chat", "left", kind="model", took=400, usage=USAGE, model="gpt-4o"),
    span("right", "graph", kind="node", took=800),
    span("search", "right", kind="tool", at=100, took=500),
    span("fetch", "search", at=100, took=50, error="E: refused"),
    *[
        span(f"tidy{n}", "graph", name="tidy", kind="node", at=at, took=took)
        for n, (at, took) in enumerate([(1100, 200), (1300, 300), (1600, 400)])
    ],
]


def stats_of(path, *lines):
    stats = Stats()
    for run in load(write(path, *lines)):
        stats.add(measure(run, cost=False))
    return stats


def test_the_wall_clock_counts_overlapping_spans_once(path):
    clock = stats_of(path, *BRANCHES).clock
    assert (clock.model, clock.tool, clock.code, clock.gaps) == (400e3, 200e3, 1100e3, 300e3)
    assert clock.most_at_once == 2
    assert clock.parallelism == pytest.approx(2200 / 1700)


def test_the_critical_path_leaves_out_the_quicker_branch(path):
    stats = stats_of(path, *BRANCHES)
    names = [each.name for each in critical_path(load(path)[0])]
    assert names == ["graph", "right", "search", "fetch", "tidy", "tidy", "tidy"]
    critical = {step.name: step.critical for step in stats.steps()}
    assert critical["chat"] == 0 and sum(critical.values()) == 2_000_000


def test_the_slowest_span_and_the_busiest_step_differ(path):
    text = tracetui("stats", write(path, *BRANCHES)).stdout
    assert "Slowest span  tool search, 450ms of its own" in text
    assert "Most time     node tidy, 900ms of its own in 3 spans" in text


def test_steps_as_json(path):
    steps = {row["name"]: row for row in rows("stats", write(path, *BRANCHES))}
    figures = ("kind", "count", "errors", "total", "self", "p50", "p95", "max", "usage")
    assert [steps["tidy"][key] for key in figures] == [
        *("node", 3, 0, 900_000, 900_000, 300_000, 400_000, 400_000, None)
    ]
    assert steps["fetch"]["errors"] == 1
    assert steps["chat"]["usage"] == steps["left"]["usage"] == USAGE
    assert steps["left"]["cost"]["dollars"] > 0
    (overall,) = rows("stats", path, "--overall", "--no-cost")
    assert (overall["runs"], overall["clock"]["gaps"]) == (1, 300_000)


def test_tokens_count_once_under_wrappers_and_recursion(path):
    stats = stats_of(
        path,
        span("a", name="solve", took=9),
        span("b", "a", name="solve", took=8),
        span("c", "b", name="chat", kind="model", took=7, usage=USAGE),
        span("d", "c", name="chat", kind="model", took=6, usage=USAGE),
    )
    assert [step.usage.total for step in stats.steps()] == [110, 110]


def test_the_plot_holds_every_run_and_fits_the_width(path):
    runs = [span("run", trace=str(n), took=10 + n * n) for n in range(100)]
    lines = stats_lines(stats_of(path, *runs, *BRANCHES), 80)
    bins = [line for line in lines if " – " in line.text]
    assert len(bins) == 10 and sum(int(line.text.split()[-1]) for line in bins) == 101
    assert max(len(line.text) for line in lines) <= 80


def noisy(version, count, seed, model_ms=1000):
    draw = random.Random(seed)
    for number in range(count):
        trace, took = f"{version}{number}", [round(draw.gauss(ms, 80)) for ms in (model_ms, 500)]
        yield span("run", trace=trace, took=sum(took), meta={"prompt": version})
        yield span("chat", "run", trace=trace, kind="model", took=took[0], usage=USAGE)
        yield span("search", "run", trace=trace, kind="tool", at=took[0], took=took[1])


def test_a_slower_step_exceeds_the_noise_and_the_other_does_not(path, tmp_path):
    before = write(tmp_path / "before.jsonl", *noisy("v1", 20, 1))
    write(path, *noisy("v2", 20, 2, model_ms=1300))
    found = rows("stats", path, "--baseline", before, "--no-cost")
    changed = [(row["name"], row["metric"], row["verdict"]) for row in found]
    assert [each for each in changed if each[2] != "noise"] == [
        (None, "duration", "higher"),
        ("run", "time", "higher"),
        ("chat", "time", "higher"),
    ]
    text = tracetui("stats", path, before, "--baseline-where", "meta.prompt:v1", "--no-cost").stdout
    assert "20 runs before, 20 after" in text
    assert "model chat time" in text and "search" not in text


def test_sets_from_one_source_seldom_differ(tmp_path):
    sets = [stats_of(tmp_path / str(seed), *noisy("v", 12, seed)) for seed in range(80)]
    comparisons = map(compare, sets[::2], sets[1::2])
    alarms = [c for c in comparisons if any(d.verdict != "noise" for d in c.overall + c.steps)]
    assert len(alarms) <= 4


def test_three_runs_are_too_few(tmp_path):
    before = stats_of(tmp_path / "a", *noisy("v1", 3, 1))
    after = stats_of(tmp_path / "b", *noisy("v2", 30, 2, model_ms=9000))
    assert {each.verdict for each in compare(before, after).overall} == {"too few runs"}


def test_the_rank_test_gives_the_known_value():
    # Five values all below five others: U = 0, and z = (12.5 - 0.5) / sqrt(25 * 11 / 12).
    assert chance(Counter(range(5)), Counter(range(5, 10))) == pytest.approx(0.01219, abs=1e-5)


def test_models_of_one_class_are_steps_of_their_own(path):
    calls = [
        span(f"m{n}", "root", at=n * 10, name="ChatOpenAI", kind="model", model=name, usage=USAGE)
        for n, name in enumerate(["gpt-4o", "gpt-4o-mini", "gpt-4o-mini"])
    ]
    steps = rows("stats", write(path, span("root", took=99), *calls))
    models = {step["model"]: step for step in steps if step["name"] == "ChatOpenAI"}
    assert {name: step["count"] for name, step in models.items()} == {"gpt-4o": 1, "gpt-4o-mini": 2}
    assert models["gpt-4o"]["cost"]["dollars"] > models["gpt-4o-mini"]["cost"]["dollars"]


def test_each_agent_keeps_its_own_nodes(path):
    def agent(node, graph, at, took):
        yield span(node, "desk", kind="node", at=at, took=took)
        yield span(f"{node}.g", node, name=graph, kind="graph", at=at, took=took)
        yield span(f"{node}.t", f"{node}.g", name="tools", kind="node", at=at, took=took)

    desk = span("desk", kind="graph", took=1000)
    write(path, desk, *agent("check", "auditor", 0, 100), *agent("pay", "LangGraph", 50, 900))
    nodes = [row for row in rows("stats", path) if row["kind"] == "node"]
    assert {(row["name"], row["within"]): row["total"] for row in nodes} == {
        ("check", None): 100_000,
        ("pay", None): 900_000,
        ("tools", "auditor"): 100_000,
        ("tools", "pay"): 900_000,
    }
    assert "Most time     node tools in pay, 900ms" in tracetui("stats", path).stdout


def test_requests_have_their_own_share_and_embeddings_count(path):
    stats = stats_of(
        path,
        span("node", kind="node", took=1000),
        span("GET shop/stock", "node", kind="request", at=100, took=300),
        span("embed", "node", kind="embedding", at=300, took=200, usage={"input": 9, "output": 0}),
        span("POST api/embeddings", "embed", kind="request", at=300, took=50),
    )
    assert (stats.clock.model, stats.clock.request, stats.clock.code) == (200e3, 200e3, 600e3)
    assert any(line.text.startswith("  requests   200ms") for line in stats_lines(stats))
    assert {step.name: step.usage.total for step in stats.steps() if step.usage} == {
        "node": 9,
        "embed": 9,
    }
    assert stats.runs[0].model_calls == 0


def test_one_model_is_one_step_whichever_client_called_it(path):
    call = {"kind": "model", "model": "gpt-4o", "usage": USAGE}
    write(
        path,
        span("graph", took=9),
        span("ChatOpenAI", "graph", **call),
        span("ask", "graph", at=3, took=3, **call),
        span("chat.completions", "ask", at=4, **call),
    )
    steps = [(row["name"], row["model"], row["count"]) for row in rows("stats", path)]
    assert sorted(steps) == [("ChatOpenAI", "gpt-4o", 2), ("ask", None, 1), ("graph", None, 1)]
