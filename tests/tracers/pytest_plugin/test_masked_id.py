"""Secrets among a test's parameters stay out of its id, and out of its recording's name."""

import re

from support.suites import pytest_in, write_suite

from tracetui import load

KEY = "sk-proj-" + "Zq81mXw47RtYb02LpKd93VnHs65GcJe7"  # made up
TESTS = """
import os, pytest
from shop import refund

@pytest.mark.parametrize("user, password", [("data-analyst", "a"), ("kim", 48151623)])
def test_login(user, password):
    refund("a")

@pytest.mark.parametrize(
    "account", [{"user": "bob", "password": "hunter2"}], ids=lambda each: ":".join(each.values())
)
def test_account(account):
    refund("a")
"""
RECORDED = """
import os, pytest
from shop import refund

@pytest.mark.recorded
@pytest.mark.parametrize("given", [os.environ["GIVEN"], os.environ["GIVEN"] + "2", "plain"])
def test_key(given):
    refund("a")
"""


def test_only_the_secret_parts_of_an_id_are_masked(tmp_path, path):
    write_suite(tmp_path, test_shop=TESTS)
    pytest_in(tmp_path, "--tracetui")
    assert [re.sub(r".*::|(?<=secret):\w{4}", "", run.test) for run in load(path)] == [
        "test_login[data-analyst-[secret]]",
        "test_login[kim-[secret]]",
        "test_account[bob:[secret]]",
    ]


def test_a_recording_is_found_again_without_the_secret_in_its_name(tmp_path):
    write_suite(tmp_path, test_shop=RECORDED)
    pytest_in(tmp_path, "--tracetui-record", GIVEN=KEY)
    names = sorted(file.stem for file in tmp_path.glob("recordings/test_shop/*"))
    assert names == ["test_key[plain]", "test_key[secret]-0", "test_key[secret]-1"]
    assert "3 passed" in pytest_in(tmp_path, GIVEN=KEY.replace("Z", "Y"))
