"""Each format's ways of spelling ids, times, parents and errors."""

import base64
import json

import pytest
from support.foreign import TRACE, otlp, otlp_span, pairs, read, span_id
from support.logs import T0, rows, tracetui, write

from tracetui.spans import Usage, load

START, END = "2027-01-02T10:00:00Z", "2027-01-02T10:00:01Z"
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 7}


def in_base64(text):
    return base64.b64encode(bytes.fromhex(text)).decode()


def snake(span):
    names = {"traceId": "trace_id", "spanId": "span_id", "parentSpanId": "parent_span_id"}
    names |= {"startTimeUnixNano": "start_time_unix_nano", "endTimeUnixNano": "end_time_unix_nano"}
    return {names.get(key, key): value for key, value in span.items()}


CHILD = otlp_span(0xAB, 1, CHAT, status={"code": 2, "message": "boom"})
IDS = ("traceId", "spanId", "parentSpanId")
OTLP_SPELLINGS = {
    "plain": otlp(CHILD),
    "upper case": otlp(CHILD | {key: CHILD[key].upper() for key in IDS}),
    "base64": otlp(CHILD | {key: in_base64(CHILD[key]) for key in IDS}),
    "enum names": otlp(CHILD | {"status": {"code": "STATUS_CODE_ERROR", "message": "boom"}}),
    "numbers": otlp(CHILD | {"startTimeUnixNano": int(CHILD["startTimeUnixNano"])}),
    "Tempo": {"batches": [{"instrumentationLibrarySpans": [{"spans": [CHILD]}]}]},
    "Tempo's second API": {"trace": otlp(CHILD)},
    "Jaeger's third API": {"result": otlp(CHILD)},
    "field names": {"resource_spans": [{"scope_spans": [{"spans": [snake(CHILD)]}]}]},
}


@pytest.mark.parametrize("document", OTLP_SPELLINGS.values(), ids=OTLP_SPELLINGS)
@pytest.mark.parametrize("indent", [None, 2])
def test_otlp_spellings(path, document, indent):
    root, child = read(path, json.dumps(document, indent=indent), otlp(otlp_span(1)))
    assert (child.trace, child.id, child.parent) == (TRACE, span_id(0xAB), root.id)
    assert (child.start, child.duration) == (T0 + 171_000, 500)
    assert (child.kind, child.usage, child.error) == ("model", Usage(7, 0), "boom")


def test_what_has_no_field_goes_to_meta(path):
    values = [
        {"key": "list", "value": {"arrayValue": {"values": [{"doubleValue": 0.5}]}}},
        {"key": "map", "value": {"kvlistValue": {"values": pairs({"on": False})}}},
        {"key": "zero", "value": {"intValue": "0"}},
    ]
    link = {"traceId": TRACE, "spanId": span_id(9)}
    span = otlp_span(events=[("retrying", {"after": 2})], kind=3, links=[link], traceState="a=b")
    [span] = read(path, otlp(span | {"attributes": values}))
    assert span.meta == {
        "list": [0.5],
        "map": {"on": False},
        "zero": 0,
        "events": [{"name": "retrying", "time": T0 + 1000, "attributes": {"after": 2}}],
        "links": [link],
        "traceState": "a=b",
        "span.kind": "client",
        "resource": {"service.name": "shop"},
    }


def test_a_bad_span_does_not_lose_its_batch(path):
    broken = {"openinference.span.kind": "LLM", "llm.tools.0": 5}
    root, undated, odd = read(
        path,
        otlp(
            otlp_span(1),
            otlp_span(2, 1, startTimeUnixNano="soon", status=[1]),
            otlp_span(3, 1, broken),
        ),
    )
    assert root.status == "ok"
    assert undated.meta["unreadable_start"] == "soon"
    assert odd.meta["llm.tools.0"] == 5 and "unreadable" in odd.meta


def test_a_clock_that_began_at_zero_keeps_its_durations(path):
    span = otlp_span(startTimeUnixNano="1000000000", endTimeUnixNano="3500000000")
    assert read(path, otlp(span))[0].duration == 2_500_000


def test_a_span_that_comes_twice_counts_once(path):
    batch = otlp(otlp_span(2, 1, CHAT))
    assert len(read(path, batch, otlp(otlp_span(1)), batch)) == 2
    assert load(path)[0].usage == Usage(7, 0)


@pytest.mark.parametrize(
    ("thrown", "status"),
    [
        ("langgraph.errors.ParentCommand", "ok"),
        ("langgraph.errors.GraphInterrupt", "interrupted"),
        ("ValueError", "error"),
    ],
)
def test_a_handoff_or_a_pause_is_no_error(path, thrown, status):
    events = [("exception", {"exception.type": thrown, "exception.message": "x"})]
    [span] = read(path, otlp(otlp_span(events=events, status={"code": 2})))
    assert span.status == status


