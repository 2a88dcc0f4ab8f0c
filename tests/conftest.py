import os
import socket

import pytest
from hypothesis import HealthCheck, settings
from support.system import WINE

if WINE:  # it refuses these options, which Anthropic's client sets where Python has them
    for option in ("TCP_KEEPIDLE", "TCP_KEEPINTVL", "TCP_KEEPCNT"):
        vars(socket).pop(option, None)

# Seeded, so that a failure can be repeated. TRACETUI_FUZZ=N tries N random examples instead.
_examples = int(os.environ.get("TRACETUI_FUZZ", 0))
settings.register_profile(
    "tracetui",
    max_examples=_examples or 50,
    derandomize=not _examples,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("tracetui")


@pytest.fixture
def path(tmp_path):
    """Where a test's log goes."""
    return tmp_path / "run.jsonl"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The log of the built-in agents, to read only. The newest run is the broken Paris one."""
    from tracetui.fixtures.demo import trace_demo

    path = tmp_path_factory.mktemp("demo") / "demo.jsonl"
    trace_demo(path, pace=0)
    return path


@pytest.fixture(autouse=True)
def no_outside_endpoint(monkeypatch):
    """Whatever the developer's shell says, the tests send only to their own servers."""
    for name in list(os.environ):
        if name.startswith("OTEL_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests leave the developer's cache of prices alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
