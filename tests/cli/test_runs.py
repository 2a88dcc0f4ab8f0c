"""What `tracetui runs` says that a run cost."""

import os
import subprocess
import sys

import pytest
from support.logs import end, rows, span, start, tracetui, write

MILLION = {"input": 1_000_000, "output": 0}


def test_each_run_costs_what_stats_says(path):
    write(
        path,
        start("root"),
        start("asked", "root", kind="model", model="gpt-4", params={"provider": "openai"}),
        end("asked", usage=MILLION, meta={"response_model": "gpt-4o-mini"}),
        start("reported", "root", kind="model", model="unheard-of"),
        end("reported", usage=MILLION, cost=2.0),
        start("failed", "root", kind="model", model="gpt-4"),
        end("failed", error="RateLimitError"),
        end("root", root=True),
        span("local", trace="u", at=1, kind="model", params={"provider": "ollama"}),
        span("unheard-of", trace="v", at=2, kind="model", usage=MILLION),
        span("no call", trace="w", at=3),
    )
    listed = [(run["cost"], run["unpriced_calls"]) for run in rows("runs", path)]
    assert listed == [(2.15, 0), (0, 0), (None, 1), (None, 0)]
    (overall,) = rows("stats", path, "--overall")
    assert overall["cost"]["dollars"] == pytest.approx(2.15)
    costs = [line.split()[8] for line in tracetui("runs", path).stdout.splitlines()[1:]]
    assert (costs[0], costs[2:]) == ("~$2.15", ["$?", "-"])


@pytest.mark.parametrize(
    ("fields", "options", "loads"),
    [({}, [], False), ({"usage": MILLION}, ["--no-cost"], False), ({"usage": MILLION}, [], True)],
)
def test_the_price_list_is_loaded_only_to_price_a_call(path, fields, options, loads):
    write(path, span("gpt-4o", kind="model", **fields))
    command = [sys.executable, "-X", "importtime", "-m", "tracetui", "runs", path, *options]
    env = os.environ | {"XDG_CACHE_HOME": str(path.parent)}
    imports = subprocess.run(command, capture_output=True, text=True, check=True, env=env).stderr
    assert ("genai_prices" in imports) == loads


def test_a_long_list_is_in_order_and_its_columns_fit_the_widest_row(path):
    runs = [span("a", trace=f"{at:08}", at=at, input="word " * 600) for at in range(6000)]
    runs[-1] |= {"status": "interrupted", "input": "注文"}
    heading, *lines = tracetui("runs", write(path, *reversed(runs))).stdout.splitlines()
    assert [line[:8] for line in lines] == [run["trace"] for run in runs]
    assert {line.index("1.0ms") for line in lines} == {heading.index(" TOOK")}
    assert lines[-1].endswith("  注文")
