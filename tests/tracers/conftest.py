import pytest

from tracetui.tracers import Tracer


@pytest.fixture
def tracing(path):
    """A config that traces into `path`."""
    return {"callbacks": [Tracer(path)]}


@pytest.fixture(autouse=True)
def no_warnings(caplog):
    """The tracer keeps its faults from the program, so only its warning shows them."""
    yield
    records = [each for each in caplog.get_records("call") if each.levelname == "WARNING"]
    assert [each.getMessage() for each in records if not each.name.startswith("shop")] == []
