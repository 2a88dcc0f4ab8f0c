"""`tracetui export` to files."""

import gzip
import json
import os
import re
import subprocess
from collections import defaultdict

import pytest
from google.protobuf.json_format import Parse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from support.foreign import RECORDED, all_spans, otlp, otlp_span
from support.logs import T0, TRACETUI, end, rows, span, start, tracetui, value, write
from support.system import is_private, link

from tracetui.spans import load

KEY = "sk-proj-" + "a1B2c3D4" * 6
WRITER = {"host": "elsewhere", "namespace": None, "pid": 1, "started": 0.0}


def export(*arguments):
    done = tracetui("export", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("form", ["log", "otlp"])
def test_export_then_import_gives_the_same_spans(demo, tmp_path, form):
    odd = write(
        tmp_path / "odd.jsonl",
        span("ü 1", trace="not hex", input='{"json": "in text"}', output=None, took=None),
        span("b", "ü 1", trace="not hex", input="\ud800", output="", status="cancelled"),
        span("c", "gone", trace="not hex", at=1, kind="model", input=[1], output=2**70, error="no"),
    )
    files = demo, RECORDED / "langsmith.jsonl", odd
    export(*files, "--format", form, "-o", (out := tmp_path / "out"))
    assert all_spans(out) == all_spans(*files)
    assert rows("runs", out) == rows("runs", *files)


def test_a_smaller_log_has_the_chosen_runs_as_they_were_written(demo, path):
    export(demo, "--where", "status:error", "-o", path)
    [run] = load(path)
    assert path.read_text().splitlines() == [
        line for line in demo.read_text().splitlines() if run.trace in line
    ]
    assert is_private(path)


def test_a_name_that_ends_in_gz_is_packed(demo, tmp_path):
    export(demo, "--run", "last", "-o", tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).decode() == export(
        demo, "--run", "last"
    )


def test_otlp_json_fits_the_official_schema(demo):
    for line in export(demo, "--format", "otlp").splitlines():
        [resource] = Parse(line, ExportTraceServiceRequest()).resource_spans
        assert resource.scope_spans[0].spans
        for each in json.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"]:
            assert (len(bytes.fromhex(each["traceId"])), len(bytes.fromhex(each["spanId"]))) == (
                16,
                8,
            )


def test_a_chrome_trace_nests_on_every_track(path):
    children = [
        span(f"c{n}", "root", at=at, took=took)
        for n, (at, took) in enumerate([(1, 5), (2, 9), (6, 2), (7, 30), (12, 1)])
    ]
    write(
        path, span("root", took=20, input="x" * 5000), *children, span("deep", "c1", at=3, took=7)
    )
    slices = [
        e for e in json.loads(export(path, "--format", "chrome"))["traceEvents"] if e["ph"] == "X"
    ]
    assert len(slices) == 7 and (slices[0]["ts"], slices[0]["dur"]) == (0, 20_000)
    assert len(slices[0]["args"]["input"]) == 2001
    tracks = defaultdict(list)
    for each in slices:
        tracks[each["tid"]].append(each["name"])
    assert list(tracks.values()) == [["root", "c0", "c2", "c4"], ["c1", "deep"], ["c3"]]


@pytest.mark.parametrize("form", ["log", "otlp", "chrome"])
def test_a_file_has_secrets_masked_and_emails_on_request(path, form):
    tokens = [
        {"event": "token", "trace": "t", "id": "a", "time": 1_798_884_000_000_000 + n, "text": text}
        for n, text in enumerate([KEY[:9], KEY[9:]])
    ]
    write(path, start("a", writer=WRITER, input="ann@example.com"), *tokens, end("a", root=True))
    plain = export(path, "--format", form)
    assert KEY[9:] not in plain and "[secret:" in plain and "ann@example.com" in plain
    assert "ann@" not in export(path, "--format", form, "--mask", "emails")
    assert KEY[9:] in export(path, "--format", form, "--no-mask")


def test_the_input_is_never_overwritten(path, tmp_path):
    before = write(path, span("a")).read_bytes()
    link(tmp_path / "soft", path)
    os.link(path, tmp_path / "hard")
    for given, out in [(path, "soft"), (path, "hard"), (tmp_path, "run.jsonl")]:
        done = tracetui("export", given, "--format", "otlp", "-o", tmp_path / out)
        assert done.returncode == 2 and "is being read" in done.stderr
    with path.open("ab") as appended:
        assert subprocess.run([TRACETUI, "export", path], stdout=appended).returncode == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "no/such/folder"], "cannot write no/such/folder"),
        (["--follow"], "--follow goes with"),
        (["--endpoint", "localhost:4318"], "must be a URL"),
        (["--send", "--format", "chrome"], "drop -o and --format"),
        (["--mask-pattern", "("], "is not a pattern"),
    ],
)
def test_a_wrong_call_names_its_cause(demo, arguments, cause):
    done = tracetui("export", demo, *arguments)
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize("form", ["log", "otlp", "chrome"])
def test_a_run_is_not_named_by_its_secret(path, form):
    write(path, start("a", asked="hunter2hunter2", input={"password": "hunter2hunter2"}))
    assert "hunter2" not in export(path, "--format", form)


@pytest.mark.parametrize("form", ["log", "otlp"])
def test_times_from_a_clock_that_began_at_zero_come_back(path, form):
    write(path, {"id": "a", "name": "a", "start": 0, "end": 1.5})
    (copy := path.with_name("copy.jsonl")).write_text(export(path, "--format", form))
    [run] = load(copy)
    assert (run.root.start, run.root.end) == (0, 1_500_000)


