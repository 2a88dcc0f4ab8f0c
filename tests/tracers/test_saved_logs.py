"""Logs that the tracer once wrote open whole. `format-1.jsonl` must never be written again."""

import json
from importlib.resources import files
from typing import get_args

from msgspec.structs import fields
from support.logs import rows, tracetui
from support.tracing import named, of_kind

from tracetui.spans import load
from tracetui.spans.model.span import EventKind, Kind, Record

LOGS = files("tracetui.fixtures") / "logs"
VERSION_1 = LOGS / "format-1.jsonl"


def test_the_log_of_version_1_has_every_event_kind_and_field():
    lines = [json.loads(line) for line in VERSION_1.read_text("utf-8").splitlines()]
    assert {line.get("event") for line in lines} == {None, *get_args(EventKind)}
    assert {line.get("kind") for line in lines} == {None, *get_args(Kind)}
    assert {key for line in lines for key in line} == {f.encode_name for f in fields(Record)}


def test_a_log_of_version_1_opens_whole():
    text = VERSION_1.read_text("utf-8")
    shown = tracetui("show", VERSION_1, "--run", "all", "--json")
    assert (shown.stderr, len(shown.stdout.splitlines())) == ("", text.count('"start":'))
    assert "not in this log" not in shown.stdout
    statuses = {run["status"] for run in rows("runs", VERSION_1)}
    assert statuses == {"ok", "error", "interrupted", "cancelled", "running"}
    (tides,) = [run for run in load(VERSION_1) if run.root.name == "tides"]
    state = tides.root.output
    assert state["notes"] == "The tide turns twice a day. " * 120
    assert state["extra"]["@"] == "data:application/octet-stream;base64,AP8="
    assert [message["content"] for message in state["messages"][1:]] == [*["Noted."] * 3, ""]
    assert named(tides, "write").dropped == ["ntoes"]


def test_the_log_of_a_real_model():
    first, second = load(LOGS / "smollm2.jsonl")
    (called,), (streamed,) = of_kind(first, "model"), of_kind(second, "model")
    assert called.model == "HuggingFaceTB/SmolLM2-135M-Instruct"
    assert "16:52" in called.output["content"]
    assert streamed.streamed == streamed.output["content"]
    assert len(streamed.input) == 5
