import os

import pytest
from hypothesis import HealthCheck, settings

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
