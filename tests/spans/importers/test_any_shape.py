"""No shape of JSON breaks a reader, and the index always agrees with the opened run."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.foreign import RECORDED, TRACE, otlp, otlp_span
from support.logs import write

from tracetui.spans.importers import convert
from tracetui.spans.log import Log
from tracetui.spans.log.index import otlp_headers
from tracetui.spans.log.index.headers import header_of
from tracetui.spans.log.index.otlp_summary import outline
from tracetui.spans.log.parse import read_line
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.timestamps import to_micros

TIME = "2027-01-02T10:00:00Z"
ODD = [None, True, 0, -1, 2**70, 1e308, "", "x", "\ud800", "[", '{"a": 1}', "[[]]", "{'", "²"]
ODD += [[], [None], [[]], ["a", "b"], [{}], {}, {"a": {}}, {"type": []}, {"role": "user"}]


def first_line(name):
    return json.loads((RECORDED / name).read_text(encoding="utf-8").splitlines()[:2][-1])


OBSERVATION = {"id": "a", "type": "GENERATION", "startTime": TIME, "input": [{"role": "user"}]}
OBSERVATION |= {
    "output": {"choices": [{}]},
    "usageDetails": {"input": 1},
    "metadata": {"tools": []},
}
JAEGER = {"traceID": "t", "spanID": "a", "operationName": "op", "startTime": 10**15, "duration": 1}
JAEGER |= {"tags": [{"key": "error", "value": True}], "logs": [{"fields": [], "timestamp": 1}]}
JAEGER |= {"references": [{"refType": "CHILD_OF", "spanID": "b"}], "processID": "p"}
CONSOLE = {"name": "a", "context": {"trace_id": "t", "span_id": "a"}, "start_time": TIME}
CONSOLE |= {"attributes": {"llm": {"tools": [{}]}}, "events": [{"name": "exception"}], "status": {}}
DOCUMENTS = [first_line(file.name) for file in sorted(RECORDED.glob("*.jsonl"))]
DOCUMENTS += [
    {"trace": {"id": "t", "timestamp": TIME, "input": "x"}, "observations": [OBSERVATION]},
    {"data": [{"spans": [JAEGER], "processes": {"p": {"tags": []}}}]},
    CONSOLE,
    CONSOLE | {"span_kind": "LLM"},
]


def spoil(value, random):
    """`value` with one part of it, which may be inside a string of JSON, replaced by an odd one."""
    if isinstance(value, str) and value.startswith(("{", "[")) and value.endswith(("}", "]")):
        try:
            return json.dumps(spoil(json.loads(value), random))
        except ValueError:
            pass
    if not value or not isinstance(value, dict | list) or random.random() < 0.04:
        return copy.deepcopy(random.choice(ODD))
    keys = list(value) if isinstance(value, dict) else range(len(value))
    [key] = random.choices(keys, [len(str(value[key])) ** 0.5 + 1 for key in keys])
    value = copy.copy(value)
    value[key] = spoil(value[key], random)
    return value


@pytest.mark.parametrize("number", range(len(DOCUMENTS)))
@given(random=st.randoms(use_true_random=True))
def test_a_spoilt_document_is_read_or_refused_with_a_cause(number, tmp_path_factory, random):
    document = DOCUMENTS[number]
    for _ in range(random.randint(1, 6)):
        document = spoil(document, random)
    try:
        records = convert(document) if isinstance(document, dict) else None
    except ValueError as error:
        assert ": " in str(error)
        return
    for record in records or ():
        [again] = read_line(dumps(record))  # as from a spool
        assert (again.id, again.start, again.end) == (record.id, record.start, record.end)
    if records:
        path = write(tmp_path_factory.mktemp("spoilt") / "run.jsonl", document)
        with Log([path]) as log:
            log.read_all()
            for trace in log.traces():
                run = log.run(trace)
                assert log.summary(trace) == run.summary
                assert isinstance(run.findings, list)


def counted(head):
    """What the index takes from a head."""
    kind = head.kind if head.kind in ("model", "tool") else None
    failed = head.status == "error" or bool(head.error and not head.status)
    times = to_micros(head.start), to_micros(head.end)
    thread = head.meta and head.meta.thread_id
    paused, name = head.status == "interrupted", head.parent or head.name
    return head.trace, head.id, name, kind, times, failed, paused, head.usage, thread


def assert_same_heads(line):
    quick, full = otlp_headers.read_headers(line), list(map(header_of, read_line(line)))
    assert list(map(counted, quick)) == list(map(counted, full))


@pytest.mark.parametrize("name", ["openinference", "openllmetry", "langfuse"])
def test_quick_heads_equal_full_ones_on_real_lines(name):
    for line in (RECORDED / f"{name}.jsonl").read_bytes().splitlines():
        assert_same_heads(line)


CHOICES = {
    "openinference.span.kind": ["LLM", "TOOL", "CHAIN", "UNKNOWN"],
    "gen_ai.operation.name": ["chat", "execute_tool", "invoke_agent"],
    "span.type": ["inference.modelapi", "inference"],
    "gen_ai.request.model": ["m"],
    "gen_ai.usage.input_tokens": [5, 0],
    "llm.token_count.prompt": [7, -1],
    "gen_ai.usage.cache_read_input_tokens": [9],
    "gen_ai.tool.status": ["error"],
    "error.type": ["GraphInterrupt"],
    "session.id": ["s1"],
    "metadata": [{"thread_id": "t1"}, {"langgraph_node": "span 2"}],
    "output.value": [
        {"usage": {"prompt_tokens": 3}},
        {"usage": {"input_tokens": 5, "cache_creation_input_tokens": 4}},
        {"type": "tool", "content": "x", "tool_call_id": "c", "status": "error"},
    ],
}
STATUSES = [{}, {"code": 2}, {"code": "STATUS_CODE_ERROR"}, {"code": 2, "message": "boom"}]
STATUSES += [{"code": 2, "message": "ParentCommand()"}, {"message": "GraphInterrupt(())"}]
EVENTS = [[], [("exception", {"exception.type": "GraphInterrupt"})], [("metadata", {"input": 2})]]


@given(st.randoms(use_true_random=True))
def test_quick_heads_equal_full_ones_on_any_mix(random):
    spans = []
    for number in range(1, 40):
        keys = random.sample(list(CHOICES), random.randint(0, 5))
        attributes = {key: random.choice(CHOICES[key]) for key in keys}
        status, events = random.choice([{}, *STATUSES]), random.choice([[], *EVENTS])
        spans.append(otlp_span(number, number // 2, attributes, events=events, status=status))
    assert_same_heads(dumps(otlp(*spans)))


@given(st.randoms(use_true_random=True))
def test_a_summary_from_heads_equals_that_of_the_whole_run(tmp_path_factory, random):
    spans = []
    for number in range(1, 30):
        attributes = {key: random.choice(CHOICES[key]) for key in random.sample(list(CHOICES), 3)}
        attributes.pop("error.type", None)
        parent = random.randint(0, 29) if number > 1 else None
        status = random.choice(STATUSES[:-1])
        spans.append(otlp_span(number, parent, attributes | {"input.value": "Hi"}, status=status))
    spans += random.sample(spans, 3)
    random.shuffle(spans)
    path = tmp_path_factory.mktemp("heads") / "run.jsonl"
    with Log([write(path, otlp(*spans[:9]), otlp(*spans[9:]))]) as log:
        log.read_all()
        run = outline(log.index, TRACE)
        assert run is None or run.summary == log.run(TRACE).summary


def test_a_run_of_wrapped_calls_is_summed_up_from_its_heads(path):
    chat = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 5}
    write(path, otlp(otlp_span(3, 2, chat), otlp_span(2, 1, chat)), otlp(otlp_span(1)))
    with Log([path]) as log:
        log.read_all()
        assert outline(log.index, TRACE).summary == log.run(TRACE).summary
