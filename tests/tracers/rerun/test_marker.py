"""`@pytest.mark.recorded`, in a pytest of its own."""

import os
import subprocess
import sys

TESTS = """
import contextlib, os, pytest
from tracetui import traced

@traced(kind="tool")
def refund(order):
    print("really refunded")
    return order

@pytest.fixture
def account():
    yield refund("set up")
    refund("torn down")

@pytest.mark.recorded
@pytest.mark.parametrize("order", ["a/b", "a:b"])
def test_refund(account, order):
    with contextlib.suppress(BaseException):
        if os.environ["EDIT"] != "skip" or order == "a/b":
            refund(order + os.environ["EDIT"])

@pytest.mark.recorded
def test_nothing():
    pass
"""


def test_a_test_is_recorded_then_answered_and_fails_at_a_difference(tmp_path):
    (tmp_path / "test_shop.py").write_text(TESTS)

    def pytest(*options, edit=""):
        plugin = ["-p", "tracetui.tracers.pytest_plugin"]
        environment = os.environ | {"EDIT": edit, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", "pytest", *plugin, "-s", "--tb=line", *options]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        ).stdout

    missing = pytest()
    assert "3 failed in" in missing and "--tracetui-record" in missing and "really" not in missing
    assert pytest("--tracetui-record").count("really refunded") == 6
    assert len(list(tmp_path.glob("recordings/test_shop/*.jsonl"))) == 3
    answered = pytest()
    assert "3 passed in" in answered and "really" not in answered
    edited = pytest(edit="skip")
    assert "2 failed, 1 passed in" in edited
    assert "a/bskip" in edited and "1 recorded call was not made" in edited
