"""Each call and each token counts once, in the built run and in the index."""

import pytest
from support.foreign import otlp, otlp_span
from support.logs import end, span, start, write

from tracetui.spans import load
from tracetui.spans.log import Log

USED = {"input": 900, "output": 70}
SEEN_BY_FRAMEWORK = {"meta": {"scope": {"name": "openinference.instrumentation.langchain"}}}
SEEN_BY_SDK = {"meta": {"scope": {"name": "anthropic"}}}


def call(id, name, *, at, took, parent="root", **fields):
    fields = {"kind": "model", "model": "claude-sonnet-4-5", "usage": USED, "name": name} | fields
    return span(id, parent, at=at, took=took, **fields)


def counted(path, *lines):
    with Log([write(path, *lines)]) as log:
        log.read_all()
        summary = log.summary("t")
        assert summary == log.run("t").summary
    return summary.model_calls, summary.usage and summary.usage.total


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        (SEEN_BY_FRAMEWORK, SEEN_BY_SDK),
        ({}, {"response_id": "msg_1", "model": "claude-sonnet-4-5-20250929"}),
        ({"response_id": "msg_1", "usage": None}, {"response_id": "msg_1"}),
    ],
)
def test_a_call_that_two_instrumentations_saw_counts_once(path, outer, inner):
    lines = [call("a", "Chat", at=1, took=8, **outer), call("b", "sdk", at=2, took=5, **inner)]
    assert counted(path, span("root", took=10), *lines) == (1, 970)


@pytest.mark.parametrize(
    "inner",
    [{"name": "Chat"}, {"response_id": "msg_2"}, {"model": "gpt-4o"}, {"at": 9}, {"took": 9}],
)
def test_calls_that_only_look_alike_count_twice(path, inner):
    second = call("b", **{"name": "sdk", "at": 2, "took": 5} | inner)
    first = call("a", "Chat", at=1, took=8, response_id="msg_1")
    assert counted(path, span("root", took=20), first, second) == (2, 1940)


@pytest.mark.parametrize(
    ("first", "second"),
    [({}, {}), (SEEN_BY_SDK, SEEN_BY_SDK), (SEEN_BY_SDK, SEEN_BY_SDK | {"response_id": "msg_1"})],
)
def test_two_judges_with_equal_counts_are_two_calls(path, first, second):
    judges = call("a", "strict", at=1, took=8, **first), call("b", "kind", at=2, took=5, **second)
    assert counted(path, span("root", took=10), *judges) == (2, 1940)


@pytest.mark.parametrize(("scopes", "calls"), [(["langchain", "sdk"], 1), (["sdk", "sdk"], 2)])
def test_in_otlp_the_scopes_tell_one_call_from_two(path, scopes, calls):
    chat = {"gen_ai.request.model": "gpt-4o", "gen_ai.usage.input_tokens": 5}
    ended = otlp_span(9)["endTimeUnixNano"]
    spans = [otlp_span(n, 1, chat, name=f"chat {n}", endTimeUnixNano=ended) for n in (2, 3)]
    lines = [otlp(each) for each in spans]
    for line, scope in zip(lines, scopes, strict=True):
        line["resourceSpans"][0]["scopeSpans"][0]["scope"] = {"name": scope}
    with Log([write(path, otlp(otlp_span(1)), *lines)]) as log:
        log.read_all()
        [trace] = log.traces()
        assert log.summary(trace).model_calls == log.run(trace).summary.model_calls == calls


def test_equal_calls_side_by_side_that_were_each_seen_twice(path):
    outer = [call(f"a{n}", "Chat", at=1, took=8, **SEEN_BY_FRAMEWORK) for n in range(3)]
    inner = [call(f"b{n}", "sdk", at=2, took=5, **SEEN_BY_SDK) for n in range(3)]
    assert counted(path, span("root", took=10), *outer, *inner) == (3, 3 * 970)


@pytest.mark.parametrize(
    ("usages", "total"),
    [([], 5000), ([None], 5000), ([USED, None], 5000), ([USED], 970), ([USED] * 6, 5820)],
)
def test_an_agent_adds_only_the_tokens_that_its_calls_do_not_show(path, usages, total):
    agent = span("root", took=99, kind="graph", usage={"input": 4000, "output": 1000})
    calls = [call(str(n), "Chat", at=n, took=1, usage=usage) for n, usage in enumerate(usages)]
    assert counted(path, agent, *calls) == (len(usages), total)


def test_an_agents_total_in_events(path):
    lines = [start("root", kind="graph"), start("chat", "root", kind="model"), end("chat")]
    assert counted(path, *lines, end("root", root=True, usage=USED)) == (1, 970)


def test_a_request_within_a_call_repeats_its_tokens(path):
    request = span("request", "a", at=1, kind="chain", usage=USED)
    assert counted(path, call("a", "Chat", at=0, took=5, parent=None), request) == (1, 970)


def test_a_functions_tokens_are_kept_for_budgets(path):
    (run,) = load(write(path, span("embed", usage=USED)))
    assert (run.usage, [span.name for span in run.calls.unbilled]) == (None, ["embed"])


def test_an_embedding_has_tokens_and_is_no_model_call(path):
    lines = [start("root"), start("embed", "root", kind="embedding"), end("embed", usage=USED)]
    lines += [start("chat", "root", kind="model"), end("chat", usage=USED)]
    assert counted(path, *lines, end("root", root=True)) == (1, 1940)


def test_retries_add_no_calls(path):
    failed = {"usage": None, "error": "RateLimitError", "http_status": 429}
    lines = [
        call("first", "Chat", at=0, took=1, **failed),
        call("given up", "Chat", at=1, took=1, **failed),
        call("second", "Chat", at=2, took=1, attempt=2, **failed),
        call("third", "Chat", at=4, took=1, attempt=3),
    ]
    assert counted(path, span("root", took=9), *lines) == (2, 970)
    assert [span.id for span in load(path)[0].calls.retried] == ["first", "second"]
