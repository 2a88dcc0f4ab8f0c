"""A run is held to what good runs of its task did, and not to what they said."""

import itertools
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.tools import StructuredTool
from support.agents import ask, model, react, trace
from support.logs import T0, span, write

from tracetui.spans import load
from tracetui.spans.analysis.tool_calls.effects import effect_of
from tracetui.spans.baseline import Baseline
from tracetui.spans.log import Log

DAY = 86_400_000


def baseline_in(path):
    with Log([path]) as log:
        log.read_all()
        return Baseline(log)


def call(tool, /, result="ok", **arguments):
    return {"name": tool, "kind": "tool", "input": arguments, "output": result}


@pytest.fixture
def compare(tmp_path):
    """The findings of a run of these calls, against good runs of those. A call's id is `cN`."""
    numbers = itertools.count()

    def run(path, calls, at=0, **root):
        name = f"run{next(numbers)}"
        root = {"kind": "graph", "input": "Help Kim with the reading lamp", "took": 99} | root
        lines = [span("root", trace=name, at=at, **root)]
        lines += [span(f"c{n}", "root", trace=name, at=at + n, **c) for n, c in enumerate(calls)]
        write(path, *lines, span("reply", "root", trace=name, at=at + 90, kind="model"))

    def compare(new, *good, **root):
        old = tmp_path / f"good{next(numbers)}.jsonl"
        for calls in good:
            run(old, calls)
        run(path := tmp_path / f"new{next(numbers)}.jsonl", new, **root)
        return baseline_in(old).compare(load(path)[0])

    return compare


ORDERS, POLICY = call("list_orders", ["A17", "B42"]), call("get_policy")
REFUND, OTHER = call("refund", order="A17"), call("refund", order="B42")
MAIL = call("send_mail", to="kim@shop.test", body="Your money is on its way.")


@pytest.mark.parametrize(
    ("good", "new", "where", "said"),
    [
        ([ORDERS, REFUND], [ORDERS], "reply", "The run ended without calling refund, which the"),
        ([POLICY, REFUND], [REFUND], "c0", "went on to refund without calling get_policy"),
        ([ORDERS], [POLICY], "reply", "without calling list_orders"),
        ([REFUND], [call("get_refund")], "reply", "without calling refund"),
        ([REFUND], [REFUND, MAIL], "c1", 'send_mail with to "kim@shop.test" ran, and the good'),
        ([REFUND], [POLICY, OTHER], "c1", 'got order "B42", where a good run gave it order "A17"'),
        ([REFUND], [REFUND, REFUND], "c1", "ran a second time"),
        ([REFUND, OTHER], [REFUND], "reply", 'without refund with order "B42": it made 1 of the 2'),
        ([REFUND], [REFUND | {"error": "Timeout"}], "c0", "refund never worked here"),
        ([REFUND], [REFUND | {"output": "Error: too late"}], "c0", "refund never worked here"),
        ([{"name": "docs", "kind": "retriever"}], [], "reply", "without calling docs"),
    ],
)
def test_what_was_done_differently_is_a_warning_on_its_step(compare, good, new, where, said):
    (finding,) = compare(new, good)
    assert (finding.rule, finding.level, finding.span) == ("baseline", "warning", where)
    assert said in finding.message


@pytest.mark.parametrize(
    ("good", "new"),
    [
        ([ORDERS, POLICY, REFUND], [POLICY, ORDERS, REFUND]),
        ([REFUND, MAIL], [MAIL, REFUND]),
        ([REFUND], [ORDERS, POLICY, POLICY, REFUND]),
        ([call("search_orders", query="lamp")], [call("search_orders", query="light")]),
        ([ORDERS, REFUND], [call("search_orders"), REFUND]),
        ([REFUND], [OTHER | {"error": "KeyError"}, REFUND]),
        ([REFUND], [REFUND, OTHER | {"status": "interrupted"}]),
        ([REFUND], [REFUND, {"name": "POST /events", "kind": "request", "input": {"n": 1}}]),
        ([REFUND], [REFUND | {"logs": [{"time": T0, "level": "warning", "text": "slow"}]}]),
        ([call("write_todos", todos=[{"status": "pending"}]), REFUND], [REFUND]),
        ([call("reflect", "", on="the lamp"), REFUND], [REFUND]),
        ([REFUND], [{"name": "refund", "kind": "tool"}]),
        ([{"name": "refund", "kind": "tool"}], [OTHER]),
    ],
)
def test_another_way_to_the_same_changes_passes(compare, good, new):
    assert compare(new, good) == []


