"""Two runs compared: real graphs, run twice."""

import hashlib
import operator
import time
import uuid
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from langgraph.types import Send
from langgraph_supervisor import create_supervisor
from support.agents import ask, chain, model, react, trace
from support.logs import T0, rows, span, tracetui, write

from tracetui.fixtures.demo import trace_demo
from tracetui.spans import load
from tracetui.spans.diff import diff
from tracetui.spans.diff.report import diff_lines


class Notes(TypedDict, total=False):
    notes: Annotated[list, operator.add]
    one: bool
    two: bool


def differing(before, after):
    """Leaves out steps that only took another time, as any may on a busy machine."""
    steps = [step for step in diff(before, after).steps if step.change not in ("slower", "faster")]
    return [(s.change, s.name, s.visit, *[change.path for change in s.changes]) for s in steps]


def reader(path, pages, altered=None):
    @tool
    def read(page: int):
        """Read a page."""
        return f"Page {page} says {'no' if page == altered else 'yes'}."

    replies = [ask("read", page=page) for page in pages]
    return trace(path, react(model(*replies, "Done."), [read]))


def test_the_paris_runs_lead_to_the_tools_input(path):
    trace_demo(path, "paris_fixed", "paris_broken", pace=0)
    parser, tool, *_ = rows("diff", path)
    assert (parser["name"], tool["name"]) == ("parse_arguments", "get_current_time")
    assert tool["changes"][0] == {"path": "input.timezone", "before": "Europe/Paris"}
    text = tracetui("diff", path).stdout
    assert "The runs part ways at function parse_arguments" in text
    assert 'input.timezone\n      - "Europe/Paris"\n      + (absent)' in text


def test_an_edited_prompt_is_listed_once_with_the_calls_that_it_reaches(path):
    def agent(prompt):
        chat = model(ask("look"), "Done.")
        return create_agent(
            chat, [tool("look", description="Look.")(lambda: 1)], system_prompt=prompt
        )

    before, after = trace(path, agent("Be brief.")), trace(path, agent("Be quick."))
    assert differing(before, after) == [("changed", "Model", 1, "input[0].content")]
    second = after.calls.models[1].id
    assert rows("diff", path)[0]["also_in"] == [second]
    assert f"the same edit reaches 1 later call: {second[-8:]}" in tracetui("diff", path).stdout


def test_the_same_run_twice_has_no_differences(path):
    assert differing(reader(path, range(3)), reader(path, range(3))) == []


def test_a_difference_shows_once_however_long_it_is_carried(path):
    assert differing(reader(path, range(20)), reader(path, range(20), altered=2)) == [
        ("changed", "read", 3, "output"),
    ]


def test_a_loop_that_ran_once_more_in_the_middle(path):
    steps = differing(reader(path, [1, 2, 3, 4]), reader(path, [1, 2, 9, 3, 4]))
    assert steps[0] == ("changed", "Model", 3, "output.tool_calls[0].args.page")
    assert sorted(step[:2] for step in steps[1:]) == [("added", "agent"), ("added", "tools")]


def test_a_loop_that_ended_sooner(path):
    steps = differing(reader(path, [1, 2, 3]), reader(path, [1]))
    assert steps[0][:3] == ("changed", "Model", 2)
    assert [step[1] for step in steps if step[0] == "removed"] == ["tools", "agent"] * 2


def test_branches_are_paired_whatever_their_order(path):
    def fan_out(numbers, odd_one):
        def grade(number):
            return {"notes": [f"{number} {'fails' if number == odd_one else 'passes'}"]}

        builder = StateGraph(Notes).add_node(grade)
        builder.add_conditional_edges(START, lambda _: [Send("grade", n) for n in numbers])
        return trace(path, builder.compile(), {})

    found = diff(fan_out(range(30), None), fan_out(range(29, -1, -1), 7))
    (step,) = [step for step in found.steps if step.name == "grade" and step.changes]
    assert (step.changes[0].before, step.changes[0].after) == ("7 passes", "7 fails")


def test_ids_and_readings_of_the_clock_are_ignored_but_other_times_are_not(path):
    def stamped(due, hours=0):
        def note(state):
            now = (datetime.now(UTC) + timedelta(hours=hours)).isoformat()
            made = {"at": now, "epoch": time.time(), "said": f"job {uuid.uuid4()} by {object()}"}
            return {"notes": [made | {"due": due}]}

        return trace(path, chain(Notes, note), {})

    first = stamped("1999-01-01T10:00:00")
    assert differing(first, stamped("1999-01-01T10:00:00")) == []
    assert differing(first, stamped("1999-01-02T10:00:00"))[0][3:] == ("output.notes[0].due",)
    assert differing(first, stamped("1999-01-01T10:00:00", 2))[0][3:] == ("output.notes[0].at",)


