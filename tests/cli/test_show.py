import os

import pytest
from support.logs import rows, span, start, tracetui, write
from support.stories import STACK, trace_chat, trace_planner

from tracetui.fixtures.demo import trace_demo

RUN = [
    span("graph", took=1000, kind="graph", input="Why?", error="Boom: no"),
    span("a1", "graph", took=250, kind="node", name="agent", wrote=["plan"], next=["tools"]),
    span("llm", "a1", took=200, kind="model", model="gpt-4o", usage={"input": 90, "output": 10}),
    span("route", "a1", at=240, kind="router"),
    span("tools", "graph", at=250, took=500, kind="node"),
    span("a2", "graph", at=750, took=250, kind="node", name="agent", error="Boom: no"),
]


def show(*arguments):
    return tracetui("show", *arguments, env=os.environ | {"TZ": "UTC", "COLUMNS": "72"}).stdout


def test_the_tree_beside_its_waterfall(path):
    assert show(write(path, *RUN)).splitlines() == [
        "run t  2027-01-02 10:00:00  error  Why?",
        "                                               ▏0          ▏500ms",
        "✗ graph                         100 tok  1.00s █████████████████████████",
        "    agent → tools  wrote plan   100 tok  250ms ██████▎",
        "      gpt-4o                    100 tok  200ms █████",
        "    tools                                500ms       ████████████▊",
        "✗   agent ×2                             250ms                   ▕██████",
        "      Boom: no",
        "total 1.00s, 6 spans (1 hidden; --helpers shows them), 100 tokens",
        "slowest node: tools, 500ms, 50% of the run",
    ]
    assert "route" in show(path, "--helpers")


def test_the_step_that_hangs_is_named(path):
    write(
        path,
        start("graph"),
        start("tools", "graph", kind="node"),
        start("pay", "tools", kind="tool"),
    )
    assert show(path).splitlines()[-1].startswith("running now: tool pay, for ")


def test_what_it_prints_as_json_reads_back_the_same(path, tmp_path):
    trace_demo(path, pace=0)
    spans = rows("show", path, "--run", "all")
    again = write(tmp_path / "again", *spans)
    assert rows("show", again, "--run", "all") == spans
    assert rows("runs", again) == rows("runs", path)


def test_markdown_keeps_to_its_budget_and_leads_to_a_whole_span(path):
    trace_demo(path, "paris_broken", "research", pace=0)
    brief = show(path, "--where", "paris", "--budget", "1500")
    assert len(brief) <= 1500 and brief.index("lost-arguments") < brief.index("## Spans")
    (tool,) = rows("search", "kind:tool", path)
    assert tool["id"][-8:] in brief
    assert rows("show", path, "--span", tool["id"][-8:]) == [tool]
    assert tool["output"] in show(path, "--span", tool["id"][-8:])


@pytest.mark.parametrize(
    "command",
    [
        "runs",
        "show",
        "show --markdown",
        "show --span s",
        "show --transcript",
        "search x",
        "check",
        "stats",
        "diff",
        "path",
    ],
)
@pytest.mark.parametrize("as_json", [False, True])
def test_escape_sequences_stay_text_in_every_command(path, command, as_json):
    evil = "x\x1b]0;title\x07\x9b31m\u202e\r[/b]\ud83d"
    for trace in (evil, evil + "2"):
        fields = dict.fromkeys(["name", "input", "error", "traceback", "model"], evil)
        fields |= {"trace": trace, "output": {evil: trace}, "meta": {"thread_id": evil}}
        write(path, span(evil, kind="graph", **fields))
        node = span("s" + trace[len(evil) :], evil, kind="node", wrote=[evil], next=[evil])
        write(path, node | fields | {"dropped": [evil]})
    flags = ["--json"] if as_json and not command.endswith(("markdown", "transcript")) else []
    done = tracetui(*command.split(), path, *flags)
    assert done.returncode in (0, 1) and not done.stderr and "x" in done.stdout
    assert all(line.isprintable() for line in done.stdout.split("\n"))