@pytest.mark.parametrize(
    ("good", "new"),
    [
        ({"amount": 4}, {"amount": "4.0"}),
        ({"at": "2024-05-19 12:00"}, {"at": "2024-05-19T12:00:00"}),
        ({"items": [1, 2]}, {"items": [2, 1]}),
        ({"to": "Nan"}, {"to": ["nan"], "cc": None, "bcc": [], "urgent": False}),
        ({"place": "The Old Mill"}, {"place": "Old Mill"}),
        ({"day": 1}, {"day": 1, "place": "TBD"}),
        ({"title": "Refund"}, {"title": "Repayment"}),
        ({"title": "reading lamp"}, {"title": "lamp"}),
        ({"nachricht": "Das Geld ist unterwegs."}, {"nachricht": "Wir haben es erstattet."}),
        ({"内容": "退款已经处理完毕"}, {"内容": "我们已经为您退款"}),
        ({"order": "A17"}, {"order": "A17", "why": "it came in pieces"}),
        ({"key": str(uuid.uuid4())}, {"key": str(uuid.uuid4())}),
        ({"token": "[secret:0a1b]"}, {"token": "[secret:2c3d]"}),
    ],
)
def test_arguments_that_mean_the_same_pass(compare, good, new):
    assert compare([call("save", **new)], [call("save", **good)]) == []


@pytest.mark.parametrize(
    ("good", "new", "said"),
    [
        ({"amount": 4}, {"amount": 40}, "amount 40"),
        ({"amount": 4}, {"amount": 0}, "amount 0"),
        ({"day": "2024-05-19"}, {"day": "2024-05-20"}, 'day "2024-05-20"'),
        ({"hotel": "Grand Hotel"}, {"hotel": "Park Hotel"}, 'hotel "Park Hotel"'),
        ({"payee": "Acme Inc."}, {"payee": "Globex Inc."}, 'payee "Globex Inc."'),
        ({"item": "reading lamp"}, {"item": "floor lamp"}, 'item "floor lamp"'),
        ({"title": "reading lamp"}, {"title": "Kim"}, 'title "Kim"'),
        ({"items": [1, 2]}, {"items": [1]}, "items 1"),
        ({"legs": [{"seat": "1A"}]}, {"legs": [{"seat": "9F"}]}, 'legs.seat "9F"'),
        ({"to": "kim", "cc": "bo"}, {"to": "kim"}, "no cc"),
        ({"to": "kim"}, {"to": "kim", "force": True}, "force true"),
    ],
)
def test_an_argument_that_means_something_else_is_named(compare, good, new, said):
    (finding,) = compare([call("save", **new)], [call("save", **good)])
    assert finding.message.startswith(f"save got {said}, where")


def test_a_run_may_do_as_any_good_run_did_but_not_mix_them(compare):
    small, large = call("refund", order="A17", amount=5), call("refund", order="B42", amount=90)
    good = [ORDERS, small], [large]
    assert compare([small], *good) == compare([large], *good) == []
    assert "got amount 90" in compare([call("refund", order="A17", amount=90)], *good)[0].message
    assert "made more than 1 change" in compare([small, large], *good)[0].message


def test_a_file_may_take_more_edits_but_a_mail_is_sent_once(compare):
    edits = [call("edit_file", path="a.py", new=f"import {name}") for name in ("os", "re")]
    assert compare(edits, edits[:1]) == []
    again = call("send_mail", to="kim@shop.test", body="We have paid.")
    assert "a second time" in compare([MAIL, again], [MAIL])[0].message


def test_a_date_on_which_good_runs_differ_is_free(compare):
    first, second, third = ([call("pay", amount=4, day=f"2024-05-0{n}")] for n in (1, 2, 3))
    assert compare(third, first, second) == []
    assert len(compare(third, first, first)) == 1


def test_an_argument_that_some_good_run_left_out_may_be_left_out(compare):
    good = [call("book", seat="1A", meal="fish")], [call("book", seat="2B")]
    assert compare([call("book", seat="1A")], *good) == []
    assert "meal" in compare([call("book", seat="1A", meal="veal")], *good)[0].message


def test_tomorrow_is_still_tomorrow_a_week_later(compare):
    good = [call("book", day="2027-01-03")]
    assert compare([call("book", day="2027-01-10")], good, at=7 * DAY) == []
    assert len(compare([call("book", day="2027-01-11")], good, at=7 * DAY)) == 1