def test_two_nodes_that_change_in_the_same_way_both_show(path):
    def graph(verdict):
        return chain(Notes, ("a", lambda _: {"one": verdict}), ("b", lambda _: {"two": verdict}))

    steps = differing(trace(path, graph(True), {}), trace(path, graph(False), {}))
    assert steps == [("changed", "a", 1, "output.one"), ("changed", "b", 1, "output.two")]


def test_order_model_failure_and_time(path):
    def run(trace, first, second, slow, **call):
        yield span("run", trace=trace, took=2000)
        yield span(first, "run", trace=trace, kind="node", at=0)
        yield span(second, "run", trace=trace, kind="node", at=2)
        yield span("chat", "run", trace=trace, kind="model", at=4, **call)
        yield span("save", "run", trace=trace, at=6, took=slow)

    write(path, *run("a", "plan", "act", 10, model="small"))
    write(path, *run("b", "act", "plan", 900, model="large", error="E: busy"))
    steps = [(s.change, s.name, *[c.path for c in s.changes]) for s in diff(*load(path)).steps]
    assert steps == [
        ("changed", "run", "order"),
        ("changed", "chat", "model", "status", "error"),
        ("slower", "save"),
    ]


def test_long_texts_are_shown_from_where_they_differ(path):
    for trace_id, word in (("a", "cat"), ("b", "dog")):
        write(path, span("say", trace=trace_id, output="word " * 500 + word + " word" * 500))
    old, new = [line.text for line in diff_lines(diff(*load(path)), 80)[-2:]]
    assert "word cat word" in old and "word dog word" in new and len(new) <= 80


def test_choosing_the_runs(path, tmp_path):
    write(path, *[span("say", trace=name, at=n, output=name) for n, name in enumerate("abc")])
    other = write(tmp_path / "other.jsonl", span("say", trace="d", output="d"))

    def compared(*arguments):
        ((change,),) = [row["changes"] for row in rows("diff", *arguments)]
        return change["before"] + change["after"]

    assert compared(path) == "bc"
    assert compared(path, other) == "cd"
    assert compared(path, "--run", "c", "--run", "a") == "ca"
    done = tracetui("diff", other)
    assert done.returncode == 2 and "diff needs two" in done.stderr


def test_a_step_is_placed_in_its_agent_and_a_status_shows_where_it_arose(path):
    for run, status in (("a", "ok"), ("b", "cancelled")):
        lines = [span("desk", kind="graph", took=99, status=status)]
        for at, (agent, ended) in enumerate([("auditor", "ok"), ("payer", status)]):
            fields = {"at": at * 10, "status": ended}
            route = {"next": ["model"]} if ended == "ok" else {}
            lines += [
                span(agent, "desk", kind="node", **fields),
                span(f"{agent} graph", agent, kind="graph", **fields),
                span(f"{agent} 1", f"{agent} graph", kind="node", name="tools", **fields, **route),
                span(f"{agent} 2", f"{agent} 1", kind="tool", name="book", **fields),
            ]
        write(path, *[line | {"trace": run} for line in lines])
    compared = diff(*load(path))
    assert [(step.name, step.within, step.visit) for step in compared.steps] == [
        ("book", "payer", 1)
    ]
    said = "The runs part ways at tool book in payer › tools, in its status."
    assert said in [line.text for line in diff_lines(compared)]


def test_a_change_of_white_space_alone_is_a_difference(path):
    texts = ["Sum up: the news", "Sum up:\nthe news", "Sum up:\nthe news\n"]
    write(path, *[span("prompt", trace=str(n), at=n, output=text) for n, text in enumerate(texts)])
    spaced, broken, ended = load(path)
    for runs in ((spaced, broken), (broken, ended)):
        assert [change.path for step in diff(*runs).steps for change in step.changes] == ["output"]


def report(path, before, after, **options):
    write(path, *[span("say", trace=str(n), at=n, output=v) for n, v in enumerate([before, after])])
    return [line.text.strip() for line in diff_lines(diff(*load(path)), 80, **options)[6:]]


def test_each_edited_line_is_a_hunk_and_a_made_up_id_is_none(path):
    rules = [f"Rule {number}" for number in range(1, 61)]
    edited = [*rules[:3], "Be warm.", *rules[4:30], "Refund.", *rules[30:55], *rules[56:]]
    before, after = ("\n".join([*lines, f"Job {uuid.uuid4()}"]) for lines in (rules, edited))
    assert report(path, before, after) == [
        *("output, line 4", '- "Rule 4"', '+ "Be warm."'),
        *("output, line 31", '+ "Refund."'),
        *("output, line 57", '- "Rule 56"'),
    ]


