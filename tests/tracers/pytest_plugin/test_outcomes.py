"""Each run of a traced session knows its test, and how that went."""

import shlex

import pytest
from support.logs import rows, tracetui
from support.suites import pytest_in, pytest_with, write_suite

from tracetui import load

TESTS = """
import asyncio, os, subprocess, sys, threading, unittest
from unittest import mock
import pytest
from shop import refund
from tracetui import Tracer

refund("imported")

@pytest.fixture(scope="session")
def server():
    code = "import sys, shop\\nfor line in sys.stdin: print(shop.refund(line.strip()), flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        def ask(order):
            print(order, file=child.stdin, flush=True)
            return child.stdout.readline()
        yield ask

@pytest.fixture(scope="module")
def shared():
    yield refund("module set up")
    refund("module torn down")

@pytest.fixture
def bad_setup():
    raise RuntimeError(refund("bad setup"))

@pytest.fixture
def bad_teardown():
    yield
    raise RuntimeError("late")

def test_passes(shared, server):
    server("first request")

def test_fails(server):
    server("second request")
    refund("lost")

def test_provokes():
    with pytest.raises(LookupError):
        refund(order="lost")

def test_setup(bad_setup): ...

def test_teardown(bad_teardown):
    refund("bad teardown")

def test_skips():
    pytest.skip(refund("skips"))

@pytest.mark.xfail
def test_xfails():
    assert not refund("xfails")

@pytest.mark.xfail
def test_xpasses():
    refund("xpasses")

@pytest.mark.xfail(strict=True)
def test_strict():
    refund("strict")

@pytest.mark.asyncio
async def test_async():
    await asyncio.to_thread(refund, "async")

def test_thread():
    thread = threading.Thread(target=refund, args=["thread"])
    thread.start()
    thread.join()

def test_mocks():
    with mock.patch("builtins.open"), mock.patch.dict(os.environ, clear=True):
        refund("mocks")

def test_subtests(subtests):
    for wanted in ("other", "subtests"):
        with subtests.test():
            assert wanted == "subtests"
    refund("subtests")

class Old(unittest.TestCase):
    def test_unit(self):
        self.fail(refund("unit"))

def test_own_tracer():
    tracer = Tracer("own.jsonl").install()
    refund("own")
    tracer.uninstall()
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    write_suite(folder := tmp_path_factory.mktemp("suite"), test_shop=TESTS)
    output = pytest_with("pytest_asyncio.plugin", folder, "--tracetui", "--show-capture=no")
    return folder / "run.jsonl", output


def outcomes(log):
    return sorted((run["test"] or "", run["test_outcome"]) for run in rows("runs", log))


def test_each_run_has_its_test_phase_and_outcome(session):
    found = [
        (run.root.input["order"], name, run.root.meta.get("test_phase"), run.test_outcome)
        for run in load(session[0])
        for name in [(run.test or "").removeprefix("test_shop.py::")]
    ]
    assert found == [
        ("imported", "", None, None),
        ("module set up", "test_passes", "setup", "passed"),
        ("first request", "test_passes", None, "passed"),
        ("second request", "test_fails", None, "failed"),
        ("lost", "test_fails", None, "failed"),
        ("lost", "test_provokes", None, "passed"),
        ("bad setup", "test_setup", "setup", "failed"),
        ("bad teardown", "test_teardown", None, "failed"),
        ("skips", "test_skips", None, "skipped"),
        ("xfails", "test_xfails", None, "xfailed"),
        ("xpasses", "test_xpasses", None, "xpassed"),
        ("strict", "test_strict", None, "failed"),
        ("async", "test_async", None, "passed"),
        ("thread", "test_thread", None, "passed"),
        ("mocks", "test_mocks", None, "passed"),
        ("subtests", "test_subtests", None, "failed"),
        ("unit", "Old::test_unit", None, "failed"),
        ("own", "test_own_tracer", None, "passed"),
        ("module torn down", "test_own_tracer", "teardown", "passed"),
    ]


def test_a_log_of_the_tests_own_is_left_as_it_would_be(session):
    assert outcomes(session[0].with_name("own.jsonl")) == [("", None)]


def test_a_failure_shows_the_findings_and_a_command_that_opens_the_run(session):
    log, output = session
    section = output.partition("_ test_fails _")[2].partition("- tracetui -")[2].split("\n___")[0]
    assert "error [error]  tool refund" in section and "LookupError: no such order" in section
    commands = [shlex.split(line) for line in section.splitlines() if "tracetui show" in line]
    shown = [tracetui(*command[1:], cwd=log.parent).stdout for command in commands]
    assert len(shown) == 2 and "no such order" in shown[0] and "second request" in shown[1]
    for title in ("setup of test_setup", "teardown of test_teardown", "test_strict"):
        assert "no findings" in output.partition(f"{title} _")[2].split("\n___")[0]
    assert "traced: tracetui runs run.jsonl --where test:failed" in output


def test_the_run_list_shows_and_selects_failed_tests(session):
    listed = tracetui("runs", session[0], "--where", "test:failed").stdout.splitlines()[1:]
    assert len(listed) == 7 and all("FAILED " in line for line in listed)
    assert "FAILED test_fails" in listed[0]
    (step,) = rows("search", "test:passed kind:tool status:error", session[0])
    assert step["meta"]["test"] == "test_shop.py::test_provokes"
    assert "meta.test:" in tracetui("runs", session[0], "--where", "test:refund").stderr


def test_check_fails_only_for_the_error_that_no_test_expected(session):
    assert [finding["level"] for finding in rows("check", session[0])] == ["error", "note"]
    done = tracetui("check", session[0], "--where", "test:passed")
    assert done.returncode == 0 and "PASSED test_provokes" in done.stdout


@pytest.mark.parametrize("options", [["log"], ["log", "--mask-pattern", "lost"], ["otlp"]], ids=str)
def test_an_export_keeps_the_outcomes(session, path, options):
    tracetui("export", session[0], "-o", path, "--format", *options)
    assert [said for _, said in outcomes(path)] == [said for _, said in outcomes(session[0])]
    assert ("test_shop.py::test_provokes", "passed") in outcomes(path)
    assert tracetui("check", path, "--where", "test:passed").returncode == 0


FLAKY = """
import os
from shop import refund