def test_the_id_of_a_record_that_the_run_created_may_differ(compare):
    def calls(created, used):
        return [call("create_ticket", {"id": created}), call("assign", ticket_id=used)]

    assert compare(calls(8, 8), calls(7, 7)) == []
    assert compare(calls(8, 3), calls(7, 7))[0].span == "c1"


def test_a_uuid_that_good_runs_also_saw_counts(compare):
    ids = [str(uuid.uuid4()), str(uuid.uuid4())]
    right, wrong = ([call("list_users", ids), call("delete_user", id=each)] for each in ids)
    assert compare(right, right) == []
    assert compare(wrong, right)[0].span == "c1"


def test_an_answer_with_no_tool_is_a_warning_if_each_good_run_needed_one(compare):
    assert "without a tool call that worked" in compare([], [ORDERS], [POLICY])[0].message
    assert compare([], [ORDERS], []) == []


def test_only_the_first_difference_is_a_finding_and_it_lists_the_rest(compare):
    (finding,) = compare([OTHER, call("delete_account")], [REFUND, MAIL])
    assert (finding.span, finding.related) == ("c0", ("c1", "reply"))
    assert finding.evidence["this_run"] == {"order": "B42"}
    assert finding.evidence["good_run"] == {"order": "A17"}
    added, skipped = finding.evidence["later"]
    assert "delete_account" in added and "send_mail" in skipped


def test_a_run_that_lost_lines_is_not_said_to_have_skipped_anything(compare):
    assert compare([], [REFUND], incomplete=True) == []
    assert len(compare([OTHER], [REFUND], incomplete=True)) == 1


@pytest.mark.parametrize(
    ("name", "description", "effect"),
    [
        ("getPost", "", "read"),
        ("slack_list_channels", "", "read"),
        ("add_to_list", "", "write"),
        ("get_or_create_user", "", "write"),
        ("check_in", "", "write"),
        ("wiki", "Searches the encyclopedia.", "read"),
        ("weather", "The weather in a city.", "read"),
        ("mailer", "A tool that sends mail.", "write"),
        ("erstatten", "Erstattet eine Bestellung.", None),
    ],
)
def test_reads_are_told_from_writes(name, description, effect):
    assert effect_of(name, description) == effect


def test_a_real_agent_s_defaults_hints_and_subagents_are_heeded(tmp_path):
    def refund(order: str, notify: bool = True) -> str:
        """Pay an order back."""
        return "done"

    def bestand(artikel: str) -> int:
        """Zählt den Bestand."""
        return 3

    def run(path, brief, *calls):
        stock = StructuredTool.from_function(bestand, metadata={"readOnlyHint": True})
        clerk = react(model(*calls, "Done."), [refund, stock])

        def delegate(brief: str) -> str:
            """Hand a job over."""
            return clerk.invoke({"messages": [("user", brief)]})["messages"][-1].content

        return trace(tmp_path / path, react(model(ask("delegate", brief=brief), "OK"), [delegate]))

    run("good.jsonl", "Refund", ask("refund", order="A17"))
    baseline = baseline_in(tmp_path / "good.jsonl")
    same = ask("bestand", artikel="Lampe"), ask("refund", order="A17", notify=True)
    assert baseline.compare(run("same.jsonl", "Repay", *same)) == []
    silent = run("silent.jsonl", "Repay", ask("refund", order="A17", notify=False))
    (finding,) = baseline.compare(silent)
    assert silent.by_id[finding.span].name == "refund"
    assert "got notify false" in finding.message


TEXTS = st.text(max_size=12) | st.sampled_from(["NaN", "2024-13-45", "[1,", " ", "1e999", "The A"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e30, 1e30) | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "title", "error", ""]), inner)
    ),
    max_leaves=6,
)
CALLS = st.lists(st.tuples(st.sampled_from(["get_a", "save", "§"]), VALUES, VALUES), max_size=5)


@settings(max_examples=60, deadline=None)
@given(st.lists(CALLS, min_size=1, max_size=3))
def test_a_good_run_never_differs_from_a_baseline_that_holds_it(tmp_path_factory, runs):
    path = tmp_path_factory.mktemp("any") / "good.jsonl"
    for number, calls in enumerate(runs):
        write(path, span("root", trace=f"t{number}", took=9, input="Go"))
        for at, (name, arguments, result) in enumerate(calls):
            fields = {"name": name, "kind": "tool", "input": arguments, "output": result}
            write(path, span(f"c{at}", "root", trace=f"t{number}", at=at, **fields))
    baseline = baseline_in(path)
    assert [finding for run in load(path) for finding in baseline.compare(run)] == []
