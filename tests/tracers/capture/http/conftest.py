import pytest

from tests.support.sdk_mock import sdk_mock
from tests.support.tracing import graph_of, only_run
from tracetui.tracers import Tracer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with sdk_mock() as server:
        yield server


@pytest.fixture
def in_a_node(path):
    """Calls a function as the node `step` of a traced graph, and gives the spans under that."""

    def run(function, **options):
        def step(state):
            function()

        graph_of(step=step).invoke({}, {"callbacks": [Tracer(path, **options)]})
        return only_run(path).spans[2:]

    return run
