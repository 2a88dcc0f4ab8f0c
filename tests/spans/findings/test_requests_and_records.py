"""HTTP requests, an SDK's own retries, embeddings and log records."""

import pytest
from support.agents import found
from support.logs import T0, rows, span, tracetui, write

from tracetui.spans import load
from tracetui.spans.analysis.error_origins import error_origin

TRACEBACK = 'Traceback (most recent call last):\n  File "shop.py", line 3\n    go()\n{}\n'


def request(id, status=None, parent="pay", **fields):
    failed = {"status": "error"} if status is None or status >= 400 else {}
    return span(
        id, parent, name="GET shop/stock", kind="request", http_status=status, **failed | fields
    )


def run_of(path, *lines, **root):
    return load(write(path, span("pay", kind="node", took=9000, **root), *lines))[0]


def record(level, text, error=None):
    traceback = error and TRACEBACK.format(error)
    return {"time": T0, "level": level, "logger": "shop", "text": text, "traceback": traceback}


def test_requests_that_their_step_got_past_are_notes_and_no_retries(path):
    missing = [request(f"r{n}", 404, at=5 * n) for n in range(3)]
    run = run_of(
        path, *missing, request("slow", error="ReadTimeout", at=20), request("ok", 200, at=30)
    )
    assert found(run) == ["note failed-request GET shop/stock"] * 2
    assert [each.message for each in run.findings] == [
        "GET shop/stock failed 3 times: HTTP 404",
        "GET shop/stock failed: ReadTimeout",
    ]


@pytest.mark.parametrize(
    ("status", "error", "origin"),
    [
        (None, "ConnectError: connection refused", "r"),
        (None, "KeyError: 'price'", "pay"),
        (500, "ConnectError: connection refused", "pay"),
    ],
)
def test_a_request_fails_the_run_only_if_its_error_propagated(path, status, error, origin):
    last = request("r", status, at=8999, error="ConnectError: connection refused")
    run = run_of(path, last, error=error)
    assert [each.span for each in run.findings if each.serious] == [origin]
    assert error_origin(run, run.root).id == origin


def attempts(kind, parent, last_status):
    call = {"name": "chat", "kind": kind, "model": "gpt-4o", "took": 500}
    refused = {"status": "error", "error": "HTTP 429", "http_status": 429}
    last = refused if last_status == 429 else {"http_status": 200}
    return [
        span("a1", parent, **call, **refused),
        span("a2", parent, at=2000, attempt=2, error="ReadTimeout", **call),
        span("a3", parent, at=8000, attempt=3, **call, **last),
    ]


@pytest.mark.parametrize("kind", ["model", "embedding", "request"])
def test_an_sdks_retries_are_one_note(path, kind):
    around = [span("llm", "pay", kind="model", model="gpt-4o", took=8500)] * (kind == "request")
    run = run_of(path, *around, *attempts(kind, "llm" if around else "pay", 200))
    assert [(each.rule, each.level, each.message) for each in run.findings] == [
        (
            "retry",
            "note",
            "gpt-4o succeeded on attempt 3, after HTTP 429 and ReadTimeout; "
            "that cost 8.00s, 7.00s of it waiting.",
        )
    ]


def test_a_call_whose_attempts_all_fail_is_one_alarm(path):
    run = run_of(path, *attempts("model", "pay", 429))
    assert [(each.rule, each.span) for each in run.findings] == [("error", "a3"), ("retry", "a3")]
    assert rows("check", path, "--ignore", "error,retry", "--max-tokens", 1) == []


def test_a_raw_stream_without_counts_gets_its_own_advice(path):
    run = run_of(path, span("chat", "pay", kind="model", http_status=200, first_token=T0))
    assert 'stream_options={"include_usage": True}' in run.findings[0].message


def test_embeddings_count_for_tokens_and_not_as_model_calls(path):
    usage = {"input": 500, "output": 0}
    run_of(path, span("embed", "pay", kind="embedding", usage=usage))
    (finding,) = rows("check", path, "--max-tokens", 100, "--max-model-calls", 0)
    assert finding["message"] == "The run used 500 tokens, over its budget of 100."
    write(path, span("more", "pay", at=5, kind="embedding"))
    (finding,) = rows("check", path, "--max-tokens", 1000)
    assert "cannot be checked" in finding["message"]


def test_a_logged_exception_is_a_note_unless_a_span_failed_with_it(path):
    caught = record("error", "No cache", "shop.cache.Miss: no such key\nin any shard")
    raised = record("error", "Giving up", "shop.Declined: the card")
    run = run_of(
        path, logs=[caught, caught, raised, record("warning", "Slow")], error="Declined: the card"
    )
    assert found(run) == ["error error pay", "note logged-error pay"]
    assert run.findings[1].message == "pay logged an exception 2 times: Miss: no such key"


def test_show_marks_records_and_statuses_and_masks_them_in_markdown(path):
    key = "sk-ant-api03-" + "Zx9Kq" * 12
    logs = [record("info", "Hello"), record("warning", f"Bad key {key}", f"KeyError: {key}")]
    quiet = span("quiet", "pay", kind="router", logs=logs[:1])
    run_of(path, request("r", 207), quiet, span("route", "pay", kind="router", logs=logs))
    tree = tracetui("show", path).stdout
    assert "GET shop/stock  207" in tree and "route  logged 1 warning" in tree
    assert "quiet" not in tree
    page = tracetui("show", path, "--span", "route").stdout
    assert "info shop: Hello\n" in page and "warning shop: Bad key [secret" in page
    assert 'File "shop.py", line 3' in page
    report = tracetui("show", path, "--markdown").stdout
    assert "logged 1 warning, last `Bad key [secret" in report and key not in page + report
