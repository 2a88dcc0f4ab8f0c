"""MLflow's traces, in each form that a user gets them in. `test_recorded` has the demo's agents."""

import json

import pytest
import requests
from support.foreign import RECORDED, all_spans, listening, otlp, otlp_span, read
from support.logs import T0, rows, tracetui, write

from tracetui.spans import Usage, load

SAVED, SENT = RECORDED / "mlflow.jsonl", RECORDED / "mlflow-otlp.jsonl"
LINES = SAVED.read_text(encoding="utf-8").splitlines()
TRACES = list(map(json.loads, LINES))
ROWS = [trace["info"] | trace["data"] | {"trace": json.dumps(trace)} for trace in TRACES]
COLUMNS = list(ROWS[0])


def typed(value):
    if isinstance(value, dict):
        return {"kvlist_value": {"values": [{"key": k, "value": typed(value[k])} for k in value]}}
    if isinstance(value, list):
        return {"array_value": {"values": list(map(typed, value))}}
    names = {str: "string", bool: "bool", int: "int", float: "double"}
    return {} if value is None else {f"{names[type(value)]}_value": value}


def from_rest(trace):
    """There, attributes are typed values and not JSON text."""
    spans = []
    for span in trace["data"]["spans"]:
        values = {key: json.loads(text) for key, text in span["attributes"].items()}
        spans.append(span | {"attributes": typed(values)["kvlist_value"]["values"]})
    return {"trace_info": trace["info"], "spans": spans}


FORMS = {
    "a list of to_dict": TRACES,
    "mlflow traces search": {"traces": TRACES, "next_page_token": None},
    "REST batchGet": {"traces": list(map(from_rest, TRACES))},
    "REST get": [{"trace": from_rest(trace)} for trace in TRACES],
    "frame": {name: {at: row.get(name) for at, row in enumerate(ROWS)} for name in COLUMNS},
    "frame by records": ROWS,
    "frame by index": dict(enumerate(ROWS)),
    "frame as a table": {"schema": {"fields": []}, "data": ROWS},
    "frame, split": {"columns": COLUMNS, "data": [list(map(row.get, COLUMNS)) for row in ROWS]},
}


@pytest.fixture(scope="module")
def spans():
    return all_spans(SAVED)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form, spans, tmp_path):
    (file := tmp_path / "traces.json").write_text(json.dumps(FORMS[form], indent=2))
    assert all_spans(file) == spans


@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_of_what_to_json_returns(indent, spans, tmp_path):
    (file := tmp_path / "traces.json").write_text(json.dumps(LINES, indent=indent))
    assert all_spans(file) == spans


def test_mlflows_own_cost_is_believed():
    costs = [
        json.loads(trace["info"]["trace_metadata"]["mlflow.trace.cost"]) for trace in TRACES[:2]
    ]
    read_costs = [sum(call.cost for call in run.calls.billed) for run in load(SAVED)[:2]]
    assert read_costs == pytest.approx([cost["total_cost"] for cost in costs])


def test_a_run_is_found_by_mlflows_id():
    [root, *_] = rows("show", SAVED, "--run", wanted := TRACES[1]["info"]["trace_id"])
    assert f"tr-{root['trace']}" == wanted


def test_the_artifact_has_the_spans_alone(tmp_path):
    (file := tmp_path / "traces.json").write_text(json.dumps(TRACES[0]["data"]))
    assert load(file)[0].summary.usage == load(SAVED)[0].summary.usage


def test_a_session_tags_and_assessments_go_to_the_root(tmp_path):
    verdict = {"assessment_name": "correct", "feedback": {"value": False}}
    info = {"trace_metadata": {"mlflow.trace.session": "s1"}, "tags": {"release": "1.0"}}
    [run] = load(write(tmp_path / "t", TRACES[0] | {"info": info | {"assessments": [verdict]}}))
    assert run.summary.thread == "s1"
    assert (run.root.meta["release"], run.root.meta["assessments"]) == ("1.0", [verdict])


def test_a_search_that_is_not_whole_says_so(tmp_path):
    page = write(tmp_path / "page", {"traces": TRACES, "next_page_token": "more"})
    assert "the MLflow export is not whole" in tracetui("runs", page).stderr
    heads = write(tmp_path / "heads", {"traces": [trace["info"] for trace in TRACES]})
    assert "it lists traces without their spans" in tracetui("runs", heads).stderr


def test_autolog_into_listen(tmp_path):
    with listening(log := tmp_path / "run.jsonl") as url:
        for line in SENT.read_bytes().splitlines():
            requests.post(url, json=json.loads(line)).raise_for_status()
    by_hand, claude, agent = load(log)

    kinds = [span.kind for span in by_hand.spans]
    assert kinds == ["graph", "retriever", "model", "tool", "model"]
    asked, streamed = by_hand.calls.models
    assert asked.output["tool_calls"][0]["args"] == by_hand.spans[3].input == {"city": "Paris"}
    assert (streamed.output["content"], streamed.finish) == ("It is mild.", "stop")
    assert streamed.start < streamed.first_token <= streamed.end
    assert (by_hand.summary.usage, by_hand.root.meta["release"]) == (Usage(200, 20), "1.0")

    assert (claude.root.provider, claude.root.usage) == ("anthropic", Usage(100, 10, 30))
    assert rows("runs", log)[1]["cost"] == pytest.approx((70 * 3 + 30 * 0.3 + 10 * 15) / 1e6)

    # Both LangChain's autolog and Anthropic's record each call, and only the first has its reply.
    assert [call.name for call in agent.calls.models] == ["ChatAnthropic"] * 2
    assert (agent.summary.usage, agent.summary.thread) == (Usage(200, 20, 60), "trip-1")
    assert [node.wrote for node in agent.root.children] == [["messages"]] * 3
    assert agent.calls.models[0].tools[0]["parameters"]["required"] == ["city"]
    assert {each.rule for run in load(log) for each in run.findings} <= {"gap"}


