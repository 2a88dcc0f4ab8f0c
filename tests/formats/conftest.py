import os

import pytest

from tracetui.fixtures.demo import trace_demo


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's runs, as our own tracer writes them. Read only."""
    path = tmp_path_factory.mktemp("formats") / "demo.jsonl"
    trace_demo(path, pace=0)
    return path


@pytest.fixture(autouse=True)
def no_outside_endpoint(monkeypatch):
    """Whatever the developer's shell says, these tests send only to their own servers."""
    for name in list(os.environ):
        if name.startswith("OTEL_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