def test_flaky():
    is_first = not os.path.exists("tried")
    open("tried", "w").close()
    refund("lost" if is_first else "found")
"""
RETRY = """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    runtestprotocol(item, log=False, nextitem=nextitem)  # as pytest-rerunfailures does
"""


@pytest.mark.parametrize("sessions", [1, 2])
def test_each_attempt_and_each_session_has_an_outcome_of_its_own(tmp_path, path, sessions):
    write_suite(tmp_path, test_shop=FLAKY, conftest=RETRY if sessions == 1 else "")
    outputs = [pytest_in(tmp_path, "--tracetui") for _ in range(sessions)]
    assert "1 passed" in outputs[-1]
    assert [run.test_outcome for run in load(path)] == ["failed", "passed"]


DYING = """
import os, pytest
from shop import refund
from tracetui import span

@pytest.mark.parametrize("order", ["a", "b", "lost"])
def test_refund(order):
    refund(order)

def test_dies():
    with span("last words"):
        os._exit(1)
"""
BEFORE_DYING = [
    ("test_shop.py::test_refund[a]", "passed"),
    ("test_shop.py::test_refund[b]", "passed"),
    ("test_shop.py::test_refund[lost]", "failed"),
]


def test_a_killed_session_keeps_the_outcomes_so_far(tmp_path, path):
    write_suite(tmp_path, test_shop=DYING)
    pytest_in(tmp_path, run=[], TMPDIR=str(tmp_path))
    assert outcomes(path) == [("test_shop.py::test_dies", None), *BEFORE_DYING]
    assert [finding["rule"] for finding in rows("check", path)] == ["error", "unfinished"]


def test_xdists_workers_share_the_log_and_one_that_dies_fails_its_test(tmp_path):
    write_suite(tmp_path, test_shop=DYING)
    output = pytest_with("xdist.plugin", tmp_path, "-n2", "--tracetui=logs/x.jsonl", "test_shop.py")
    log = tmp_path / "logs/x.jsonl"
    assert outcomes(log) == [("test_shop.py::test_dies", "failed"), *BEFORE_DYING]
    assert "[error]  tool refund" in output and "[unfinished]  function last words" in output
    assert len({run.root.launch for run in load(log)}) == 1
