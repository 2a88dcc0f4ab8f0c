"""Logs that any language writes with one `print`."""

import json

import pytest
from support.logs import T0, span, write

from tracetui.spans import Usage, load
from tracetui.spans.log import Log
from tracetui.spans.model.events import EVENT_ONLY


def tree(run):
    return [(each.depth, each.name) for each in run.spans]


def test_a_name_and_a_start_are_enough(path):
    write(path, {"name": "b", "start": T0 + 5, "end": T0 + 9}, {"name": "a", "start": T0})
    (run,) = load(path)
    assert [(s.name, s.kind, s.status) for s in run.spans] == [
        ("a", "function", "unfinished"),
        ("b", "function", "ok"),
    ]
    assert [s.id for s in run.spans] == [s.id for s in load(path)[0].spans]


def test_identical_lines_with_no_id_are_two_spans(path):
    write(path, *[{"name": "tick", "start": T0}] * 2)
    assert len({s.id for s in load(path)[0].spans}) == 2


def test_an_error_sets_the_status(path):
    write(path, span("a", error="ValueError: boom"), span("b", "a", error=""))
    assert [s.status for s in load(path)[0].spans] == ["error", "ok"]


def test_spans_with_no_trace_join_their_parents_run_in_any_order(path):
    write(
        path,
        span("leaf", "middle", at=2, trace=None),
        span("other", at=9, trace=None),
        span("middle", "top", at=1, trace=None),
        span("top", trace=None),
        span("guest", "host", at=21, trace=None),
        span("host", at=20, trace="named"),
    )
    assert [(run.trace, tree(run)) for run in load(path)] == [
        ("top", [(0, "top"), (1, "middle"), (2, "leaf")]),
        ("other", [(0, "other")]),
        ("named", [(0, "host"), (1, "guest")]),
    ]


@pytest.mark.parametrize(
    "time",
    [
        1798884000.25,
        1798884000250,
        1798884000250000,
        1798884000250000000,
        "1798884000250000000",
        "1798884000.25",
        "2027-01-02T10:00:00.25Z",
        "2027-01-02t10:00:00.250000000z",
        "2027-01-02 10:00:00,250",
        "2027-01-02T11:00:00.25+01:00",
        "2027-01-02T11:00:00.25+0100",
        "2027/01/02 10:00:00.25 UTC",
    ],
)
def test_every_spelling_of_a_time(path, time):
    (run,) = load(write(path, {"name": "a", "start": time, "end": time}))
    assert (run.root.start, run.root.end) == (T0 + 250_000, T0 + 250_000)


def test_an_ambiguous_date_is_not_guessed(path):
    write(path, span("a"), {"name": "b", "start": "01/02/2027 10:00"})
    with pytest.warns(match="run.jsonl:2: .*'01/02/2027 10:00' is not a time"):
        assert tree(load(path)[0]) == [(0, "a")]


def test_odd_fields_are_converted_or_kept(path):
    line = span(7, kind="LLM", status="Success", attempt="2", wrote="docs", colour="red", step=[])
    write(path, line | {"usage": {"prompt_tokens": "3", "completion_tokens": 4}, "meta": {"a": 1}})
    root = load(path)[0].root
    assert (root.id, root.name, root.kind, root.status) == ("7", "7", "model", "ok")
    assert (root.attempt, root.wrote, root.usage) == (2, ["docs"], Usage(3, 4))
    given = {"prompt_tokens": "3", "completion_tokens": 4}
    assert root.meta == {"a": 1, "colour": "red", "step": [], "usage": given}


def test_what_pythons_json_writes_is_read(path):
    write(path, span("a", input={"x": float("nan"), "text": "half \ud83d", "big": 2**80}))
    assert load(path)[0].root.input == {"x": "NaN", "text": "half \ud83d", "big": 2**80}


def test_a_span_written_twice_is_one_and_its_later_end_wins(path):
    write(path, span("a", output="done", took=5), span("a", took=None, status="running", input="q"))
    (only,) = load(path)[0].spans
    assert (only.status, only.input, only.output) == ("ok", "q", "done")


def test_two_spans_with_one_id_are_both_kept(path):
    write(path, span("r"), span("x", "r", at=1), span("x", "r", at=2, name="y"))
    assert [s.id for s in load(path)[0].spans] == ["r", "x", "x~2"]


def test_a_cycle_of_parents_is_broken(path):
    write(path, span("a", "b"), span("b", "a", at=1), span("self", "self", at=2))
    (run,) = load(path)
    assert tree(run) == [(0, "b"), (1, "a"), (0, "self")]
    assert run.by_id["b"].parent == "a (in a cycle)"


