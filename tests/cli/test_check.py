"""`tracetui check`, as a user and a CI job call it."""

import os
import subprocess

import pytest
from support.logs import T0, TRACETUI, end, rows, span, start, tracetui, write

from tracetui.fixtures.demo import trace_demo
from tracetui.spans import Finding, load


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "run.jsonl"
    trace_demo(path, pace=0)
    return path


def test_the_demo_has_just_its_planted_faults(demo):
    findings = {run.root.name: run.findings for run in load(demo)}
    rules = {name: [f.rule for f in found if f.rule != "gap"] for name, found in findings.items()}
    assert {name: found for name, found in rules.items() if found} == {
        "trip": ["error", "retry"],
        "weather": ["error"],
        "reviews": ["retry"],
        "paris_fixed": ["repeated-call"],
        "paris_broken": ["lost-arguments", "repeated-call"],
    }
    paris = findings["paris_broken"][0]
    assert isinstance(paris, Finding)
    assert paris.evidence == {"asked": "Europe/Paris", "received": {}}


def test_text_and_json(demo):
    done = tracetui("check", demo, "--run", "last", "--ignore", "gap")
    assert done.returncode == 1
    assert 'The model asked for "Europe/Paris"; get_current_time received {}.' in done.stdout
    assert done.stdout.endswith("1 warning, 1 note in 1 run.\n")
    (row,) = rows("check", demo, "--select", "lost-arguments")
    assert {"trace", "span", "rule", "level", "message"} <= row.keys()


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--ignore", "error,lost-arguments"], 0),
        (["--select", "repeated-call", "--fail-on", "note"], 1),
        (["--where", "paris", "--fail-on", "error"], 0),
    ],
)
def test_rules_and_levels_decide_the_status(demo, options, status):
    assert tracetui("check", demo, *options).returncode == status


def test_budgets(path):
    usage = {"input": 900_000, "output": 100_000}
    calls = [span(id, "run", name="chat", kind="model", model="gpt-4o", usage=usage) for id in "ab"]
    write(path, span("run", took=3000), *calls)

    def said(seconds, tokens, dollars, calls):
        limits = ["--max-duration", seconds, "--max-tokens", tokens, "--max-cost", dollars]
        return [row["message"] for row in rows("check", path, *limits, "--max-model-calls", calls)]

    assert said("3s", "2m", "100", 2) == []
    over = said("2500ms", "20k", "0.05", 1)
    assert over[:3] == [
        "The run took 3.00s, over its budget of 2.50s.",
        "The run made 2 model calls, over its budget of 1.",
        "The run used 2,000,000 tokens, over its budget of 20,000.",
    ]
    assert over[3].endswith("over its budget of $0.05.")