@pytest.mark.parametrize("options", [[], ["--markdown"]])
def test_a_step_that_hung_has_no_time_of_zero(path, options):
    write(path, span("job", took=None, kind="node"), span("stock", "job", at=3, took=None))
    lines = show(path, *options).splitlines()
    assert any("job" in line and " ≥3.0ms" in line for line in lines)
    assert any("stock" in line and " ? " in line.partition("stock")[2] for line in lines)
    assert not any("0µs" in line for line in lines)


def test_a_run_that_lost_lines_says_so(path):
    write(path, span("run", incomplete=True))
    assert "lost lines" in show(path) and "lost lines" in show(path, "--markdown", "--budget", 200)


@pytest.mark.parametrize("options", [["--markdown"], ["--span", "pay"]])
def test_markdown_is_masked(path, options):
    key = "sk-ant-api03-" + "Zx9Kq" * 12
    given = {"password": "correct horse", "to": "ann@example.com"}
    write(path, span("pay", kind="tool", input=given, error=f"Refused: {'.' * 170} {key}"))
    text = show(path, *options)
    assert "correct horse" not in text and key[:18] not in text and "ann@example.com" in text
    assert "ann@example.com" not in show(path, *options, "--mask", "emails")
    assert key in show(path, *options, "--no-mask")


def test_a_mask_is_refused_where_it_would_not_apply(path):
    done = tracetui("show", write(path, span("pay")), "--json", "--mask", "emails")
    assert done.returncode == 2 and "only Markdown is masked" in done.stderr


def test_findings_are_marked_under_their_rows(path):
    trace_demo(path, "paris_broken", pace=0)
    lines = show(path).splitlines()
    row = next(number for number, line in enumerate(lines) if line.startswith("!"))
    assert "get_current_time" in lines[row] and "! lost-arguments: The model" in lines[row + 1]


def test_the_bars_give_way_to_a_long_name(path):
    name = "HumanInTheLoopMiddleware.check_the_calls"
    assert f"    {name} " in show(write(path, span("graph"), span(name, "graph", kind="node")))


@pytest.mark.parametrize("options", [[], ["--markdown"], ["--span", "stock"], ["--transcript"]])
def test_the_line_where_it_hangs_is_named(path, options):
    update = {"event": "update", "trace": "t", "id": "stock", "stack": STACK}
    write(path, start("graph"), start("stock", "graph", kind="tool"), update)
    assert "at app.py:12 in fetch: reply = queue.get()" in " ".join(show(path, *options).split())


def test_a_span_shows_the_files_that_it_wrote(path):
    *_, edit = [
        each for each in rows("show", trace_planner(path)) if "files" in each.get("wrote", ())
    ]
    page = show(path, "--span", edit["id"])
    assert "## File `/plan.md`, edited" in page and "-train: unknown\n+train: IC 71\n" in page


def test_the_transcript_of_a_thread_and_of_its_last_run(path):
    trace_chat(path)
    lines = show(path, "--transcript", "--where", "thread:kim").splitlines()
    assert lines[1:6] == [
        "system    You work in a shop.",
        "user      Where is my lamp?",
        'assistant → get_order order="A17"',
        "          ← A17 left the depot",
        "assistant The lamp is on its way.",
    ]
    assert sum(line.startswith("run ") for line in lines) == 5
    assert show(path, "--transcript").count("run ") == 1
    assert "does not go with" in tracetui("show", path, "--transcript", "--json").stderr


def test_a_transcript_cuts_a_long_result_and_says_where_the_rest_is(path):
    text = show(write(path, span("ls", kind="tool", output="file\n" * 500)), "--transcript")
    assert text.count("file") == 6 and "… more in --span ls" in text


def test_findings_are_marked_in_a_run_of_any_size(path):
    steps = [span(f"step{number}", "root", at=number) for number in range(3000)]
    write(path, span("root", took=4000), *steps, span("llm", "root", kind="model", finish="length"))
    assert "truncated:" in show(path)