def test_two_secrets_of_one_name_are_both_masked(path):
    given = {"metadata": {"password": "hunter2hunter2"}, "password": "hunter3hunter3"}
    said = export(write(path, otlp(otlp_span(attributes=given))))
    assert said.count("[secret:") == 2 and "hunter" not in said


def test_a_time_past_what_otlp_holds_is_cut_to_fit(path):
    write(path, span("a") | {"end": "9999-12-31T00:00:00Z"})
    Parse(export(path, "--format", "otlp"), ExportTraceServiceRequest())


EVENT = {"v": 2, "trace": "t", "id": "a"}


@pytest.mark.parametrize(
    "hidden",
    [
        [EVENT | {"event": "update", "output": KEY}],
        [EVENT | {"event": "value", "ref": "unused", "value": KEY}],
        [
            EVENT | {"event": "token", "time": T0 + at, "part": "reasoning", "text": KEY[at:][:4]}
            for at in range(0, len(KEY), 4)
        ],
    ],
)
def test_a_secret_that_no_span_shows_does_not_leave_in_the_tracers_own_lines(path, hidden):
    write(path, start("a", writer=WRITER), *hidden, end("a", root=True, output="fine"))
    said = export(path)
    assert "fine" in said and "a1B2" not in said


@pytest.fixture
def captured(path):
    record = {"time": T0 + 2, "level": "warning", "logger": "shop", "text": f"low on {KEY}"}
    return write(
        path,
        start("a", writer=WRITER),
        EVENT | {"event": "log", "traceback": "Traceback", **record},
        span("b", "a", kind="request", http_status=503) | {"name": "GET shop.example/stock"},
        span("c", "a", kind="embedding", model="e", usage={"input": 7, "output": 0}),
        end("a", at=5, root=True),
    )


@pytest.mark.parametrize("form", ["log", "otlp", "otlp cut short"])
def test_log_records_requests_and_embeddings_come_back_masked(captured, tmp_path, form):
    said = export(captured, "--format", form.split()[0])
    if "cut" in form:
        said = said.replace("tracetui.span", "dropped")
    (copy := tmp_path / "copy.jsonl").write_text(said)
    root, request, embedding = load(copy)[0].spans
    [record] = root.logs
    assert (record.time, record.level, record.logger) == (T0 + 2, "warning", "shop")
    assert record.text.startswith("low on [secret") and record.traceback == "Traceback"
    assert "a1B2" not in said
    assert (request.kind, request.http_status) == ("request", 503)
    assert (embedding.kind, embedding.model, embedding.usage.input) == ("embedding", "e", 7)


def test_a_log_record_is_an_instant_in_a_chrome_trace(captured):
    said = export(captured, "--format", "chrome")
    [instant] = [event for event in json.loads(said)["traceEvents"] if event["ph"] == "i"]
    assert (instant["name"], instant["ts"], instant["args"]["logger"]) == ("warning", 2, "shop")
    assert "a1B2" not in said


def joined(ref, *parts):
    return value(ref, join=list(parts))


@pytest.mark.parametrize(
    "shared",
    [
        [
            value("0", value=" " * 300 + KEY[:9]),
            joined("1", {"@": "0", "from": 0, "to": 309}, KEY[9:]),
        ],
        [
            value("0", value=["mysql", "-p"]),
            joined("1", {"@": "0", "from": 0, "to": 2}, [KEY[9:]]),
        ],
        [value("0", value=KEY[9:] * 9), value("1", value=["--password", {"@": "0"}])],
        [value("0", value=KEY[9:] * 9), value("1", value={"password": {"@": "0"}})],
        [value("0", value="password"), value("1", value={"name": {"@": "0"}, "value": KEY[9:]})],
    ],
)
def test_a_secret_that_only_shows_once_shared_values_are_filled_in_is_masked(path, shared):
    write(path, start("a", writer=WRITER), *shared, end("a", root=True, output={"@": "1"}))
    said = export(path)
    assert "[secret:" in said and KEY[9:] not in said


@pytest.fixture
def large(path):
    """Worth several processes. Each run quotes a password, which only the 200th names."""
    said = {"input": "it is hunter2hunter2", "output": "words " * 5000}
    runs = [span("a", trace=str(at), at=at, **said) for at in range(400)]
    runs[200]["meta"] = {"password": "hunter2hunter2"}
    return write(path, *reversed(runs))


@pytest.mark.parametrize("form", ["log", "otlp", "chrome"])
def test_a_large_log_leaves_in_order_and_a_secret_stays_masked_once_it_is_named(large, form):
    lines = [line for line in export(large, "--format", form).splitlines() if "words" in line]
    assert ["hunter2" in line for line in lines] == [True] * 200 + [False] * 200
    assert len(set(re.findall(r"\[secret:\w+\]", "".join(lines)))) == 1


def test_a_large_chrome_trace_is_one_document_with_a_process_for_each_run(large):
    events = json.loads(export(large, "--format", "chrome"))["traceEvents"]
    slices = [(event["pid"], event["ts"]) for event in events if event["ph"] == "X"]
    assert slices == [(at + 1, at * 1000) for at in range(400)]


def test_a_mask_function_that_remembers_sees_all_of_a_large_log(path, tmp_path):
    (tmp_path / "aliases.py").write_text(
        "seen = {}\n"
        "def alias(text):\n"
        "    return str(seen.setdefault(text, len(seen))) if text.startswith('Dear') else text\n"
    )
    letters = [span("a", trace=str(n), at=n, input=f"Dear {n}" + " " * 30_000) for n in range(400)]
    done = tracetui(
        *("export", write(path, *letters), "--mask-function", "aliases:alias"),
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    assert [json.loads(line)["input"] for line in done.stdout.splitlines()] == [
        str(n) for n in range(400)
    ]