def test_a_budget_that_cannot_be_checked_does_not_pass(path):
    done = tracetui("check", write(path, span("call", kind="model")), "--max-tokens", 10)
    assert done.returncode == 1 and "1 model call had no token counts" in done.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--select", "lop"], 'did you mean "loop"?'), (["--max-duration", "5"], "like 2s")],
)
def test_a_wrong_call_names_its_cause(demo, options, cause):
    done = tracetui("check", demo, *options)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_the_status_survives_a_closed_pipe(path):
    notes = [span("m", trace=str(n), kind="model", first_token=1_798_884_000) for n in range(2000)]
    write(path, *notes, span("late", at=5, error="E: boom"))
    with subprocess.Popen([TRACETUI, "check", path], stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait() == 1


def test_rules_complete_in_the_shell():
    typed = {"COMP_WORDS": "tracetui check --ignore gap,los", "COMP_CWORD": "3"}
    done = tracetui(env=os.environ | typed | {"_TRACETUI_COMPLETE": "bash_complete"})
    assert done.stdout.split() == [
        "plain,gap,lost-arguments",
        "plain,gap,lost-lines",
    ]


COUNTED = {"kind": "model", "model": "gpt-4o", "usage": {"input": 90, "output": 10}}
RAW_REPLY = {"id": "r1", "choices": [], "usage": {"prompt_tokens": 4000, "completion_tokens": 1000}}


@pytest.mark.parametrize(
    ("root", "other", "tokens"),
    [
        ({"usage": {"input": 4000, "output": 1000}}, {}, "a step shows 5,000 tokens"),
        ({}, {"usage": {"input": 4900, "output": 0}}, "used 5,000 tokens"),
        ({"output": RAW_REPLY}, {"output": RAW_REPLY}, "used 5,100 tokens"),
        ({}, {"kind": "model", "status": "cancelled"}, "1 model call had no token counts"),
        (
            {},
            {"kind": "model", "error": "E: cut", "output": "So"},
            "1 model call had no token counts",
        ),
    ],
)
def test_a_budget_does_not_pass_on_tokens_outside_the_counted_calls(path, root, other, tokens):
    write(path, span("run", took=9, **root), span("a", "run", **COUNTED), span("b", "run", **other))
    (finding,) = rows("check", path, "--select", "loop", "--max-tokens", 1000)
    assert tokens in finding["message"]
    (finding,) = rows("check", path, "--select", "loop", "--max-cost", 1)
    assert "cost budget cannot be checked" in finding["message"]


def test_a_budget_counts_a_repeated_total_once_and_a_refused_call_not_at_all(path):
    reply = {"choices": [], "usage": {"prompt_tokens": 90, "completion_tokens": 10}}
    write(
        path,
        span("agent", took=9, usage=COUNTED["usage"]),
        span("refused", "agent", kind="model", error="RateLimitError: 429"),
        span("call", "agent", at=2, **COUNTED),
        span("parse", "agent", at=4, output=reply),
    )
    assert rows("check", path, "--select", "loop", "--max-tokens", 100, "--max-cost", 1) == []


def test_a_run_that_lost_lines_passes_no_gate_and_no_budget(path):
    loss = {
        "v": 2,
        "event": "loss",
        "trace": "t",
        "id": "run",
        "time": T0,
        "unwritten": 2,
        "ended": 0,
    }
    write(path, start("run"), loss, end("run", root=True))
    for options in ([], ["--select", "loop"]):
        done = tracetui("check", path, *options)
        assert done.returncode == 1 and "warning [lost-lines]" in done.stdout
    assert tracetui("check", path, "--ignore", "lost-lines").returncode == 0
    for budget in ("--max-duration=9s", "--max-tokens=9", "--max-cost=9", "--max-model-calls=9"):
        (finding,) = rows("check", path, "--ignore", "lost-lines", budget)
        assert finding["message"].endswith("cannot be checked: the run lost lines.")


def test_a_damaged_line_fails_the_gate_and_a_programs_own_output_does_not(path):
    write(path, span("run"), "Starting the agent...", '{"level": "info", "event": "ready"')
    done = tracetui("check", path)
    assert done.returncode == 0 and "skipped" in done.stderr
    write(path, '{"trace": "t", "id": "pay", "parent": "run", "error": "Decl', span("thank", "run"))
    done = tracetui("check", path)
    assert done.returncode == 1 and "run.jsonl:4 is damaged" in done.stdout
    assert tracetui("check", path, "--json").returncode == 1


@pytest.mark.parametrize(("items", "pages", "status"), [(1, 1, 0), (1, 40, 1), (0, 0, 2)])
def test_a_page_of_an_api_passes_only_if_it_is_all_and_has_runs(path, items, pages, status):
    times = {"startTime": "2027-01-02T10:00:00Z", "endTime": "2027-01-02T10:00:01Z"}
    seen = {"id": "a", "traceId": "t", "projectId": "p", "type": "SPAN", "name": "pay"} | times
    meta = {"page": 1, "limit": 1, "totalItems": pages, "totalPages": pages}
    write(path, {"data": [seen] * items, "meta": meta})
    assert tracetui("check", path).returncode == status