def test_each_edit_of_one_long_line_is_a_hunk(path):
    text = " ".join(f"w{number}" for number in range(200))
    assert report(path, text, text.replace("w20 ", "cat ").replace("w150 ", "")) == [
        *("output", '- "…w16 w17 w18 w19 w20 w21 w22 w23 w24 …"'),
        '+ "…w16 w17 w18 w19 cat w21 w22 w23 w24 …"',
        *("output", '- "…w146 w147 w148 w149 w150 w151 w152 w153 w154 …"'),
        '+ "…w146 w147 w148 w149 w151 w152 w153 w154 …"',
    ]


def test_edits_that_are_not_printed_are_counted(path):
    before, after = ("\n".join(f"same {n}\n{word} {n}" for n in range(20)) for word in "ab")
    assert report(path, before, after, most_steps=40)[-1] == "… and 8 more edits"


def test_values_under_made_up_keys_are_paired(path):
    def filed(*verdicts):
        return {str(uuid.uuid4()): verdict for verdict in verdicts}

    after = filed("poor", "good", "bad")
    assert report(path, filed("good", "fair", "poor"), after) == [
        f"output.{list(after)[2]}",
        *('- "fair"', '+ "bad"'),
    ]


def test_hashes_are_compared(path):
    before, after = (hashlib.sha256(text).hexdigest() for text in (b"one", b"two"))
    assert report(path, before, after) == ["output", f'- "{before}"', f'+ "{after}"']


@pytest.mark.filterwarnings("ignore:create_react_agent")
def test_a_changed_prompt_comes_before_its_effect(path):
    def supervised(chosen):
        team = [create_agent(model("Done."), [], name=name) for name in ("shipping", "billing")]
        boss = model(ask(f"transfer_to_{chosen}"), "Bye.")
        graph = create_supervisor(team, model=boss, prompt=f"Refunds go to {chosen}.")
        return trace(path, graph.compile())

    assert differing(supervised("shipping"), supervised("billing"))[:2] == [
        ("changed", "Prompt", 1, "output[0].content"),
        ("changed", "Model", 1, "output.tool_calls[0].name"),
    ]


def test_what_changed_the_order_of_nodes_comes_before_it(path):
    for run, order in (("a", ["plan", "act"]), ("b", ["act", "plan"])):
        write(path, span("run", trace=run, took=9), span("pick", "run", trace=run, output=order[0]))
        for at, name in enumerate(order, 1):
            write(path, span(name, "run", trace=run, kind="node", at=2 * at))
    assert differing(*load(path)) == [
        ("changed", "pick", 1, "output"),
        ("changed", "run", 1, "order"),
    ]


def test_calls_that_failed_side_by_side_both_show(path):
    for run, error in (("a", None), ("b", "E: busy")):
        call = {"trace": run, "kind": "tool", "error": error}
        write(path, span("run", trace=run, took=9), span("slow", "run", took=8, **call))
        write(path, span("quick", "run", at=1, **call))
    assert [step[1] for step in differing(*load(path))] == ["slow", "quick"]


@pytest.mark.parametrize(
    ("before", "after", "differs"),
    [
        ({"created": 1_700_000_000}, {"created": 1_700_000_500}, False),
        ({"updated_at": "2020-01-01T10:00:00Z"}, {"updated_at": "2021-05-01T10:00:00Z"}, False),
        ({"created": True}, {"created": False}, True),
        ({"updated": 3}, {"updated": 5}, True),
        ({"generated": "A poem"}, {"generated": "A song"}, True),
        ("call_Xb7pQ2mN9aLk4RtY6wZc1VdE", "call_hTqWnBvLpKsDfGjMzXcRyUaE", False),
        ("toolu_bdrk_01A9xKq7LmN2pQ", "toolu_bdrk_01Zt4WvB8cD3eF", False),
        ("run-2024-baseline-a", "run-2024-baseline-b", True),
    ],
)
def test_data_that_only_looks_like_a_stamp_or_an_id_is_compared(path, before, after, differs):
    assert bool(report(path, before, after)) == differs


def test_two_secrets_of_one_process_differ(path):
    def log_in(password):
        return trace(path, chain(Notes, ("a", lambda _: {"notes": [{"password": password}]})), {})

    first = log_in("Zx81Qw7Er5Ty")
    assert differing(first, log_in("Zx81Qw7Er5Ty")) == []
    others = [differing(first, log_in(other)) for other in ("Mn45Bv9Cx2Lk", "Po32Iu8Yt6Re")]
    assert [("changed", "a", 1, "output.notes[0].password")] in others  # two labels may collide


def test_requests_and_log_records_are_no_steps_but_their_time_counts(path):
    write(path, span("look", trace="a", took=10))
    logs = [{"time": T0, "level": "warning", "logger": "shop", "text": "slow"}]
    write(path, span("look", trace="b", at=1, took=900, logs=logs))
    write(path, span("GET shop", "look", trace="b", kind="request", at=2, took=890, error="E: 503"))
    assert [(step.change, step.name) for step in diff(*load(path)).steps] == [("slower", "look")]
