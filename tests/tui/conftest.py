import pytest

from tracetui.fixtures.demo import trace_demo


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The log of the built-in agents. The newest run is the broken Paris one."""
    path = tmp_path_factory.mktemp("demo") / "demo.jsonl"
    trace_demo(path, pace=0)
    return path
