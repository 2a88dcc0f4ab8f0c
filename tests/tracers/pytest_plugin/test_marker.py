"""`@pytest.mark.recorded`, in a pytest of its own."""

from support.suites import pytest_in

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
