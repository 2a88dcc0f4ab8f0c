"""`--tracetui`: which file it writes, what it keeps out of it, and what it costs when not given."""

import pytest
from support.logs import rows
from support.suites import pytest_in, write_suite

from tracetui import load
from tracetui.spans.display.shell import command_line

TESTS = """
from shop import refund

def test_refund():
    refund("ann@example.com")
"""


def test_the_word_after_the_flag_is_a_test_and_never_the_log(tmp_path, path):
    write_suite(tmp_path, test_other="def test_other(): ...")
    (folder := tmp_path / "checks").mkdir()
    adds_an_option = "def pytest_addoption(parser): parser.addoption('--shop', action='store_true')"
    write_suite(folder, test_shop=TESTS, conftest=adds_an_option)
    assert "1 passed" in pytest_in(tmp_path, "--tracetui", "checks/test_shop.py", "--shop")
    assert "1 passed" in pytest_in(tmp_path, "checks", PYTEST_ADDOPTS="--tracetui")
    assert (folder / "test_shop.py").read_text() == TESTS
    assert [run.test for run in load(path)] == ["checks/test_shop.py::test_refund"] * 2


@pytest.mark.parametrize("file", ["test_shop.py", "test_shop.py::test_refund", ".", "cases.jsonl"])
def test_a_file_that_is_no_log_is_refused(tmp_path, file):
    write_suite(tmp_path, test_shop=TESTS)
    (tmp_path / "cases.jsonl").write_text('{"question": "Hi"}\n')
    assert f"--tracetui: {file} is not a log" in pytest_in(tmp_path, f"--tracetui={file}")


def test_a_log_after_a_space_is_told_to_take_an_equals_sign(tmp_path):
    write_suite(tmp_path, test_shop=TESTS)
    assert "--tracetui=new.jsonl" in pytest_in(tmp_path, "--tracetui", "new.jsonl")


@pytest.mark.parametrize(("flag", "log"), [("--tracetui", "outer"), ("--tracetui=inner", "inner")])
def test_the_options_of_tracetui_run_hold(tmp_path, flag, log):
    write_suite(tmp_path, test_shop=TESTS)
    pytest_in(tmp_path, flag, run=["-o", "outer", "--mask", "emails"])
    assert [run.test_outcome for run in load(tmp_path / log)] == ["passed"]
    assert "ann@" not in (tmp_path / log).read_text()


SECRETS = """
import pytest
from shop import refund

KEY = "sk-proj-" + "Zq7x9Lm2Vb4Nc8Kd" * 3

@pytest.mark.parametrize(("user", "password", "note"), [("ann", "hünter2-Xy", KEY)])
def test_login(user, password, note):
    refund("lost")
"""


@pytest.mark.parametrize(("run", "kept"), [([], "[ann-[secret:"), (["--no-content"], "[")])
def test_parameters_in_an_id_are_masked(tmp_path, path, run, kept):
    write_suite(tmp_path, test_shop=SECRETS)
    pytest_in(tmp_path, run=run)
    (test,) = [each.test for each in load(path)]
    assert test.startswith(f"test_shop.py::test_login{kept}") and ("ann" in test) == (not run)
    assert "nter2" not in path.read_text() and "Zq7x" not in path.read_text()


MANY = """
from shop import refund

def test_many():
    for number in range(40):
        refund(str(number) * 100)
    refund("lost")
"""


def test_a_report_leads_with_the_worst_run_and_finds_runs_across_a_rotation(tmp_path, path):
    write_suite(tmp_path, test_a=TESTS, test_b=MANY)
    output = pytest_in(tmp_path, run=["--max-size", "30kB"])
    section = output.partition("- tracetui -")[2]
    assert "no such order" in section.partition("tracetui show")[0]
    assert section.count("tracetui show") == 5
    command = ["runs", "run.jsonl", "--where", 'meta.test:"test_b.py::test_many"']
    assert f"and 36 more runs: {command_line(['tracetui', *command])}\n" in section
    assert len(rows(*command, "run.jsonl.1", cwd=tmp_path)) == 41


def test_a_report_keeps_its_lines_in_a_pipe_that_is_not_utf8(tmp_path):
    write_suite(tmp_path, test_b=MANY)
    output = pytest_in(tmp_path, "--tracetui", PYTHONIOENCODING="ascii")
    assert "\n  tracetui show run.jsonl" in output


def test_with_the_plugin_off_the_runs_are_traced_and_have_no_test(tmp_path, path):
    write_suite(tmp_path, test_shop=TESTS)
    assert "1 passed" in pytest_in(tmp_path, "-p", "no:tracetui", run=[], plugins=())
    assert [(run.test, run.test_outcome) for run in load(path)] == [(None, None)]


def test_pytest_has_no_warning_for_a_package_that_was_imported_before_it(tmp_path):
    """Installed from a wheel, the whole package is marked for its asserts to be rewritten."""
    marks = "import pytest; pytest.register_assert_rewrite('tracetui')"
    write_suite(tmp_path, test_shop=TESTS, conftest=marks)
    assert "1 passed in" in pytest_in(tmp_path, "-Werror", run=[])


IDLE = """
import sys

def test_modules():
    ours = {name for name in sys.modules if name.startswith(("tracetui", "msgspec"))}
    assert ours == {"tracetui", "tracetui.tracers", "tracetui.tracers.pytest_plugin"}
"""


def test_idle_it_imports_nothing_and_writes_nothing(tmp_path, path):
    write_suite(tmp_path, test_idle=IDLE)
    assert "1 passed" in pytest_in(tmp_path)
    assert not path.exists()