def test_an_end_before_its_start_is_kept_aside(path):
    root = load(write(path, span("a", took=-3)))[0].root
    assert (root.duration, root.meta) == (0, {"end_before_start": T0 - 3000})


def test_a_wrapper_does_not_repeat_a_call(path):
    usage = {"input": 10, "output": 5}
    write(
        path,
        span("outer", kind="model", usage=usage),
        span("between", "outer"),
        span("inner", "between", kind="model", usage=usage),
        span("tool", "outer", kind="tool"),
        span("own call", "tool", kind="model", usage=usage),
    )
    summary = load(path)[0].summary
    assert (summary.model_calls, summary.usage) == (2, Usage(20, 10))


def test_nesting_has_no_limit(path):
    write(path, *[span(str(n), str(n - 1) if n else None, at=n) for n in range(20_000)][::-1])
    assert load(path)[0].spans[-1].depth == 19_999


def test_spans_that_start_at_one_time_keep_the_order_of_the_file(path):
    write(path, span("root"), *[span(str(n), "root", input="x" * 999) for n in range(500)])
    assert [child.id for child in load(path)[0].root.children] == [str(n) for n in range(500)]


@pytest.mark.parametrize(
    "fields",
    [
        {"id": 1, "start": 5, "end": 6.5},
        {"start": "2027-01-02T10:00:00.123456789Z"},
        {"id": 1, "start": "9999-12-31T23:59:59Z"},
        {"end": 0},
        {"end": "0001-01-01T00:00:00Z"},
        {"thread_id": "abc"},
        {"asked": "Why?"},
        {"kind": "model", "usage": {"input": 1e400, "output": 1}},
    ],
)
def test_the_run_list_agrees_with_the_run(path, fields):
    with Log([write(path, {"name": "a", "start": T0} | fields)]) as log:
        log.read_all()
        [trace] = log.traces()
        assert log.summary(trace) == log.run(trace).summary


@pytest.mark.parametrize(
    "text", ["Sat, 02 Jan 2027 10:00:00 GMT", "2027-01-02T11:00+01:00[Europe/Paris]", "1.798884e9"]
)
def test_other_languages_times(path, text):
    assert load(write(path, {"name": "a", "start": text}))[0].root.start == T0


def test_fields_that_only_events_have_are_kept(path):
    fields = {"time": 3, "text": "hi", "value": [4], "ref": "r"}
    assert load(write(path, span("a", **fields)))[0].root.meta == fields


def test_a_providers_usage_keeps_its_cached_tokens(path):
    given = {
        "prompt_tokens": 9,
        "completion_tokens": 2,
        "prompt_tokens_details": {"cached_tokens": 4},
    }
    assert load(write(path, span("a", kind="model", usage=given)))[0].usage == Usage(9, 2, 4)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("ok", ["OK", "Succeeded", "done", "STATUS_CODE_OK", {"code": "UNSET"}, 200, 0, True, ""]),
        ("error", ["FAIL", "errored", "timed out", "StatusCode.ERROR", 503, False]),
        ("cancelled", ["canceled", "skipped"]),
        ("running", ["in_progress"]),
    ],
)
def test_other_words_for_a_status(path, status, words):
    write(path, *[span("job", trace=str(n), status=word) for n, word in enumerate(words)])
    assert [run.status for run in load(path)] == [status] * len(words)


@pytest.mark.parametrize("word", ["declined_by_bank", 1, ["ok"]])
def test_an_unknown_status_is_not_good_news(path, word):
    (run,) = load(write(path, span("pay", status=word)))
    assert (run.status, run.root.meta) == ("error", {"status": word})
    assert run.root.error.startswith("unknown status: ")


@pytest.mark.parametrize("key", EVENT_ONLY)
def test_a_key_that_only_events_have_is_the_users_own(path, key):
    said = "reasoning" if key in ("text", "part", "ref", "level", "logger") else 3
    assert load(write(path, span("a", **{key: said})))[0].root.meta == {key: said}


@pytest.mark.parametrize(("said", "cost"), [("0.25", 0.25), (float("nan"), None), ("n/a", None)])
def test_a_reported_cost_is_a_number_or_unknown(path, said, cost):
    (run,) = load(write(path, span("chat", kind="Model.", cost=said)))
    assert (run.root.kind, run.root.cost) == ("model", cost)


def test_a_blank_line_does_not_hide_that_two_spans_share_another(path):
    first, second, third = (json.dumps(span("a", trace=trace)) for trace in "tuv")
    write(path, first + second, "", third)
    assert [run.trace for run in load(path)] == ["t", "u", "v"]
