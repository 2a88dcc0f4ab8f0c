"""`@pytest.mark.recorded`, in a pytest of its own."""

import re

from support.suites import pytest_in, write_suite

from tracetui import load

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
        return pytest_in(tmp_path, "-s", "--tb=line", *options, EDIT=edit)

    missing = pytest()
    assert "3 failed in" in missing and "--tracetui-record" in missing and "really" not in missing
    assert pytest("--tracetui-record").count("really refunded") == 6
    assert len(list(tmp_path.glob("recordings/test_shop/*.jsonl"))) == 3
    answered = pytest()
    assert "3 passed in" in answered and "really" not in answered
    edited = pytest(edit="skip")
    assert "2 failed, 1 passed in" in edited
    assert "a/bskip" in edited and "1 recorded call was not made" in edited


def test_tracing_the_session_leaves_the_recordings_alone(tmp_path, path):
    (tmp_path / "test_shop.py").write_text(TESTS)
    assert "3 passed in" in pytest_in(tmp_path, "--tracetui", "--tracetui-record", EDIT="")
    recordings = {file: file.read_bytes() for file in tmp_path.glob("recordings/*/*.jsonl")}
    assert b"test_outcome" not in b"".join(recordings.values())
    assert "3 passed in" in pytest_in(tmp_path, "--tracetui", EDIT="")
    assert "2 failed, 1 passed in" in pytest_in(tmp_path, "--tracetui", EDIT="!")
    assert recordings == {file: file.read_bytes() for file in recordings}
    runs = [(run.root.served, run.test_outcome) for run in load(path)]
    assert runs[:12] == [(None, "passed")] * 6 + [("recorded", "passed")] * 6
    assert {outcome for _, outcome in runs[12:]} == {"failed"}


CONVERT = """
import pytest
from langchain_core.tools import tool
from tracetui import traced

@traced(kind="tool")
def fetch_rate(currency):
    print("really fetched")
    return 1.25

@tool
def convert(amount: float, currency: str) -> float:
    "To dollars."
    return amount * fetch_rate(currency) if currency in {"GBP", "EUR", "CHF"} else amount

@pytest.mark.recorded
def test_answered():
    assert convert.invoke({"amount": 240, "currency": "GBP"}) == 300

@pytest.mark.recorded(live="convert")
def test_live():
    assert convert.invoke({"amount": 240, "currency": "GBP"}) == 300
"""


def test_a_bug_within_a_tool_fails_the_test_that_runs_it_and_warns_the_other(tmp_path):
    def pytest(source, *options):
        (tmp_path / "test_money.py").write_text(source)
        return pytest_in(tmp_path, "-s", *options, PYTHONDONTWRITEBYTECODE="1")

    pytest(CONVERT, "--tracetui-record")
    moved = pytest(CONVERT.replace("@tool\n", "\n# For the clerk.\n@tool\n"))
    assert "2 passed in" in moved and "really" not in moved
    broken = pytest(CONVERT.replace("amount * fetch", "amount / fetch"))
    assert "FAILED test_money.py::test_live" in broken and "1 failed, 1 passed, 1 warning" in broken
    assert "convert has been edited" in broken and 'live="convert"' in broken
    assert "really" not in broken

    diverged = pytest(CONVERT.replace("240", "200"), "-k", "answered")
    assert '@pytest.mark.recorded(allow="STEP")' in diverged
    assert re.findall(r"^(\S+\.py):\d+", diverged, re.MULTILINE) == ["test_money.py"]


UNRELIABLE = """
import os, pytest
from shop import refund

@pytest.mark.recorded
@pytest.mark.parametrize("order", ["A", "a"])
def test_refund(order):
    assert os.environ["MODE"] != "fail early"
    refund(os.environ["MODE"])
    if os.environ["MODE"] == "skip":
        pytest.skip("no key")
    assert os.environ["MODE"] != "fail late"
"""


def test_a_test_that_is_skipped_or_fails_before_any_call_keeps_its_recording(tmp_path):
    write_suite(tmp_path, test_shop=UNRELIABLE)

    def recorded_after(mode):
        pytest_in(tmp_path, "--tracetui-record", MODE=mode)
        files = {file.name.lower(): file for file in tmp_path.glob("recordings/*/*")}
        return [load(file)[0].root.output for file in files.values()]

    assert recorded_after("skip") == ["skip", "skip"]
    assert "2 skipped in" in pytest_in(tmp_path, MODE="skip")
    for mode in ("pass", "skip", "fail early"):
        assert recorded_after(mode) == ["pass", "pass"]
    assert recorded_after("fail late") == ["fail late", "fail late"]


IN_A_FOLDER = """
import os, pytest
from shop import refund

@pytest.mark.recorded(ignore=os.environ["IGNORE"].split())
def test_refund():
    refund(f"read /home/{os.environ['WHO']}/order.txt")
"""


def test_a_path_that_has_changed_can_be_passed_over(tmp_path):
    write_suite(tmp_path, test_shop=IN_A_FOLDER)
    pytest_in(tmp_path, "--tracetui-record", WHO="ada", IGNORE="")
    assert "add --ignore REGEX" in pytest_in(tmp_path, WHO="ci", IGNORE="")
    assert "1 passed" in pytest_in(tmp_path, WHO="ci", IGNORE=r"/home/\w+")


def test_a_damaged_recording_is_one_error(tmp_path):
    write_suite(tmp_path, test_shop=IN_A_FOLDER)
    pytest_in(tmp_path, "--tracetui-record", WHO="ada", IGNORE="")
    (tmp_path / "recordings/test_shop/test_refund.jsonl").write_text("<<<<<<< HEAD\n")
    output = pytest_in(tmp_path, WHO="ada", IGNORE="")
    assert "= 1 error in" in output and "is not a trace" in output