def test_jaeger(path):
    def span(number, tags, **fields):
        tags = [{"key": key, "value": value} for key, value in tags.items()]
        ids = {"traceID": TRACE, "spanID": span_id(number), "processID": "p1"}
        times = {"startTime": T0 + number, "duration": 40}
        return ids | times | {"operationName": "op", "tags": tags} | fields

    thrown = {"event": "exception", "exception.type": "OSError", "exception.stacktrace": "here"}
    logs = [{"timestamp": T0, "fields": [{"key": k, "value": v} for k, v in thrown.items()]}]
    above = [{"refType": "CHILD_OF", "traceID": TRACE, "spanID": span_id(1)}]
    spans = [span(2, CHAT | {"error": True}, references=above, logs=logs), span(1, {})]
    trace = {"spans": spans, "processes": {"p1": {"serviceName": "shop"}}, "warnings": ["skew"]}
    root, child = read(path, {"data": [trace]})
    assert (root.status, root.duration, root.meta) == (
        "ok",
        40,
        {"resource": {"service.name": "shop"}, "warnings": ["skew"]},
    )
    assert (child.parent, child.kind, child.error, child.traceback) == (
        root.id,
        "model",
        "OSError",
        "here",
    )


PHOENIX = {"name": "chat", "span_kind": "LLM", "start_time": START, "end_time": END}
PHOENIX_IDS = {"id": "U3Bhbjox", "context": {"trace_id": TRACE, "span_id": span_id(1)}}
COLUMNS = {"context.trace_id": TRACE, "context.span_id": span_id(1), "parent_id": None}
MESSAGES = [{"message.role": "user", "message.content": "Hi"}]
ROW = (
    PHOENIX
    | COLUMNS
    | {
        "attributes.llm.input_messages": MESSAGES,
        "attributes.llm.token_count.prompt": 7.0,
        "attributes.tool.name": None,
        "start_time": T0 // 1000,
    }
)
PHOENIX_SPELLINGS = {
    "REST": {
        "data": [
            PHOENIX
            | PHOENIX_IDS
            | {
                "attributes": {
                    "llm.input_messages.0.message.role": "user",
                    "llm.input_messages.0.message.content": "Hi",
                    "llm.token_count.prompt": 7,
                }
            }
        ]
    },
    "nested": PHOENIX
    | PHOENIX_IDS
    | {
        "attributes": {
            "llm": {
                "input_messages": [{"message": {"role": "user", "content": "Hi"}}],
                "token_count": {"prompt": 7},
            }
        }
    },
    "row": ROW,
    "columns": {key: {"0": value} for key, value in ROW.items()},
}


@pytest.mark.parametrize("document", PHOENIX_SPELLINGS.values(), ids=PHOENIX_SPELLINGS)
def test_phoenix(path, document):
    [span] = read(path, document)
    assert (span.id, span.kind, span.start, span.duration) == (span_id(1), "model", T0, 1_000_000)
    assert (span.input, span.usage) == ([{"role": "user", "content": "Hi"}], Usage(7, 0))


@pytest.mark.parametrize("order", [1, -1])
def test_langsmith_posts_and_patches_merge_in_any_order(path, order):
    run = {"id": "a", "trace_id": "a", "name": "chat"}
    post = {"run_type": "llm", "start_time": START[:-1], "inputs": {"prompts": ["Hi"]}}
    outputs = {
        "generations": [[{"text": "Hello"}]],
        "llm_output": {"token_usage": {"prompt_tokens": 3}},
    }
    patch = {"operation": "patch", "end_time": END[:-1], "outputs": outputs}
    [span] = read(path, *[run | post, run | patch][::order])
    assert (span.kind, span.status, span.start, span.duration) == ("model", "ok", T0, 1_000_000)
    assert (span.input[0]["content"], span.output["content"]) == ("Hi", "Hello")
    assert span.usage == Usage(3, 0)


def test_langsmith_children_take_their_place_from_nesting(path):
    tool = {"id": "b", "name": "find", "run_type": "tool", "start_time": START, "end_time": END}
    tool |= {"inputs": {"input": "{'city': 'Oslo'}"}, "error": "KeyError('Oslo')"}
    root = {
        "id": "a",
        "name": "app",
        "run_type": "chain",
        "start_time": START,
        "child_runs": [tool],
    }
    root, tool = read(path, root | {"extra": {"metadata": {"session_id": "s1"}}})
    assert (root.trace, root.status, root.meta["thread_id"]) == ("a", "unfinished", "s1")
    assert (tool.parent, tool.input, tool.error) == ("a", {"city": "Oslo"}, "KeyError: Oslo")


def observation(id, **fields):
    return {"id": id, "name": id, "type": "SPAN", "startTime": START, "endTime": END} | fields


def test_langfuse_usage_keys_add_up_and_a_download_counts_once(path):
    details = {
        "input": 10,
        "input_cache_read": 90,
        "output": 5,
        "output_reasoning": 20,
        "total": 125,
    }
    listed = [
        observation("top"),
        observation("call", type="GENERATION", usageDetails=details, parentObservationId="top"),
    ]
    trace = {
        "id": "t",
        "timestamp": START,
        "sessionId": "s1",
        "input": json.dumps(json.dumps({"q": "Hi"})),
    }
    root, call = read(path, {"trace": trace | {"observations": listed}, "observations": listed})
    assert (root.id, root.input, root.meta["thread_id"]) == ("top", {"q": "Hi"}, "s1")
    assert call.usage == Usage(100, 25, cached=90, reasoning=20)


