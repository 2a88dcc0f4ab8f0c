"""What another tool's file leaves open is not turned into good news, or into a route."""

import pytest
from support.foreign import otlp, otlp_span, read
from support.logs import T0

WHEN = {"start_time": "2027-01-02T10:00:00Z", "end_time": "2027-01-02T10:00:01Z"}
IDS = {"context": {"trace_id": "t", "span_id": "a"}, "name": "a"}
JAEGER = {"traceID": "t", "spanID": "a", "operationName": "a", "startTime": T0, "duration": 1}
LANGFUSE = {"id": "a", "traceId": "t", "type": "SPAN", "startTime": T0, "endTime": T0 + 1}
WITH_STATUS = {
    "OTLP": lambda word: otlp(otlp_span(status={"code": word})),
    "bare OTLP": lambda word: otlp(otlp_span(status=word)),
    "console": lambda word: IDS | WHEN | {"status": {"status_code": word}},
    "Phoenix": lambda word: IDS | WHEN | {"span_kind": "CHAIN", "status_code": word},
    "SDK": lambda word: WHEN | {"span_id": "a", "attributes": {}, "status": word},
    "Jaeger": lambda word: JAEGER | {"tags": [{"key": "otel.status_code", "value": word}]},
    "LangSmith": lambda word: WHEN | {"id": "a", "run_type": "chain", "status": word},
    "Langfuse": lambda word: LANGFUSE | {"level": word},
}


@pytest.mark.parametrize("tool", WITH_STATUS)
@pytest.mark.parametrize(
    ("word", "status", "error"),
    [
        ("OK", "ok", None),
        ("UNSET", "ok", None),
        ("Failed", "error", "Error"),
        ("CANCELLED", "cancelled", None),
        ("DECLINED", "error", "unknown status: DECLINED"),
    ],
)
def test_a_status_is_ok_only_if_it_says_so(path, tool, word, status, error):
    [span] = read(path, WITH_STATUS[tool](word))
    assert (span.status, span.error) == (status, error)


def chain(name, parent, node=None, step=1, output=None):
    meta = {"langgraph_node": node, "langgraph_step": step} if node else {}
    run = {"id": name, "trace_id": "root", "parent_run_id": parent, "name": name}
    return WHEN | run | {"run_type": "chain", "outputs": {"output": output}, "metadata": meta}


@pytest.mark.parametrize(
    ("helper", "returned", "later", "routes"),
    [
        ("helper", "It is sunny today.", None, None),
        ("helper", "It is sunny today.", "reply", None),
        ("helper", "Send it", "reply", None),
        ("helper", "weekend", None, None),
        ("next_words", "It is sunny, so go out.", "reply", None),
        ("helper", "Send it", "Send it", ["Send it"]),
        ("helper", "__end__", None, ["__end__"]),
        ("should_continue", "go on", "reply", ["reply"]),
        ("should_continue", "end", None, ["__end__"]),
    ],
)
def test_a_route_is_a_node_or_a_label_and_never_prose(path, helper, returned, later, routes):
    runs = [chain("root", None), chain("n", "root", "n"), chain(helper, "n", "n", output=returned)]
    runs += [chain(later, "root", later, step=2)] if later else []
    spans = {span.name: span for span in read(path, *runs)}
    assert (spans["n"].next, spans[helper].kind == "router") == (routes, bool(routes))
