"""The program's own OpenTelemetry spans join the tree, and still reach its exporter."""

from contextlib import suppress

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind
from support.tracing import graph_of, named, noting, only_run, outline

from tracetui import Tracer, span, traced

CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "claude-haiku-4-5"}
COUNTS = {"gen_ai.usage.input_tokens": 90, "gen_ai.usage.output_tokens": 10}


@pytest.fixture
def exporter():
    return InMemorySpanExporter()


@pytest.fixture
def otel(exporter):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider.get_tracer("shop").start_as_current_span


def test_spans_around_a_graph_and_within_it_make_one_tree(path, otel, exporter):
    def query():
        with otel("query"):
            raise KeyError("orders")

    def fetch(state):
        with otel("stock", attributes={"sku": "teapot"}), span("parse"), pytest.raises(KeyError):
            query()

    with Tracer(path):
        with otel("health check"):
            pass
        with otel("request"), otel("handler"):
            graph_of(fetch=fetch).invoke({"value": "Any teapots?"})
    run = only_run(path)
    assert [line.strip() for line in outline(run)] == [
        *("function request", "function handler", "graph LangGraph", "node fetch"),
        *("function stock", "function parse", "function query error"),
    ]
    assert [each.depth for each in run.spans] == list(range(7))
    assert (run.summary.asked, named(run, "stock").meta["sku"]) == ("Any teapots?", "teapot")
    assert named(run, "query").error == "KeyError: 'orders'"
    assert len(exporter.get_finished_spans()) == 5


def test_a_tracer_in_callbacks_takes_nothing_from_outside_its_run(path, tracing, otel):
    with otel("request"):
        graph_of(a=noting("a")).invoke({}, tracing)
    assert only_run(path).root.kind == "graph"


def test_another_instrumentations_model_span_counts_only_if_we_did_not_see_the_call(path, otel):
    with Tracer(path), span("job"):
        with otel("chat on Bedrock", attributes=CHAT | COUNTS):
            pass
        with otel("chat", attributes=CHAT | COUNTS), span("seen", kind="model") as call:
            call.set(usage={"input": 90, "output": 10})
    run = only_run(path)
    assert outline(run)[1:] == ["  model chat on Bedrock", "  model seen"]
    assert run.usage.total == 200


def test_a_request_by_another_client_leaves_its_query_out(path, otel):
    url = "https://ada:pw@shop.invalid/stock?near=home"
    attributes = {"http.request.method": "GET", "url.full": url, "http.response.status_code": 200}
    with Tracer(path), span("job"), otel("GET", kind=SpanKind.CLIENT, attributes=attributes):
        pass
    request = only_run(path).spans[1]
    assert (request.name, request.http_status) == ("GET shop.invalid/stock", 200)
    assert "near=" not in path.read_text()


@pytest.mark.parametrize(("content", "shown"), [(True, "/hooks/[token]"), (False, "")])
def test_its_path_is_withheld_as_that_of_any_request(path, otel, content, shown):
    attributes = {"http.method": "POST", "http.url": "https://chat.invalid/hooks/" + "aB3x" * 6}
    with Tracer(path, content=content), span("job"):
        otel("POST", kind=SpanKind.CLIENT, attributes=attributes)(lambda: None)()
    assert only_run(path).spans[1].name == f"POST chat.invalid{shown}"


def test_a_servers_span_has_its_final_name_and_no_query(path, otel):
    attributes = {"url.query": "near=home", "http.target": "/stock?near=home"}
    with Tracer(path), otel("GET", kind=SpanKind.SERVER, attributes=attributes) as request:
        graph_of(a=noting("a")).invoke({})
        request.update_name("GET /stock")
    root = only_run(path).root
    assert (root.name, root.meta["http.target"]) == ("GET /stock", "/stock")
    assert "near=" not in path.read_text()


def test_spans_that_repeat_langchains_steps_are_left_out(path, otel):
    class Vendor(BaseCallbackHandler):
        def on_chain_start(self, *_, **__):
            with otel("repeat"):
                pass

    graph_of(a=noting("a")).invoke({}, {"callbacks": [Tracer(path), Vendor()]})
    assert len(only_run(path).spans) == 2


def test_without_content_attributes_and_messages_stay_out(path, otel):
    query = otel("query", attributes={"db.statement": "select private"})
    with Tracer(path, content=False), span("job"), suppress(ValueError), query:
        raise ValueError("private")
    assert outline(only_run(path))[1:] == ["  function query error"]
    assert "private" not in path.read_text()


@pytest.mark.parametrize("is_seen", [True, False])
def test_a_call_that_says_so_only_at_its_end_counts_once(path, otel, is_seen):
    """As those of MLflow's autolog do."""
    reply = {"choices": [{}], "usage": {"prompt_tokens": 90, "completion_tokens": 10}}
    with Tracer(path), span("job"), otel("Completions") as late:
        if is_seen:
            traced(kind="model")(lambda: reply)()
        late.set_attributes(CHAT | COUNTS)
    assert [each.usage.total for each in only_run(path).spans if each.usage] == [100]