def test_a_langfuse_trace_is_the_root_of_several_observations(path):
    listed = [
        observation("a"),
        observation("b", type="EVENT", endTime=None, level="ERROR", statusMessage="boom"),
    ]
    root, a, b = read(path, {"id": "t", "name": "chat", "observations": listed})
    assert (root.name, root.duration, a.parent, b.parent) == ("chat", 1_000_000, "t", "t")
    assert (b.duration, b.error) == (0, "boom")


def test_langfuse_observations_exported_one_by_one(path):
    row = {"trace_id": "t", "start_time": "2027-01-02 10:00:00.000", "level": "DEFAULT"}
    call = {
        "id": "b",
        "type": "GENERATION",
        "parent_observation_id": "a",
        "provided_model_name": "m",
    }
    root, call = read(path, row | call, row | {"id": "a", "type": "AGENT"})
    assert (root.kind, call.parent, call.model, call.start) == ("graph", "a", "m", T0)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"data": [{"id": 1}], "batches": [1]}, "not a span"),
        ({"resourceMetrics": []}, "it holds metrics, not spans"),
        ({"resourceSpans": "many"}, '"resourceSpans" is not a list of objects'),
        (otlp(otlp_span(startTimeUnixNano="01/02/2027", endTimeUnixNano=None)), "is not a time"),
    ],
)
def test_what_is_no_trace_gets_one_line_with_the_formats(path, document, cause):
    done = tracetui("runs", write(path, document))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr and "OTLP JSON" in done.stderr and "Langfuse" in done.stderr


def test_spans_of_one_line_that_name_no_trace_keep_to_their_own_runs(path):
    def root(number, question):
        return otlp_span(number, None, {"input.value": question}, traceId="")

    nameless = otlp_span(3, 2, CHAT, traceId="", spanId="")
    write(path, otlp(root(1, "Rain?"), root(2, "Snow?"), nameless))
    listed = [(run["asked"], run["spans"]) for run in rows("runs", path)]
    assert listed == [("Rain?", 1), ("Snow?", 2)]
    assert [len(run.spans) for run in load(path)] == [1, 2]


GO_CHAT = [{"Key": key, "Value": {"Type": "ANY", "Value": item}} for key, item in CHAT.items()]
SDK_SPANS = {
    "go": {"Name": "n", "SpanContext": {"TraceID": TRACE, "SpanID": span_id(2)}}
    | {"Parent": {"SpanID": span_id(1)}, "StartTime": START, "EndTime": END}
    | {"Attributes": GO_CHAT, "Status": {"Code": "Error", "Description": "boom"}},
    "javascript": {"name": "n", "spanContext": {"traceId": TRACE, "spanId": span_id(2)}}
    | {"parentSpanContext": {"spanId": span_id(1)}, "attributes": CHAT}
    | {"startTime": [T0 // 10**6, 0], "endTime": [T0 // 10**6 + 1, 0]}
    | {"status": {"code": 2, "message": "boom"}},
    "python": {"name": "n", "context": {"trace_id": int(TRACE, 16), "span_id": 2}}
    | {"parent": {"span_id": 1}, "start_time": T0 * 1000, "end_time": END, "attributes": CHAT}
    | {"status": {"status_code": "error", "description": "boom"}},
    "flat": {"name": "n", "trace_id": TRACE, "span_id": span_id(2), "parent_span_id": span_id(1)}
    | {"start_time": START, "end_time": END, "attributes": CHAT}
    | {"status": {"code": "ERROR", "message": "boom"}},
}


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("sdk", SDK_SPANS)
def test_spans_as_an_sdk_holds_them(path, sdk, listed):
    line = SDK_SPANS[sdk] | {"team": "blue"}
    [each] = read(path, {"spans": [line]} if listed else line)
    assert (each.trace, each.id, each.parent) == (TRACE, span_id(2), span_id(1))
    assert (each.name, each.start, each.duration, each.error) == ("n", T0, 10**6, "boom")
    assert (each.kind, each.usage, each.meta["team"]) == ("model", Usage(7, 0), "blue")


def test_a_langsmith_patch_with_a_providers_reply_and_no_id(path):
    run_id = "dc34609e-0000-4000-8000-000000000001"
    order = {"dotted_order": f"20270102T100000000000Z{run_id}"}
    post = order | {"id": run_id, "name": "chat", "run_type": "llm", "start_time": START}
    reply = {"choices": [{"message": {"role": "assistant", "content": "Hi"}}]}
    reply["usage"] = {"prompt_tokens": 9, "completion_tokens": 2}
    [each] = read(path, {"post": [post], "patch": [order | {"end_time": END, "outputs": reply}]})
    assert (each.status, each.output["content"], each.usage) == ("ok", "Hi", Usage(9, 2))
