"""A test's mocks reach neither the session's log, nor its reports, nor a recording."""

from functools import partial

import pytest
from support.suites import pytest_with, write_suite

from tracetui import load

pytest_in = partial(pytest_with, "pyfakefs.pytest_plugin")
TESTS = """
import sys
from unittest import mock
import freezegun, pytest
from pyfakefs.fake_filesystem_unittest import Patcher
from langchain_core.tools import tool

@tool
def refund(order: str) -> str:
    "Pay it back."
    print("really refunded")
    if order == "lost":
        raise LookupError("no such order")
    return order

@pytest.fixture(scope="{scope}")
def mocked():
    with {mock}:
        yield
"""
TRACED = """
def test_mocked(mocked):
    refund.invoke("lost")

def test_later():
    refund.invoke("kept")
"""
RECORDED = """
def test_first(mocked):
    pass

@pytest.mark.recorded
@pytest.mark.parametrize("attempt", [1, 2])
def test_refund(mocked, attempt):
    assert refund.invoke("kept") == "kept"
"""
FROZEN, FAKE_FILES = "freezegun.freeze_time('2020-01-01')", "Patcher()"
MOCKS = [
    FROZEN,
    FAKE_FILES,
    "mock.patch('os.stat', return_value=mock.Mock(st_size=5))",
    "mock.patch('builtins.open', mock.mock_open(read_data='x'))",
    "mock.patch('pathlib.Path.open', mock.mock_open(read_data='x'))",
    "mock.patch.dict(sys.modules)",
]


@pytest.mark.parametrize("mock", MOCKS)
def test_a_failure_is_explained_and_later_tests_are_traced(tmp_path, path, mock):
    write_suite(tmp_path, test_shop=TESTS.format(mock=mock, scope="function") + TRACED)
    output = pytest_in(tmp_path, "--tracetui", "--tb=short")
    assert "1 failed, 1 passed" in output
    assert "[error]  tool refund" in output.partition("- tracetui -")[2]
    runs = [(run.status, run.test_outcome, run.summary.incomplete) for run in load(path)]
    assert runs == [("error", "failed", False), ("ok", "passed", False)]


@pytest.mark.parametrize(
    ("mock", "scope"),
    [(FAKE_FILES, "function"), *[(each, "module") for each in MOCKS if "os.stat" not in each]],
)
def test_a_test_is_recorded_and_rerun(tmp_path, mock, scope):
    write_suite(tmp_path, test_shop=TESTS.format(mock=mock, scope=scope) + RECORDED)
    recorded = pytest_in(tmp_path, "-s", "--tracetui-record")
    assert "3 passed in" in recorded and "really refunded" in recorded
    rerun = pytest_in(tmp_path, "-s")
    assert "3 passed in" in rerun and "really refunded" not in rerun


def test_a_report_that_cannot_be_made_does_not_end_the_session(tmp_path):
    mock = "mock.patch('tracetui.tracers.pytest_plugin.failure_report.RunBuilder', None)"
    write_suite(tmp_path, test_shop=TESTS.format(mock=mock, scope="function") + TRACED)
    output = pytest_in(tmp_path, "--tracetui")
    assert "1 failed, 1 passed" in output and "its runs could not be read" in output
