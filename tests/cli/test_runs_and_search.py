"""The printing commands, as they are installed."""

import gzip
import os
import subprocess

import pytest
from support.logs import T0, TRACETUI, as_bytes, rows, span, tracetui, write
from support.system import windows_lacks

from tracetui.spans.log.parallel import WORTH_FORKING

TWO_RUNS = [
    span("late", trace="run-two", at=5000, input={"question": "Second?"}, error="Boom: no"),
    span("llm", "early", trace="run-one", kind="model", usage={"input": 30, "output": 12}),
    span("tool", "early", trace="run-one", kind="tool", output="Rain in Oslo"),
    span("early", trace="run-one", took=1500, input="First?", meta={"thread_id": 7}),
]


def test_runs_are_listed_oldest_first(path):
    first, second = rows("runs", write(path, *TWO_RUNS))
    assert first == {
        "trace": "run-one",
        "name": "early",
        "start": T0,
        "end": T0 + 1_500_000,
        "status": "ok",
        "thread": "7",
        "spans": 3,
        "errors": 0,
        "asked": "First?",
        "incomplete": False,
        "test": None,
        "test_outcome": None,
        "cost": None,
        "unpriced_calls": 1,
        "model_calls": 1,
        "tool_calls": 1,
        "usage": {"input": 30, "output": 12},
    }
    assert (second["status"], second["errors"], second["usage"]) == ("error", 1, None)
    assert tracetui("runs", path, env=os.environ | {"TZ": "UTC"}).stdout.splitlines() == [
        "RUN      STARTED              STATUS   TOOK  SPANS  FAILED  TOKENS  COST  ASKED",
        "run-one  2027-01-02 10:00:00  ok      1.50s      3       0      42    $?  First?",
        "run-two  2027-01-02 10:00:05  error   1.0ms      1       1       -     -  Second?",
    ]


@pytest.mark.parametrize(
    ("options", "traces"),
    [
        (["--run", "last"], ["run-two"]),
        (["--run", "one"], ["run-one"]),
        (["--run", "run-t"], ["run-two"]),
        (["--where", "oslo"], ["run-one"]),
        (["--where", "status:ok", "--run", "last"], ["run-one"]),
        (["--where", "nowhere"], []),
    ],
)
def test_choosing_runs(path, options, traces):
    assert [run["trace"] for run in rows("runs", write(path, *TWO_RUNS), *options)] == traces


def test_a_pipe_may_be_gzip():
    assert len(rows("runs", "-", stdin=gzip.compress(as_bytes(TWO_RUNS)))) == 2


def test_search_says_where_the_text_is_and_exits_by_what_it_found(path):
    found = tracetui("search", "oslo", write(path, *TWO_RUNS))
    assert found.returncode == 0
    assert found.stdout == "run-one tool  ✓  1.0ms  tool tool  output: Rain in Oslo\n"
    assert [hit["id"] for hit in rows("search", "-status:ok", path)] == ["late"]
    assert [hit["id"] for hit in rows("search", "-thread:7", path)] == ["late"]
    assert tracetui("search", "bergen", path).returncode == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["runs", "absent.jsonl"], "absent.jsonl does not exist"),
        (["search", "x", "absent.jsonl"], "absent.jsonl does not exist"),
        (["runs"], "Missing argument"),
        (["runs", "run.jsonl", "--jsno"], "No such option"),
        (["rnus"], "No such command"),
        (["show", "run.jsonl", "--run", "zzz"], "no run's id ends in 'zzz'"),
        (["show", "run.jsonl", "--run", ""], "2 runs' ids end in"),
        (["show", "run.jsonl", "--where", "zzz"], "no run matches 'zzz'"),
        (["search", "knd:tool", "run.jsonl"], "did you mean kind?"),
        (["search", " ", "run.jsonl"], "the query is empty"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(path, arguments, message):
    done = tracetui(*arguments, cwd=write(path, *TWO_RUNS).parent)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_bad_line_is_reported_and_the_rest_is_printed(path):
    done = tracetui("runs", write(path, TWO_RUNS[0], "print() was here"), "--json")
    assert (done.returncode, done.stdout.count("\n")) == (0, 1)
    assert done.stderr == f"tracetui: {path}:2: skipped: not JSON\n"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Large enough to be read on every core, with runs that cross every boundary."""
    filler = "x" * 4000
    count = int(1.3 * WORTH_FORKING / len(filler))
    steps = [span(f"s{n}", "root", trace=f"t{n % 50}", at=n, input=filler) for n in range(count)]
    roots = [span("root", trace=f"t{n}", at=-n, name="half \ud83d" if n else "") for n in range(50)]
    stray = span("stray", "s7", trace=None, output="needle")
    path = tmp_path_factory.mktemp("large") / "run.jsonl"
    return write(path, *roots, *steps, "oops", stray), count + 51


def test_a_large_log_gives_the_same_answers(large):
    path, spans = large
    runs = rows("runs", path)
    assert [run["trace"] for run in runs] == [f"t{n}" for n in range(49, -1, -1)]
    assert sum(run["spans"] for run in runs) == spans
    assert [(hit["trace"], hit["id"]) for hit in rows("search", "needle", path)] == [
        ("t7", "stray")
    ]
    assert f":{spans}: skipped" in tracetui("runs", path).stderr


def test_a_reader_that_stops_early_causes_no_complaint(large):
    command = [TRACETUI, "show", large[0], "--run", "all", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b'{"trace"')
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


def test_a_command_that_is_killed_leaves_no_worker_behind(large):
    command = [TRACETUI, "show", large[0], "--run", "all", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline()
        process.kill()
        process.communicate(timeout=20)  # which waits until nobody holds the pipe


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ru", ["run", "runs"]),
        ("show --j", ["--json"]),
        ("show run.jsonl --run r", ["run-two", "run-one"]),
    ],
)
def test_shell_completion(path, typed, offered):
    words = {"COMP_WORDS": f"tracetui {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = os.environ | words | {"_TRACETUI_COMPLETE": "bash_complete"}
    done = tracetui(env=env, cwd=write(path, *TWO_RUNS).parent)
    assert done.stdout.split() == [f"plain,{word}" for word in offered]


@pytest.mark.parametrize("redirect", [">/dev/full", ">&-", "<&-"])
@windows_lacks("sh")
def test_a_stream_that_fails_gets_one_line(path, redirect):
    if redirect == ">/dev/full" and not os.path.exists("/dev/full"):
        pytest.skip("this system has no full device")
    command = ["sh", "-c", f'"$0" runs "$1" - {redirect}', TRACETUI, write(path, *TWO_RUNS)]
    done = subprocess.run(command, input=b"", capture_output=True)
    assert done.returncode == 2
    assert done.stderr.count(b"\n") == 1 and b"standard" in done.stderr