def encoded(kind, **attributes):
    named = {f"mlflow.{key.replace('_', '.')}": value for key, value in attributes.items()}
    named |= {"mlflow.traceRequestId": "tr-1", "mlflow.spanType": kind}
    return {key: json.dumps(value) for key, value in named.items()}


def of_mlflow_2(number, name, attributes, events=()):
    return {
        "name": name,
        "context": {"span_id": f"0x{number:016x}", "trace_id": f"0x{7:032x}"},
        "parent_id": f"0x{1:016x}" if number > 1 else None,
        "start_time": (T0 + number) * 1000,
        "end_time": (T0 + 9) * 1000,
        "status_code": "OK",
        "attributes": attributes,
        "events": list(events),
    }


def test_mlflow_2_numbers_names_that_repeat(tmp_path):
    spans = [
        of_mlflow_2(1, "main", encoded("AGENT")),
        *[of_mlflow_2(1 + n, f"search_{n}", encoded("TOOL")) for n in (1, 2)],
        *[
            of_mlflow_2(3 + n, f"step_{n}", encoded("UNKNOWN", spanFunctionName=f"step_{n}"))
            for n in (1, 2)
        ],
        of_mlflow_2(6, "top_1", encoded("TOOL")),
    ]
    found = read(tmp_path / "t", {"info": {"request_id": "7"}, "data": {"spans": spans}})
    assert [span.name for span in found] == [
        "main",
        "search",
        "search",
        "step_1",
        "step_2",
        "top_1",
    ]


def test_mlflow_2_has_a_streams_tokens_only_in_its_last_chunk(tmp_path):
    last = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}
    chunk = {"name": "mlflow.chunk.item.0", "timestamp": T0 + 5}
    chunk["attributes"] = {"mlflow.chunk.value": json.dumps(last)}
    call = encoded("CHAT_MODEL", spanInputs={"model": "m", "input": "Hi"}, spanOutputs="Hello")
    [span] = read(tmp_path / "t", {"spans": [of_mlflow_2(1, "Completions", call, [chunk])]})
    assert (span.usage, span.first_token, span.output["content"]) == (Usage(9, 2), T0 + 5, "Hello")


def test_its_own_messages_stand_in_for_a_request_of_no_known_shape(tmp_path):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    call = encoded("LLM", spanInputs={"question": "Hi"}, spanOutputs=1, chat_messages=messages)
    [span] = read(tmp_path / "t", otlp(otlp_span(1, None, call)))
    assert [*span.input, span.output] == messages
    assert span.meta["raw_input"] == {"question": "Hi"}


def test_an_embedding_has_its_tokens_in_its_reply(tmp_path):
    reply = {"data": [], "usage": {"prompt_tokens": 5}}
    call = encoded("EMBEDDING", spanInputs={"model": "text-embedding-3-small"}, spanOutputs=reply)
    [span] = read(tmp_path / "t", otlp(otlp_span(1, None, call)))
    assert (span.kind, span.usage) == ("embedding", Usage(5, 0))
    assert span.model == "text-embedding-3-small"
    assert rows("runs", tmp_path / "t")[0]["cost"] == pytest.approx(5 * 0.02 / 1e6)
    assert " <$0.000001 " in tracetui("runs", tmp_path / "t").stdout


@pytest.mark.parametrize("has_ended", [True, False])
def test_a_key_across_a_generators_chunks_is_masked_whole(tmp_path, has_ended):
    pieces = ["my key sk-", "proj-Zq81mXw47Rt", "Yb02LpKd93VnHs65", " is lost"]
    chunks = [
        {"name": f"mlflow.chunk.item.{number}", "timestamp": T0 + number}
        | {"attributes": {"mlflow.chunk.value": json.dumps(piece)}}
        for number, piece in enumerate(pieces)
    ]
    attributes = encoded("UNKNOWN", **{"spanOutputs": pieces} if has_ended else {})
    [span] = read(tmp_path / "t", {"spans": [of_mlflow_2(1, "answer", attributes, chunks)]})
    assert span.output == "".join(pieces)
    exported = tracetui("export", tmp_path / "t").stdout
    assert "my key [secret:" in exported and "Zq81" not in exported and "Yb02" not in exported


def test_a_query_takes_a_traces_id_as_mlflow_writes_it():
    trace = TRACES[1]["info"]["trace_id"]
    assert ["tr-" + run["trace"] for run in rows("runs", SAVED, "--where", f"run:{trace}")] == [
        trace
    ]
