"""Other tools' documents written by hand, the recorded ones, and a running `tracetui listen`."""

import contextlib
import json
import subprocess
import time
from pathlib import Path

from support.logs import T0, TRACETUI, rows, write
from support.system import INTERRUPTIBLE, press_ctrl_c

from tracetui.spans import load

RECORDED = Path(__file__).parents[2] / "fixtures" / "foreign"
TRACE = "5b8efff798038103d269b633813fc60c"
QUICK = {"OTEL_EXPORTER_OTLP_TIMEOUT": "0.5"}


def span_id(number):
    return f"{number:016x}"


def any_value(value):
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int):
        return {"intValue": str(value)}
    return {"stringValue": value if isinstance(value, str) else json.dumps(value)}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def otlp_span(number=1, parent=None, attributes=(), *, events=(), **fields):
    """It starts `number` milliseconds after `T0`. `events` are pairs of a name and attributes."""
    start = (T0 + number * 1000) * 1000
    span = {
        "traceId": TRACE,
        "spanId": span_id(number),
        "parentSpanId": span_id(parent) if parent else "",
        "name": f"span {number}",
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 500_000),
        "attributes": pairs(dict(attributes)),
    }
    if events:
        span["events"] = [
            {"name": name, "timeUnixNano": str(start), "attributes": pairs(attributes)}
            for name, attributes in events
        ]
    return span | fields


def otlp(*spans):
    resource = {"attributes": pairs({"service.name": "shop"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def read(path, *documents):
    """The spans of the one run that `documents` hold."""
    [run] = load(write(path, *documents))
    return run.spans


def all_spans(*files):
    return rows("show", *files, "--run", "all")


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def running(*arguments, **options):
    """A command that runs until it is told to stop, as by Ctrl-C."""
    command = [TRACETUI, *map(str, arguments)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, encoding="utf-8", **INTERRUPTIBLE, **options
    ) as process:
        try:
            yield process
        finally:
            try:
                press_ctrl_c(process)
                process.said = process.communicate(timeout=20)[1]
            finally:
                process.kill()


@contextlib.contextmanager
def listening(path, *arguments, port=0):
    """Yields the URL that takes spans."""
    with running("listen", "-o", path, "--port", port, *arguments) as process:
        said = process.stderr.readline()
        assert "listening on" in said, said
        yield said.split()[-1]
    assert process.returncode == 0 and "Traceback" not in process.said, process.said


def answering(status, reply=b"", content_type="application/x-protobuf", **headers):
    """For the `answer` of the `backend` fixture."""
    return lambda names: (status, {"Content-Type": content_type, **headers}, reply)
